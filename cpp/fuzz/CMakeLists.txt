# Compile everything with -fsanitize=fuzzer-no-link too, as .ci/sanitizers does.
add_executable(fercore_fuzz_model fuzz_model.cpp)
fercore_settings(fercore_fuzz_model)
target_link_libraries(fercore_fuzz_model PRIVATE fercore)
target_link_options(fercore_fuzz_model PRIVATE -fsanitize=fuzzer)
