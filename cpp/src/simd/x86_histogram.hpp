// A histogram by bit planes, which on AVX-512 beats the limit of one counter updated in each cycle.
//
// Each of a vector's 512 bits stands for a pixel. A value's pixels are those with both its high and
// its low nibble, and carry-save adders count them (Harley and Seal's method).
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

class PlaneCounter {
 public:
  static constexpr int kBlocks = 16, kBlockBytes = 8 * kVectorBytes;
  static constexpr int kChunkBytes = kBlocks * kBlockBytes;

  void add_chunk(const u8* bytes) {
    Bits lows[16][kBlocks], high_pairs[2][4][kBlocks];
    for (int block = 0; block < kBlocks; ++block, bytes += kBlockBytes) {
      Bits planes[8], pairs[4][4];  // [i][v]: where bits 2i and 2i + 1 make the number v
      to_planes(bytes, planes);
      FERCORE_UNROLL
      for (int i = 0; i < 16; ++i) {
        const Bits first = planes[i / 4 * 2], second = planes[i / 4 * 2 + 1];
        pairs[i / 4][i % 4] = (i & 1 ? first : ~first) & (i & 2 ? second : ~second);
      }
      FERCORE_UNROLL
      for (int low = 0; low < 16; ++low) lows[low][block] = pairs[0][low % 4] & pairs[1][low / 4];
      FERCORE_UNROLL
      for (int i = 0; i < 8; ++i) high_pairs[i / 4][i % 4][block] = pairs[2 + i / 4][i % 4];
    }
    for (int high = 0; high < 16; ++high) {
      Bits highs[kBlocks], any{};
      FERCORE_UNROLL
      for (int block = 0; block < kBlocks; ++block)
        any |= highs[block] = high_pairs[0][high % 4][block] & high_pairs[1][high / 4][block];
      if (!_mm512_test_epi64_mask((__m512i)any, (__m512i)any)) continue;
      for (int low = 0; low < 16; ++low) {
        Counter& counter = counters_[16 * high + low];
        counter.sixteens += ones_in(add<kDigits - 1>(counter, highs, lows[low]));
      }
    }
  }

  void add_to(std::uint32_t* counts) const {
    for (const Counter& counter : counters_) {
      Bits total = counter.sixteens;
      FERCORE_UNROLL
      for (int digit = kDigits - 1; digit >= 0; --digit)
        total = total + total + ones_in(counter.digits[digit]);
      for (int lane = 0; lane < 8; ++lane) *counts += std::uint32_t(total[lane]);
      ++counts;
    }
  }

 private:
  using Bits = Vector<std::uint64_t, 8>;
  static constexpr int kDigits = 4;

  struct Counter {
    Bits digits[kDigits];  // of a binary count for each of the 512 places
    Bits sixteens;
  };

  // Any function of three bits, given by its result for these three.
  static constexpr int kA = 0xF0, kB = 0xCC, kC = 0xAA;
  template <int Table>
  static FERCORE_INLINE Bits logic(Bits a, Bits b, Bits c) {
    return (Bits)_mm512_ternarylogic_epi64((__m512i)a, (__m512i)b, (__m512i)c, Table & 255);
  }

  // Transposes the bits of eight vectors' bytes, so that planes[i] holds everyone's bit i.
  static FERCORE_INLINE void to_planes(const u8* bytes, Bits (&planes)[8]) {
    FERCORE_UNROLL
    for (int i = 0; i < 8; ++i) planes[i] = load<Bits>(bytes + i * kVectorBytes);
    FERCORE_UNROLL
    for (int step = 1; step < 8; step *= 2) {
      const Bits kept = Bits{} + ~std::uint64_t{0} / ((1u << step) + 1);  // 0x55.., 0x33.., 0x0F..
      FERCORE_UNROLL
      for (int i = 0; i < 8; ++i) {
        if (i & step) continue;
        const Bits a = planes[i], b = planes[i + step];
        planes[i] = logic<(kA & kC) | (kB & ~kC)>(a, b << step, kept);
        planes[i + step] = logic<(kA & kC) | (kB & ~kC)>(a >> step, b, kept);
      }
    }
  }

  // Adds highs[i] & lows[i] for 2 << Digit blocks to the digits up to this one; gives the carry.
  template <int Digit>
  static FERCORE_INLINE Bits add(Counter& counter, const Bits* highs, const Bits* lows) {
    const Bits before = counter.digits[Digit];
    if constexpr (Digit == 0) {
      const Bits between = logic<kA ^ (kB & kC)>(before, highs[0], lows[0]);
      counter.digits[0] = logic<kA ^ (kB & kC)>(between, highs[1], lows[1]);
      return logic<(kB & ~kC) | (kA & ~kB)>(before, between, counter.digits[0]);
    } else {
      const Bits first = add<Digit - 1>(counter, highs, lows);
      const Bits second = add<Digit - 1>(counter, highs + (1 << Digit), lows + (1 << Digit));
      counter.digits[Digit] = logic<kA ^ kB ^ kC>(before, first, second);
      return logic<(kA & kB) | (kA & kC) | (kB & kC)>(before, first, second);
    }
  }

  // In each lane.
  static FERCORE_INLINE Bits ones_in(Bits bits) {
    const __m512i of_nibble = _mm512_set4_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100);
    const auto count = [&](Bits nibbles) {
      return _mm512_shuffle_epi8(of_nibble, (__m512i)(nibbles & 0x0F0F0F0F0F0F0F0F));
    };
    return (Bits)_mm512_sad_epu8(_mm512_add_epi8(count(bits), count(bits >> 4)), __m512i{});
  }

  Counter counters_[256] = {};
};

}  // namespace
}  // namespace fercore::simd
