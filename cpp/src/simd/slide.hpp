// Convolutions to so few channels that a tile would wait for its loads. Knowing the shape, this one
// slides along a row, and each group of levels that it loads serves every window that holds it.
#pragma once

#include "simd/tile.hpp"

namespace fercore::simd {
namespace {

// From one window to the next is `Step` bytes, and a window's rows have `RowBytes`.
template <int Step, int RowBytes, int Vectors>
struct Slider {
  static constexpr int kRowGroups = RowBytes / kGroupBytes;
  static constexpr int kPhases = (smaller(Step, RowBytes) + kGroupBytes - 1) / kGroupBytes;
  static constexpr int kFewestPixels = 4 / Vectors;  // whose levels fill a vector

  // A phase is the groups that lie whole steps apart, and so meet the same levels.
  template <int Phase = 0, int Pixels>
  static FERCORE_INLINE void add_row(I32 (&sums)[Pixels][Vectors], const u8* row,
                                     const std::int8_t* weights, std::ptrdiff_t block_step) {
    constexpr int kTaps = (kRowGroups - Phase + kPhases - 1) / kPhases;
    I32 filters[kTaps][Vectors];
    FERCORE_UNROLL
    for (int i = 0; i < kTaps * Vectors; ++i) {
      const int tap = i / Vectors, v = i % Vectors;
      filters[tap][v] = load<I32>(weights + (Phase + tap * kPhases) * kGroupStep + v * block_step);
    }
    FERCORE_UNROLL
    for (int place = 0; place < Pixels + kTaps - 1; ++place) {
      const I32 levels = I32{} + load<std::int32_t>(row + place * Step + Phase * kGroupBytes);
      FERCORE_UNROLL
      for (int i = 0; i < kTaps * Vectors; ++i) {
        const int tap = i / Vectors, v = i % Vectors, p = place - tap;
        if (p >= 0 && p < Pixels) sums[p][v] = dot(sums[p][v], levels, filters[tap][v]);
      }
    }
    if constexpr (Phase + 1 < kPhases) add_row<Phase + 1>(sums, row, weights, block_step);
  }

  template <int Pixels>
  static FERCORE_INLINE void tile(const Convolution& job, int x, int y) {
    I32 sums[Pixels][Vectors];
    start_sums(sums, job.bias[0]);
    const u8* window = job.input + y * job.input_row_step + x * Step;
#pragma GCC unroll 1
    for (int group = 0; group < job.groups; group += kRowGroups)
      add_row(sums, window + job.group_offsets[group], job.weights + group * kGroupStep,
              std::ptrdiff_t{job.groups} * kGroupStep);

    F32 scales[Vectors];
    load_scales<Vectors>(scales, job.scale);
    const std::ptrdiff_t output = y * job.output_row_step + x * Vectors * kLanes;
    const auto value = [&](int i) {
      return rescaled(sums[i / Vectors][i % Vectors], scales[i % Vectors]);
    };
    if (job.values) {
      FERCORE_UNROLL
      for (int i = 0; i < Pixels * Vectors; ++i) store(job.values + output + i * kLanes, value(i));
      return;
    }
    FERCORE_UNROLL
    for (int first = 0; first < Pixels * Vectors; first += 4) {
      I32 whole[4];
      FERCORE_UNROLL
      for (int i = 0; i < 4; ++i) whole[i] = __builtin_convertvector(value(first + i), I32);
      store_levels<4>(job.levels + output + first * kLanes, 0, whole);
    }
  }

  // False, with nothing done, for any other shape.
  static bool convolve(const Convolution& given) {
    if (given.input_column_step != Step || given.row_groups != kRowGroups ||
        given.channels != Vectors * kLanes || given.width < kFewestPixels)
      return false;
    const Convolution job = given;  // a copy, which the stores cannot touch
    constexpr int kPixels = 16 / Vectors;
    for (int y = 0; y < job.height; ++y) {
      int x = 0;
      for (; x + kPixels <= job.width; x += kPixels) tile<kPixels>(job, x, y);
      for (; x + kPixels / 2 <= job.width; x += kPixels / 2) tile<kPixels / 2>(job, x, y);
      for (; x < job.width; x += kFewestPixels)  // the last overlaps the one before
        tile<kFewestPixels>(job, smaller(x, job.width - kFewestPixels), y);
    }
    return true;
  }
};

// For the shapes that the built-in networks have. False, with nothing done, for any other.
FERCORE_INLINE bool convolve_by_sliding([[maybe_unused]] const Convolution& job) {
#if defined(FERCORE_SIMD_AVX512) || defined(FERCORE_SIMD_WIDE)
  return Slider<2, 4, 1>::convolve(job) || Slider<2, 4, 2>::convolve(job) ||
         Slider<4, 8, 1>::convolve(job) || Slider<16, 48, 1>::convolve(job) ||
         Slider<32, 48, 1>::convolve(job) || Slider<16, 16, 2>::convolve(job) ||
         Slider<32, 32, 1>::convolve(job);
#else
  return false;
#endif
}

}  // namespace
}  // namespace fercore::simd
