// The int8 convolution, plain and folded.
#pragma once

#include "simd/slide.hpp"
#include "simd/tile.hpp"

namespace fercore::simd {
namespace {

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

// Which rows of the window a tile must read, when `left` pixels remain with its own.
struct Reach {
  bool top, bottom;

  FERCORE_INLINE Reach(const Convolution& job, int pixels, int left)
      : top(left - pixels >= job.width * (job.height - 1)), bottom(left <= job.width) {}

  FERCORE_INLINE int first_group(const Convolution& job) const {
    return top ? job.top_row_first_group : 0;
  }

  template <class AnyTile>
  FERCORE_INLINE void rewind(AnyTile& tile, const Convolution& job, int channel) const {
    tile.block_step = std::ptrdiff_t{job.groups} * kGroupStep;
    tile.weights =
        job.weights + channel / kBlockChannels * tile.block_step + first_group(job) * kGroupStep;
    tile.offset = job.group_offsets + first_group(job);
    tile.end = job.group_offsets + (bottom ? job.bottom_row_end_group : job.groups);
  }
};

template <Form How, int Pixels, int Vectors>
FERCORE_INLINE void plain_tile(const Convolution& job, int channel, int left, Cursor& cursor) {
  const Reach reach(job, Pixels, left);
  const int edges = (cursor.left_in_row == job.width ? kLeftEdge : 0) |
                    (cursor.left_in_row == Pixels ? kRightEdge : 0);
  Tile<How, Pixels, Vectors> tile;
  std::ptrdiff_t outputs[Pixels];
  FERCORE_UNROLL
  for (int p = 0; p < Pixels; ++p, cursor.advance(job))
    tile.windows[p] = cursor.window, outputs[p] = cursor.output;
  I32 sums[Pixels][Vectors];
  reach.rewind(tile, job, channel);
  start_sums(sums, job.bias[0] + channel);
  tile.add_all(sums, job.blank_chains + unsigned(reach.first_group(job)) / kChainGroups, edges);

  F32 scales[Vectors];
  load_scales<Vectors>(scales, job.scale + channel);
  FERCORE_UNROLL
  for (int p = 0; p < Pixels; ++p) {
    if (How == Form::plain && job.values) {
      FERCORE_UNROLL
      for (int v = 0; v < Vectors; ++v)
        store(job.values + outputs[p] + v * kLanes, rescaled(sums[p][v], scales[v]));
      continue;
    }
    I32 whole[Vectors];
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v)
      whole[v] = __builtin_convertvector(rescaled(sums[p][v], scales[v]), I32);
    store_levels<Vectors>(job.levels + outputs[p], 0, whole);
  }
}

template <int Pixels, int Vectors>
FERCORE_INLINE void folded_tile(const Convolution& job, int channel, int left, Cursor& cursor) {
  const Reach reach(job, Pixels, left);
  const int half = job.channels / 2;
  const u8* window = job.input + std::ptrdiff_t{job.width * job.height - left} * kRunBytes;
  I32 halves[2][Pixels][Vectors];  // y + y', then y - y'
#pragma GCC unroll 1
  for (int part = 0; part < 2; ++part, window += job.differences) {
    Tile<Form::folded, Pixels, Vectors> tile;
    tile.windows[0] = window;
    I32 sums[Pixels][Vectors];
    reach.rewind(tile, job, channel + part * half);
    start_sums(sums, job.bias[reach.top + 2 * reach.bottom] + channel + part * half);
    tile.add_all_folded(sums);
    FERCORE_UNROLL
    for (int p = 0; p < Pixels; ++p) {
      FERCORE_UNROLL
      for (int v = 0; v < Vectors; ++v) halves[part][p][v] = sums[p][v];
    }
  }

  F32 scales[2 * Vectors];
  load_scales<Vectors>(scales, job.scale + channel);
  load_scales<Vectors>(scales + Vectors, job.scale + channel + half);
#pragma GCC unroll 1
  for (int p = 0; p < Pixels; ++p, cursor.advance(job)) {
    I32 whole[2 * Vectors];
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const I32 sum = halves[0][p][v], difference = halves[1][p][v];
      whole[v] = __builtin_convertvector(rescaled(sum + difference, scales[v]), I32);
      whole[Vectors + v] =
          __builtin_convertvector(rescaled(sum - difference, scales[Vectors + v]), I32);
    }
    store_levels<Vectors>(job.levels + cursor.output, half, whole);
  }
}

template <Form How, int Pixels, int Vectors>
FERCORE_INLINE void convolve_tile(const Convolution& job, int channel, int left, Cursor& cursor) {
  if constexpr (How == Form::folded)
    folded_tile<Pixels, Vectors>(job, channel, left, cursor);
  else
    plain_tile<How, Pixels, Vectors>(job, channel, left, cursor);
}

constexpr int tile_rows(int vectors) {
  // AVX2 keeps each sum twice, in 16 bits and in 32, and both must fit its registers.
  if (kVectorBytes == 32) return kTileRows / 2;
  // Narrower tiles have room for more pixels, and on AVX-512 they need them to hide the latency.
  return kVectorBytes == 64 && vectors <= 2 ? 8 : kTileRows;
}

// Takes as many channels from `channel` on as fit tiles of this width, then narrower tiles.
template <Form How, int Pixels, int Vectors>
void convolve_channels(const Convolution job, int channel) {
  const int end = How == Form::folded ? job.channels / 2 : job.channels;
  for (; channel + Vectors * kLanes <= end; channel += Vectors * kLanes) {
    Cursor cursor{job.input, channel, job.width};
    int left = job.width * job.height;
    // A pixel that was left over would take half as long as a whole tile, waiting for each product.
    if constexpr (kVectorBytes == 64 && How == Form::folded && Pixels > 1)
      for (; left > Pixels && left % Pixels; left -= Pixels + 1)
        convolve_tile<How, Pixels + 1, Vectors>(job, channel, left, cursor);
    for (; left >= Pixels; left -= Pixels)
      convolve_tile<How, Pixels, Vectors>(job, channel, left, cursor);
    if constexpr (Pixels > 3 && How != Form::first)
      for (; left >= Pixels / 2; left -= Pixels / 2)
        convolve_tile<How, Pixels / 2, Vectors>(job, channel, left, cursor);
    if constexpr (Pixels > 1)
      for (; left > 0; --left) convolve_tile<How, 1, Vectors>(job, channel, left, cursor);
  }
  if constexpr (Vectors > kBlockVectors)
    if (channel < end)
      convolve_channels<How, Pixels == 1 ? 1 : tile_rows(Vectors / 2), Vectors / 2>(job, channel);
}

void convolve(const Convolution& job) {
  if (convolve_by_sliding(job)) return;
  // A single pixel needs a wider tile, or each product would wait for the one before.
  const bool single = job.width * job.height == 1;
  constexpr int kNarrow = kVectorBytes == 64 ? 2 : kTileVectors;
  if (job.differences && single)
    convolve_channels<Form::folded, 1, kSingleVectors>(job, 0);
  else if (job.differences)
    convolve_channels<Form::folded, tile_rows(kNarrow), kNarrow>(job, 0);
  else if (job.first_layer)
    convolve_channels<Form::first, tile_rows(kNarrow), kNarrow>(job, 0);
  else if (single)
    convolve_channels<Form::plain, 1, kSingleVectors>(job, 0);
  else
    convolve_channels<Form::plain, tile_rows(kTileVectors), kTileVectors>(job, 0);
}

// A row of windows, in vectors of `Columns`. The last overlaps the one before.
template <int Columns>
void fold_by(const Fold job) {  // a copy, which the stores cannot touch
  constexpr auto kSumOffset = u8(fold_offset(kSignedLevels, true));
  constexpr auto kDifferenceOffset = u8(fold_offset(kSignedLevels, false));
  const std::ptrdiff_t half = job.channels / 2, column_step = job.stride * job.channels;
  const std::ptrdiff_t row_bytes = job.columns * kRunBytes;
  for (int phase = 0; phase < job.stride; ++phase) {
    u8* plane = job.out + phase * job.plane_step;
    for (int tap = 0; tap < job.kernel; ++tap)
      for (std::ptrdiff_t i = 0; i < half; i += kRunBytes, plane += job.stride * job.plane_step) {
        const std::ptrdiff_t to_partner = (job.kernel - 1 - 2 * tap) * job.channels + half;
        for (int next = 0; next < job.columns; next += Columns) {
          const int x = smaller(next, job.columns - Columns);
          const u8* own =
              job.input + phase * job.row_step + tap * job.channels + i + x * column_step;
          u8* to = plane + x * kRunBytes;
          for (int y = phase; y < job.rows; y += job.stride, to += row_bytes) {
            const u8* first = own + (y - phase) * job.row_step;
            const auto a = load_runs<Columns>(first, column_step),
                       b = load_runs<Columns>(first + to_partner, column_step);
            store(to, a + b + kSumOffset);
            store(to + job.differences, a - b + kDifferenceOffset);
          }
        }
      }
  }
}

void fold(const Fold& job) {
  constexpr int kMostColumns = kVectorBytes / kRunBytes;
  (job.columns >= kMostColumns ? fold_by<kMostColumns> : fold_by<1>)(job);
}

}  // namespace
}  // namespace fercore::simd
