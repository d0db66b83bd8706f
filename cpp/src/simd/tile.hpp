// A tile of a convolution's output, pixels by channels, stays in registers while its windows pass.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

constexpr int kGroupStep = kBlockChannels * kGroupBytes;  // between a block's weights

template <int Pixels, int Vectors>
FERCORE_INLINE void start_sums(I32 (&sums)[Pixels][Vectors], const std::int32_t* bias) {
  FERCORE_UNROLL
  for (int p = 0; p < Pixels; ++p) {
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[p][v] = load<I32>(bias + v * kLanes);
  }
}

template <int Vectors>
FERCORE_INLINE void load_scales(F32* scales, const float* from) {
  FERCORE_UNROLL
  for (int v = 0; v < Vectors; ++v) scales[v] = load<F32>(from + v * kLanes);
}

FERCORE_INLINE F32 rescaled(I32 sum, F32 scale) {
  return __builtin_convertvector(sum, F32) * scale;
}

// A first layer's window has short rows; in the others, each run of four groups lies side by side.
// `folded` is explained in network/layer.hpp.
enum class Form { first, plain, folded };

template <Form How, int Pixels, int Vectors>
struct Tile {
  using Sums = I32[Pixels][Vectors];

  static constexpr bool kRuns = How != Form::first;

  const u8* windows[How == Form::folded ? 1 : Pixels];
  std::ptrdiff_t block_step;
  const std::int8_t* weights;        // of the next group
  const std::int32_t *offset, *end;  // of the groups that are left

  FERCORE_INLINE const u8* levels_at(int p, std::ptrdiff_t place) const {
    if constexpr (How != Form::folded) return windows[p] + place;
    const u8* first = windows[0] + place;
    asm(""
        : "+r"(
            first));  // or the compiler keeps a pointer for each pixel, and runs out of registers
    return first + p * kRunBytes;
  }

  FERCORE_INLINE I32 filter(int ahead, int v) const {
    return load<I32>(weights + ahead * kGroupStep + v / kBlockVectors * block_step +
                     v % kBlockVectors * kVectorBytes);
  }

  // Adds the group that is `ahead` of the next, for the pixels from First to End.
  template <int First, int End, class Sum>
  FERCORE_INLINE void add_group(Sum (&sums)[Pixels][Vectors], int ahead) const {
    const int in_run = kRuns ? ahead % kRunGroups : 0;
    const std::ptrdiff_t place = offset[ahead - in_run];
    I32 filters[Vectors];
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v) filters[v] = filter(ahead, v);
    FERCORE_UNROLL
    for (int p = First; p < End; ++p) {
      const I32 levels = I32{} + load<std::int32_t>(levels_at(p, place) + in_run * kGroupBytes);
      FERCORE_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[p][v] = dot(sums[p][v], levels, filters[v]);
    }
  }

  // Adds the next four groups, where the dot product adds into 32 bits.
  template <int First, int End>
  FERCORE_INLINE void add_run(Sums& sums) const {
#if defined(FERCORE_SIMD_NEON_DOT)
    if constexpr (kRuns) {  // one load serves all four
      I32 runs[Pixels];
      FERCORE_UNROLL
      for (int p = First; p < End; ++p) runs[p] = load<I32>(levels_at(p, *offset));
      FERCORE_UNROLL
      for (int i = 0; i < kRunGroups * Vectors; ++i) {
        const int group = i / Vectors, v = i % Vectors;
        const I32 filters = filter(group, v);
        FERCORE_UNROLL
        for (int p = First; p < End; ++p)
          sums[p][v] = dot_lane(sums[p][v], runs[p], group, filters);
      }
      return;
    }
#endif
#if defined(FERCORE_SIMD_NEON)  // a tile of 16-bit sums would not fit beside that of 32-bit ones
    int32x4x4_t levels[Pixels];
    FERCORE_UNROLL
    for (int p = First; p < End; ++p) {
      const auto group = [&](int i) {
        return vdupq_n_s32(load<std::int32_t>(levels_at(p, offset[i])));
      };
      if constexpr (kRuns)
        levels[p] = vld4q_dup_s32(reinterpret_cast<const std::int32_t*>(levels_at(p, *offset)));
      else
        levels[p] = {group(0), group(1), group(2), group(3)};
    }
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const I32 filters[] = {filter(0, v), filter(1, v), filter(2, v), filter(3, v)};
      FERCORE_UNROLL
      for (int p = First; p < End; ++p) sums[p][v] = dot_run(sums[p][v], levels[p], filters);
    }
#else
    FERCORE_UNROLL
    for (int i = 0; i < kRunGroups; ++i) add_group<First, End>(sums, i);
#endif
  }

  template <int Groups, int First = 0, int End = Pixels>
  FERCORE_INLINE void add_chain(Sums& sums) {
    add_groups<Groups, First, End>(sums, static_cast<ChainSum*>(nullptr));
  }

  template <int Groups, int First, int End>
  FERCORE_INLINE void add_groups(Sums& sums, I32*) {
#pragma GCC unroll 1  // unrolled, it is larger, slow to compile, and no faster on AVX-512
    for (int i = 0; i < Groups; i += kRunGroups) {
      add_run<First, End>(sums);
      offset += kRunGroups, weights += kRunGroups * kGroupStep;
    }
  }

  // Where it adds into 16 bits, which the model's weights keep from overflowing along a chain.
  template <int Groups, int First, int End, class Narrow>
  FERCORE_INLINE void add_groups(Sums& sums, Narrow*) {
    Narrow chain[Pixels][Vectors] = {};
    FERCORE_UNROLL
    for (int i = 0; i < Groups; ++i) add_group<First, End>(chain, i);
    FERCORE_UNROLL
    for (int p = First; p < End; ++p) {
      FERCORE_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[p][v] += widen(chain[p][v]);
    }
    offset += Groups, weights += Groups * kGroupStep;
  }

  FERCORE_INLINE void add_all(Sums& sums, const u8* blank_for, int edges) {
    constexpr bool kPassesEdges = kRuns && Pixels > 1;  // elsewhere not worth the code
    if constexpr (!kRuns) {
      // A lone chain's sums never have to leave the registers.
      if (end - offset == kRunGroups) return add_chain<kRunGroups>(sums);
    }
    while (end - offset >= kChainGroups) {
      const int blank = kPassesEdges ? *blank_for++ & edges : 0;
      if (blank == kLeftEdge)
        add_chain<kChainGroups, 1, Pixels>(sums);
      else if (blank == kRightEdge)
        add_chain<kChainGroups, 0, Pixels - 1>(sums);
      else
        add_chain<kChainGroups>(sums);
    }
    if (offset < end) add_chain<kRunGroups>(sums);
  }

  // For folded levels, which have eight bits, and so chains of half the length.
  FERCORE_INLINE void add_all_folded(Sums& sums) {
    do add_chain<kRunGroups>(sums);
    while (offset < end);
  }
};

}  // namespace
}  // namespace fercore::simd
