// How often each value of a byte occurs.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

void count_bytes(const Plane& plane, std::uint32_t* counts) {
  // Four tables, since neighbours are often equal and would wait on one counter.
  std::uint32_t parts[4][256] = {};
  for (int y = 0; y < plane.height; ++y) {
    const u8 *pixel = plane.data + y * plane.stride, *end = pixel + plane.width;
    for (; end - pixel >= 8; pixel += 8)
      for (int i = 0; i < 8; ++i) ++parts[i % 4][pixel[i]];
    for (; pixel < end; ++pixel) ++parts[0][*pixel];
  }
  for (int v = 0; v < 256; ++v) counts[v] += parts[0][v] + parts[1][v] + parts[2][v] + parts[3][v];
}

}  // namespace
}  // namespace fercore::simd
