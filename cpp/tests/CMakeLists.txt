# The tests reach inside the library, so they need the static build.
file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(fercore_tests ${test_sources})
fercore_settings(fercore_tests)
target_link_libraries(fercore_tests PRIVATE fercore Threads::Threads)
target_compile_options(fercore_tests PRIVATE -O1)  # quicker to build
target_compile_definitions(fercore_tests PRIVATE
  FERCORE_SAVED_MODELS="${PROJECT_SOURCE_DIR}/../tests/saved_models")

set(wide_flags -Wno-psabi -O1)
fercore_compile_for_each(fercore_tests ${PROJECT_SOURCE_DIR}/src/simd/target.cpp wide)

set(FERCORE_TEST_PHOTO "" CACHE FILEPATH "A binary PPM of one face, as `make test` writes it")
add_test(NAME fercore_tests COMMAND fercore_tests ${FERCORE_TEST_PHOTO})
