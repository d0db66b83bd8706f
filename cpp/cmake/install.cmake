# The library, its headers, and the files by which CMake, pkg-config and colcon find it.
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fercore)
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A C program that links the static library needs the C++ runtime named.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
list(REMOVE_DUPLICATES runtime)
if(NOT BUILD_SHARED_LIBS)
  target_link_libraries(fercore PRIVATE ${runtime})
  list(TRANSFORM runtime PREPEND -l)
  list(JOIN runtime " " runtime_flags)
  string(APPEND runtime_flags " ${CMAKE_THREAD_LIBS_INIT}")
endif()

install(TARGETS fercore EXPORT fercore)
install(DIRECTORY include/fercore TYPE INCLUDE)
install(EXPORT fercore NAMESPACE fercore:: FILE fercoreConfig.cmake DESTINATION ${config_dir})
write_basic_package_version_file(fercoreConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/fercoreConfigVersion.cmake DESTINATION ${config_dir})

# Relative paths, so that `cmake --install --prefix` and a moved folder both work.
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/fercore.pc.in fercore.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fercore.pc DESTINATION ${pkgconfig_dir})
install(FILES package.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/fercore)
