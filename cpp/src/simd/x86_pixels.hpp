// The two passes over a whole frame, which compilers vectorise well only for Arm.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

// Part `i` of four of a vector's worth of pixels, four to each 16 bytes, and where each starts.
template <int Channels>
FERCORE_INLINE I32 load_pixels(const u8* pixels, int i, I32& starts) {
#if defined(FERCORE_SIMD_AVX512)
  starts = kLane % 4 * Channels;
  const __m512i bytes =
      _mm512_maskz_loadu_epi32((1 << 4 * Channels) - 1, pixels + kLanes * i * Channels);
  return pick_lanes((I32)bytes, kLane / 4 * Channels + kLane % 4);
#else
  constexpr int kSpare = 16 - 4 * Channels;  // read before the upper four, never past the end
  starts = kLane % 4 * Channels + kLane / 4 * kSpare;
  const u8* low = pixels + 4 * i * Channels;
  return (I32)_mm256_set_m128i(load<__m128i>(low + 16 * Channels - kSpare), load<__m128i>(low));
#endif
}

// The luma of kVectorBytes pixels.
template <int Channels>
FERCORE_INLINE I32 luma_of_vector(const u8* pixels, int first_weight, int third_weight) {
  constexpr int kZero = int(0x80008000u);
  I32 sums[4], starts;
  FERCORE_UNROLL
  for (int i = 0; i < 4; ++i) {
    const I32 bytes = load_pixels<Channels>(pixels, i, starts);
    const I32 first_two = FERCORE_MM(shuffle_epi8, bytes, starts * 0x10001 + (kZero + 0x10000));
    const I32 third = FERCORE_MM(shuffle_epi8, bytes, starts + (kZero + 0x800002));
    sums[i] = (FERCORE_MM(madd_epi16, first_two, I32{} + (first_weight | kLumaGreen << 16)) +
               FERCORE_MM(madd_epi16, third, I32{} + third_weight)) >>
              14;
  }
  const auto rounded = [](I32 a, I32 b) {
    return FERCORE_MM(avg_epu16, FERCORE_MM(packs_epi32, a, b), I32{});
  };
  const I32 packed = FERCORE_MM(packus_epi16, rounded(sums[0], sums[1]), rounded(sums[2], sums[3]));
#if defined(FERCORE_SIMD_AVX512)
  return in_order(packed);
#else
  return packed;
#endif
}

// The rounded means of the 2x2 squares in two vectors' worth of two rows.
FERCORE_INLINE I32 halve_vector(const u8* upper, const u8* lower) {
  const auto means = [&](int at) {
    const I32 ones = I32{} + 0x01010101;
    return ((I16)FERCORE_MM(maddubs_epi16, load<I32>(upper + at), ones) +
            (I16)FERCORE_MM(maddubs_epi16, load<I32>(lower + at), ones) + 2) >>
           2;
  };
  const I32 packed = FERCORE_MM(packus_epi16, means(0), means(kVectorBytes));
#if defined(FERCORE_SIMD_AVX512)
  return pick_lanes(packed, kLane % 8 / 2 * 4 + kLane / 8 * 2 + kLane % 2);
#else
  return (I32)_mm256_permute4x64_epi64((__m256i)packed, 0xD8);
#endif
}

// A new frame is seldom in the cache, and the CPU's own prefetching stops at every page.
FERCORE_INLINE void fetch_ahead(const u8* bytes, int count, std::ptrdiff_t lead) {
  const std::uintptr_t ahead = std::uintptr_t(bytes) + lead;
  for (int at = 0; at < count; at += kCacheLine)
    __builtin_prefetch(reinterpret_cast<void*>(ahead + at));
  // Finding a page takes longer than fetching from it, so that starts earlier still.
  constexpr int kPage = 4096, kTimesTheLead = 4;
  if (ahead % kPage < unsigned(count))
    __builtin_prefetch(reinterpret_cast<void*>(std::uintptr_t(bytes) + kTimesTheLead * lead), 0, 2);
}

// These two need at least a vector's worth of pixels, since the last vector overlaps the one
// before.
template <int Channels>
void luma_in_vectors(const u8* pixels, int count, int first_weight, int third_weight,
                     std::ptrdiff_t lead, u8* out) {
  for (int next = 0; next < count; next += kVectorBytes) {
    const std::ptrdiff_t x = smaller(next, count - kVectorBytes);
    fetch_ahead(pixels + x * Channels, kVectorBytes * Channels, lead);
    store(out + x, luma_of_vector<Channels>(pixels + x * Channels, first_weight, third_weight));
  }
}

void halve_in_vectors(const u8* upper, const u8* lower, int count, std::ptrdiff_t lead, u8* out) {
  for (int next = 0; next < count; next += kVectorBytes) {
    const std::ptrdiff_t x = smaller(next, count - kVectorBytes);
    fetch_ahead(upper + 2 * x, 2 * kVectorBytes, lead);
    fetch_ahead(lower + 2 * x, 2 * kVectorBytes, lead);
    store(out + x, halve_vector(upper + 2 * x, lower + 2 * x));
  }
}

}  // namespace
}  // namespace fercore::simd
