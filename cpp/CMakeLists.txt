cmake_minimum_required(VERSION 3.16)

# package.xml holds the one version number, for CMake, ROS and Python alike.
file(STRINGS package.xml version_line REGEX "<version>")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(fercore VERSION ${version} DESCRIPTION "Fast facial expression recognition" LANGUAGES CXX)

option(FERCORE_BUILTIN_MODELS "Compile the two built-in networks into the library" ON)
option(FERCORE_TESTS "Build the tests and the benchmark" OFF)
option(FERCORE_FUZZ "Build the model fuzzer, which needs Clang" OFF)
option(FERCORE_PYTHON "Build the Python module, as setup.py does" OFF)
option(FERCORE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)

function(fercore_settings target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} PRIVATE ${fercore_SOURCE_DIR}/include ${fercore_SOURCE_DIR}/src)
  # Without fused multiply-adds, every CPU rounds alike.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno
                         -fno-trapping-math $<$<BOOL:${FERCORE_WERROR}>:-Werror>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                        VISIBILITY_INLINES_HIDDEN ON)
endfunction()

set(avx2_flags -mavx2 -mfma)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512vl -mavx512dq -mavx512vnni)
set(neon_dot_flags -march=armv8.2-a+dotprod)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # These passes reorder the convolution until its tile no longer fits the registers.
  list(APPEND neon_dot_flags -fno-schedule-insns -fno-code-hoisting)
  set(neon_flags -fno-schedule-insns -fno-code-hoisting -fno-tree-ter)
  set(portable_flags ${neon_flags})
endif()
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set(family X86)
  set(instruction_sets portable avx2 avx512)
elseif(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(family ARM)
  set(instruction_sets portable neon neon_dot)
else()
  set(family OTHER)
  set(instruction_sets portable)
endif()

# Adds `source` to `owner` once for each instruction set that follows.
function(fercore_compile_for_each owner source)
  foreach(name ${ARGN})
    string(TOUPPER ${name} upper)
    add_library(${owner}_${name} OBJECT ${source})
    fercore_settings(${owner}_${name})
    target_compile_definitions(${owner}_${name} PRIVATE FERCORE_TARGET=${name} FERCORE_SIMD_${upper})
    # The kernels rely on the vectoriser, whatever the build type of the project around them.
    target_compile_options(${owner}_${name} PRIVATE -O3 ${${name}_flags})
    target_sources(${owner} PRIVATE $<TARGET_OBJECTS:${owner}_${name}>)
  endforeach()
  target_compile_definitions(${owner} PRIVATE FERCORE_BUILT_${family})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "simd/target\\.cpp$")
add_library(fercore ${sources})
add_library(fercore::fercore ALIAS fercore)
fercore_settings(fercore)
target_include_directories(fercore INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(fercore PRIVATE ${CMAKE_THREAD_LIBS_INIT})
target_compile_definitions(fercore PRIVATE FERCORE_VERSION="${PROJECT_VERSION}")
target_compile_options(fercore PRIVATE $<$<CONFIG:>:-O3>)
set_target_properties(fercore PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(BUILD_SHARED_LIBS AND NOT APPLE)
  target_link_options(fercore PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
endif()

fercore_compile_for_each(fercore src/simd/target.cpp ${instruction_sets})

if(FERCORE_BUILTIN_MODELS)
  set(models ${PROJECT_SOURCE_DIR}/models)
  set_source_files_properties(src/model/builtin.cpp PROPERTIES
    COMPILE_DEFINITIONS FERCORE_MODEL_DIR="${models}"
    OBJECT_DEPENDS "${models}/expression.fer;${models}/detector.fer")
endif()

if(FERCORE_PYTHON)
  add_subdirectory(../src/fercore/bindings bindings)
else()
  include(cmake/install.cmake)
endif()
if(FERCORE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(FERCORE_FUZZ)
  add_subdirectory(fuzz)
endif()
