// How often each value of a byte occurs.
#pragma once

#include "simd/primitives.hpp"
#if defined(FERCORE_SIMD_AVX512)
#include "simd/x86_histogram.hpp"
#endif

namespace fercore::simd {
namespace {

void count_one_by_one(const Plane& plane, std::uint32_t* counts) {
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

#if defined(FERCORE_SIMD_AVX512)
// Not inlined, so that only large images take the counters' 80 kB of stack.
[[gnu::noinline]] void count_by_planes(const u8* bytes, int count, std::uint32_t* counts) {
  PlaneCounter counter;
  for (; count >= counter.kChunkBytes; count -= counter.kChunkBytes, bytes += counter.kChunkBytes)
    counter.add_chunk(bytes);
  counter.add_to(counts);
  count_one_by_one({bytes, count, 1, 0}, counts);
}
#endif

void count_bytes(const Plane& plane, std::uint32_t* counts) {
#if defined(FERCORE_SIMD_AVX512)
  const int area = plane.width * plane.height;
  if (plane.stride == plane.width && area >= 3 * PlaneCounter::kChunkBytes)
    return count_by_planes(plane.data, area, counts);
#endif
  count_one_by_one(plane, counts);
}

}  // namespace
}  // namespace fercore::simd
