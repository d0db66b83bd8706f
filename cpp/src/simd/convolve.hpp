// The int8 convolution: a tile of pixels by channels stays in registers while its windows pass.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

constexpr int kGroupStep = kBlockChannels * kGroupBytes;  // between a block's weights

template <int Pixels, int Vectors>
struct Tile {
  using Sums = I32[Pixels][Vectors];

  const u8* windows[Pixels];
  std::ptrdiff_t block_step;
  const std::int8_t* weights;        // of the next group
  const std::int32_t *offset, *end;  // of the groups that are left

  // Adds the group that is `ahead` of the next, for the pixels from First to End.
  template <int First, int End, class Sum>
  FERCORE_INLINE void add_group(Sum (&sums)[Pixels][Vectors], int ahead) const {
    I32 filters[Vectors];
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v)
      filters[v] = load<I32>(weights + ahead * kGroupStep + v / kBlockVectors * block_step +
                             v % kBlockVectors * kVectorBytes);
    FERCORE_UNROLL
    for (int p = First; p < End; ++p) {
      const I32 levels = I32{} + load<std::int32_t>(windows[p] + offset[ahead]);
      FERCORE_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[p][v] = dot(sums[p][v], levels, filters[v]);
    }
  }

  template <int Groups, int First = 0, int End = Pixels>
  FERCORE_INLINE void add_chain(Sums& sums) {
    add_groups<Groups, First, End>(sums, static_cast<Partial*>(nullptr));
    offset += Groups, weights += Groups * kGroupStep;
  }

  // Where the dot product adds into 32 bits.
  template <int Groups, int First, int End>
  FERCORE_INLINE void add_groups(Sums& sums, I32*) const {
#pragma GCC unroll 1  // unrolled, it is larger, slow to compile, and no faster on AVX-512
    for (int i = 0; i < Groups; ++i) add_group<First, End>(sums, i);
  }

  // Where it adds into 16 bits, which the model's weights keep from overflowing along a chain.
  template <int Groups, int First, int End, class Narrow>
  FERCORE_INLINE void add_groups(Sums& sums, Narrow*) const {
    Narrow chain[Pixels][Vectors] = {};
    FERCORE_UNROLL
    for (int i = 0; i < Groups; ++i) add_group<First, End>(chain, i);
    FERCORE_UNROLL
    for (int p = First; p < End; ++p) {
      FERCORE_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[p][v] += widen(chain[p][v]);
    }
  }

  FERCORE_INLINE void add_all(Sums& sums, const u8* blank_for, int edges) {
    constexpr int kHalf = kChainGroups / 2;
    // A lone chain's sums never have to leave the registers.
    if (end - offset == kChainGroups) return add_chain<kChainGroups>(sums);
    if (end - offset == kHalf) return add_chain<kHalf>(sums);
    while (end - offset >= kChainGroups) {
      const int blank = *blank_for++ & edges;
      if (blank == kLeftEdge)
        add_chain<kChainGroups, 1, Pixels>(sums);
      else if (blank == kRightEdge)
        add_chain<kChainGroups, 0, Pixels - 1>(sums);
      else
        add_chain<kChainGroups>(sums);
    }
    if (offset < end) add_chain<kHalf>(sums);
  }
};

// Walks the output in reading order, so that a tile may span rows.
struct Cursor {
  const u8* window;
  std::ptrdiff_t output;
  int left_in_row;

  FERCORE_INLINE void advance(const Convolution& job) {
    window += job.input_column_step, output += job.channels;
    if (__builtin_expect(--left_in_row == 0, 0)) {
      window += job.input_row_step - job.width * job.input_column_step;
      output += job.output_row_step - std::ptrdiff_t{job.width} * job.channels;
      left_in_row = job.width;
    }
  }
};

// `left` pixels remain, these included.
template <int Pixels, int Vectors>
FERCORE_INLINE void convolve_tile(const Convolution& job, int channel, int left, Cursor& cursor) {
  const int first = left - Pixels >= job.width * (job.height - 1) ? job.top_row_first_group : 0;
  const int edges = (cursor.left_in_row == job.width ? kLeftEdge : 0) |
                    (cursor.left_in_row == Pixels ? kRightEdge : 0);
  Tile<Pixels, Vectors> tile;
  tile.block_step = std::ptrdiff_t{job.groups} * kGroupStep;
  tile.weights = job.weights + channel / kBlockChannels * tile.block_step + first * kGroupStep;
  tile.offset = job.group_offsets + first;
  tile.end = job.group_offsets + (left <= job.width ? job.bottom_row_end_group : job.groups);
  std::ptrdiff_t outputs[Pixels];
  I32 sums[Pixels][Vectors];
  FERCORE_UNROLL
  for (int p = 0; p < Pixels; ++p, cursor.advance(job)) {
    tile.windows[p] = cursor.window;
    outputs[p] = cursor.output;
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[p][v] = load<I32>(job.bias + channel + v * kLanes);
  }
  tile.add_all(sums, job.blank_chains + unsigned(first) / kChainGroups, edges);

  FERCORE_UNROLL
  for (int p = 0; p < Pixels; ++p) {
    F32 values[Vectors];
    I32 whole[Vectors];
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v)
      values[v] =
          __builtin_convertvector(sums[p][v], F32) * load<F32>(job.scale + channel + v * kLanes);
    if (job.values) {
      FERCORE_UNROLL
      for (int v = 0; v < Vectors; ++v) store(job.values + outputs[p] + v * kLanes, values[v]);
      continue;
    }
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v) whole[v] = __builtin_convertvector(values[v], I32);
    store_levels(job.levels + outputs[p], whole);
  }
}

// Takes as many channels from `channel` on as fit tiles of this width, then narrower tiles.
template <int Vectors>
void convolve_channels(const Convolution job, int channel) {
  for (; channel + Vectors * kLanes <= job.channels; channel += Vectors * kLanes) {
    Cursor cursor{job.input, channel, job.width};
    int left = job.width * job.height;
    for (; left >= kTileRows; left -= kTileRows)
      convolve_tile<kTileRows, Vectors>(job, channel, left, cursor);
    if constexpr (kTileRows > 3)
      for (; left >= 3; left -= 3) convolve_tile<3, Vectors>(job, channel, left, cursor);
    for (; left > 0; --left) convolve_tile<1, Vectors>(job, channel, left, cursor);
  }
  if constexpr (Vectors > kBlockVectors) convolve_channels<Vectors / 2>(job, channel);
}

void convolve(const Convolution& job) { convolve_channels<kTileVectors>(job, 0); }

}  // namespace
}  // namespace fercore::simd
