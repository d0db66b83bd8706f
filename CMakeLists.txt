# With package.xml beside it, this lets colcon build a whole clone as the C++ library.
cmake_minimum_required(VERSION 3.16)
project(ferpy LANGUAGES CXX)
add_subdirectory(cpp)
