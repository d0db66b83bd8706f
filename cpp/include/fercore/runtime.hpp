// The library's version and the instruction set that it runs on. Safe on any thread.
#pragma once

#include <string_view>
#include <vector>

#include "fercore/export.h"

namespace fercore {

FERCORE_API const char* version();

// The set in use: the fastest that this CPU has, unless the environment variable FERCORE_SIMD
// names another. Throws std::invalid_argument if it names one that the CPU lacks.
FERCORE_API const char* instruction_set();

// Those of avx512, avx2, neon_dot, neon and portable that this CPU has, fastest first.
// All give the same integers; only the float multilayer perceptron rounds differently.
FERCORE_API std::vector<std::string_view> instruction_sets();

// Switches the whole process. Throws std::invalid_argument for a name not in instruction_sets().
FERCORE_API void use_instruction_set(std::string_view name);

}  // namespace fercore
