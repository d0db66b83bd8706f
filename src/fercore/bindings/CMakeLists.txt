find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS module.cpp arrays.cpp records.cpp analysis.cpp tracking.cpp cython.cpp
                    methods.cpp mlp.cpp training.cpp)
fercore_settings(_core)
target_link_libraries(_core PRIVATE fercore)
if(NOT APPLE)
  # A program may also load another version of the C++ library.
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()
