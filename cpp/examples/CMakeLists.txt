# Builds against an installed fercore, or with -DFERCORE_SOURCE=path/to/cpp against its source.
cmake_minimum_required(VERSION 3.16)
project(fercore_examples LANGUAGES C CXX)

if(FERCORE_SOURCE)
  add_subdirectory(${FERCORE_SOURCE} fercore)
else()
  find_package(fercore REQUIRED)
endif()

add_executable(analyze analyze.cpp)
target_link_libraries(analyze PRIVATE fercore::fercore)

add_executable(track track.c)
target_link_libraries(track PRIVATE fercore::fercore)

add_executable(react react.cpp)
target_link_libraries(react PRIVATE fercore::fercore)
