// Durations and time constants, all in seconds.
#pragma once

#include <cmath>

#include "support.hpp"

namespace fercore {

inline void check_min_duration(double seconds) {
  require(seconds >= 0 && std::isfinite(seconds), "min_duration must be 0 or more seconds");
}

inline bool lasted(double from, double to, double duration) {
  constexpr double kRounding = 1e-6;  // frames' times are rarely exact
  return to - from >= duration - kRounding;
}

// The weight of a new value in an exponential average.
inline float uptake(double elapsed, double time_constant) {
  return time_constant > 0 ? float(1 - std::exp(-elapsed / time_constant)) : 1;
}

}  // namespace fercore
