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
#elif defined(FERCORE_SIMD_AVX2)
FERCORE_INLINE Vector<std::int64_t, 4> partial_sums(Bytes bytes) {
  return (Vector<std::int64_t, 4>)_mm256_sad_epu8((__m256i)bytes, __m256i{});
}
#else
using BytePairs = Vector<std::uint16_t, kByteLanes / 2>;
FERCORE_INLINE BytePairs partial_sums(Bytes bytes) {
  return ((BytePairs)bytes & 255) + ((BytePairs)bytes >> 8);
}
#endif

void add_darker(const u8* gray, int count, u8 level, Darker& darker) {
  std::uint32_t pixels = 0, total = 0;
  int x = 0;
#if defined(FERCORE_SIMD_AVX512)  // compilers do not find the masks
  const __m512i limit = _mm512_set1_epi8(char(level));
  Vector<std::int64_t, 8> totals{};
  for (; x + kVectorBytes <= count; x += kVectorBytes) {
    const __m512i bytes = load<__m512i>(gray + x);
    pixels += std::uint32_t(__builtin_popcountll(_mm512_cmple_epu8_mask(bytes, limit)));
    totals += (decltype(totals))_mm512_sad_epu8(_mm512_min_epu8(bytes, limit), __m512i{});
  }
  for (int lane = 0; lane < 8; ++lane) total += std::uint32_t(totals[lane]);
#else
  constexpr int kMostVectors = 128;  // after which narrow sums could overflow
  const Bytes limit = Bytes{} + level;
  using Sums = decltype(partial_sums(limit));
  while (x + kByteLanes <= count) {
    const int vectors = smaller(kMostVectors, (count - x) / kByteLanes);
    Bytes counts{};
    Sums totals{};
#pragma GCC unroll 4
    for (int i = 0; i < vectors; ++i, x += kByteLanes) {
      const Bytes bytes = load<Bytes>(gray + x), least = smaller(bytes, limit);
      counts -= (Bytes)(least == bytes), totals += partial_sums(least);
    }
    const Sums darks = partial_sums(counts);
    for (unsigned lane = 0; lane < sizeof totals / sizeof totals[0]; ++lane)
      pixels += std::uint32_t(darks[lane]), total += std::uint32_t(totals[lane]);
  }
#endif
  total -= (x - pixels) * level;
  for (; x < count; ++x) pixels += gray[x] <= level, total += gray[x] <= level ? gray[x] : 0;
  darker.count += pixels, darker.total += total;
}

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
