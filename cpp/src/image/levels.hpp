// From a crop's gray pixels to a network's input.
#pragma once

#include <cstring>

#include "simd/kernels.hpp"

namespace fercore {

// Standardises rows `first` to `end` of a square crop by their own pixels, and blanks the others.
// Pixels within `margin` of the crop's edges have no say, so a bright background cannot flatten a
// dark face. Some pixel must be left.
inline void standardise(const u8* crop, int side, int first, int end, int margin, u8* levels) {
  const int top = first > margin ? first : margin,
            bottom = end < side - margin ? end : side - margin;
  const Plane judged{crop + top * side + margin, side - 2 * margin, bottom - top, side};
  std::memset(levels, kLevelMiddle, first * side);
  simd::kernels().standardise(judged, crop + first * side, (end - first) * side,
                              levels + first * side);
  std::memset(levels + end * side, kLevelMiddle, (side - end) * side);
}

}  // namespace fercore
