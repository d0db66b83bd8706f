// A table of 256 bytes that a whole vector of bytes looks up at once.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

#if defined(FERCORE_SIMD_AVX512)
// Looks up 16-bit pairs of entries, since byte permutes would shut out the first CPUs with VNNI.
class ByteTable {
 public:
  explicit ByteTable(const u8* table) {
    for (int i = 0; i < 4; ++i) quarters_[i] = load<I32>(table + 64 * i);
  }

  FERCORE_INLINE I32 operator[](I32 bytes) const {
    constexpr __mmask64 kHighBytes = 0xAAAAAAAAAAAAAAAA;
    const auto index = (__m512i)bytes;
    const __m512i low = pairs_of_high_bytes(_mm512_slli_epi16(index, 8));
    const __m512i high = pairs_of_high_bytes(index);
    const __m512i even = _mm512_mask_blend_epi8(kHighBytes, low, _mm512_slli_epi16(high, 8));
    const __m512i odd = _mm512_mask_blend_epi8(kHighBytes, _mm512_srli_epi16(low, 8), high);
    return (I32)_mm512_mask_blend_epi8(_mm512_test_epi8_mask(index, _mm512_set1_epi8(1)), even,
                                       odd);
  }

 private:
  FERCORE_INLINE __m512i pairs_of_high_bytes(__m512i words) const {
    const __m512i pair = _mm512_srli_epi16(words, 9);
    return _mm512_mask_blend_epi16(
        _mm512_movepi16_mask(words),
        _mm512_permutex2var_epi16((__m512i)quarters_[0], pair, (__m512i)quarters_[1]),
        _mm512_permutex2var_epi16((__m512i)quarters_[2], pair, (__m512i)quarters_[3]));
  }

  I32 quarters_[4];
};

#elif defined(FERCORE_SIMD_AVX2)
// A shuffle sees sixteen entries, and gives 0 for a negative index. So each part of a half holds
// its difference from the part before, and an index gathers those up to its own.
class ByteTable {
 public:
  explicit ByteTable(const u8* table) {
    for (int i = 0; i < 16; ++i) {
      const Bytes16 before = i % 8 ? load<Bytes16>(table + 16 * (i - 1)) : Bytes16{};
      parts_[i] =
          (Bytes)_mm256_broadcastsi128_si256((__m128i)(load<Bytes16>(table + 16 * i) ^ before));
    }
  }

  FERCORE_INLINE I32 operator[](I32 bytes) const {
    Bytes index = (Bytes)bytes & 127;
    __m256i low{}, high{};
    FERCORE_UNROLL
    for (int i = 0; i < 8; ++i, index -= 16) {
      low ^= _mm256_shuffle_epi8((__m256i)parts_[i], (__m256i)index);
      high ^= _mm256_shuffle_epi8((__m256i)parts_[8 + i], (__m256i)index);
    }
    return (I32)_mm256_blendv_epi8(low, high, (__m256i)bytes);
  }

 private:
  Bytes parts_[16];
};

#elif defined(FERCORE_ARM)
class ByteTable {
 public:
  explicit ByteTable(const u8* table) {
    for (int i = 0; i < 16; ++i) quarters_[i / 4].val[i % 4] = vld1q_u8(table + 16 * i);
  }

  FERCORE_INLINE I32 operator[](I32 bytes) const {
    auto index = (uint8x16_t)bytes;
    uint8x16_t found = vqtbl4q_u8(quarters_[0], index);
    FERCORE_UNROLL
    for (int i = 1; i < 4; ++i) found = vqtbx4q_u8(found, quarters_[i], index -= 64);
    return (I32)found;
  }

 private:
  uint8x16x4_t quarters_[4];
};
#endif

}  // namespace
}  // namespace fercore::simd
