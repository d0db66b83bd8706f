// The int8 convolution, plain and folded.
#pragma once

#include "simd/tile.hpp"

namespace fercore::simd {
namespace {

// A first layer's window has short rows. `folded` is explained in network/layer.hpp.
enum class Form { first, plain, folded };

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

template <int Pixels, int Vectors>
FERCORE_INLINE void start_sums(I32 (&sums)[Pixels][Vectors], const std::int32_t* bias) {
  FERCORE_UNROLL
  for (int p = 0; p < Pixels; ++p) {
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[p][v] = load<I32>(bias + v * kLanes);
  }
}

// Rescales one pixel's sums, and stores them as levels or as values.
template <int Vectors>
FERCORE_INLINE void finish_pixel(const I32 (&sums)[Vectors], const F32 (&scales)[Vectors],
                                 u8* levels, float* values, std::ptrdiff_t place) {
  F32 scaled[Vectors];
  I32 whole[Vectors];
  FERCORE_UNROLL
  for (int v = 0; v < Vectors; ++v) scaled[v] = __builtin_convertvector(sums[v], F32) * scales[v];
  if (values) {
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v) store(values + place + v * kLanes, scaled[v]);
    return;
  }
  FERCORE_UNROLL
  for (int v = 0; v < Vectors; ++v) whole[v] = __builtin_convertvector(scaled[v], I32);
  store_levels(levels + place, whole);
}

template <int Vectors>
FERCORE_INLINE void load_scales(F32 (&scales)[Vectors], const float* from) {
  FERCORE_UNROLL
  for (int v = 0; v < Vectors; ++v) scales[v] = load<F32>(from + v * kLanes);
}

// `left` pixels remain, these included.
template <Form How, int Pixels, int Vectors>
FERCORE_INLINE void convolve_tile(const Convolution& job, int channel, int left, Cursor& cursor) {
  const bool top = left - Pixels >= job.width * (job.height - 1), bottom = left <= job.width;
  const int first = top ? job.top_row_first_group : 0;
  const int edges = (cursor.left_in_row == job.width ? kLeftEdge : 0) |
                    (cursor.left_in_row == Pixels ? kRightEdge : 0);
  Tile<Pixels, Vectors, How != Form::first> tile;
  tile.block_step = std::ptrdiff_t{job.groups} * kGroupStep;
  tile.end = job.group_offsets + (bottom ? job.bottom_row_end_group : job.groups);
  const auto rewind = [&](int first_channel) {
    tile.weights =
        job.weights + first_channel / kBlockChannels * tile.block_step + first * kGroupStep;
    tile.offset = job.group_offsets + first;
  };
  std::ptrdiff_t outputs[Pixels];
  FERCORE_UNROLL
  for (int p = 0; p < Pixels; ++p, cursor.advance(job))
    tile.windows[p] = cursor.window, outputs[p] = cursor.output;

  I32 sums[Pixels][Vectors];
  F32 scales[Vectors];
  if constexpr (How != Form::folded) {
    rewind(channel);
    start_sums(sums, job.bias[0] + channel);
    tile.add_all(sums, job.blank_chains + unsigned(first) / kChainGroups, edges);
    load_scales(scales, job.scale + channel);
    FERCORE_UNROLL
    for (int p = 0; p < Pixels; ++p)
      finish_pixel(sums[p], scales, job.levels, How == Form::plain ? job.values : nullptr,
                   outputs[p]);
  } else {
    const int half = job.channels / 2;
    const std::int32_t* bias = job.bias[top + 2 * bottom] + channel;
    I32 halves[2][Pixels][Vectors];  // y + y', then y - y'
#pragma GCC unroll 1
    for (int part = 0; part < 2; ++part) {
      rewind(channel + part * half);
      start_sums(sums, bias + part * half);
      tile.add_all_folded(sums);
      FERCORE_UNROLL
      for (int p = 0; p < Pixels; ++p) {
        tile.windows[p] += job.input_column_step / 2;
        FERCORE_UNROLL
        for (int v = 0; v < Vectors; ++v) halves[part][p][v] = sums[p][v];
      }
    }
    F32 partner_scales[Vectors];
    load_scales(scales, job.scale + channel);
    load_scales(partner_scales, job.scale + channel + half);
#pragma GCC unroll 1
    for (int p = 0; p < Pixels; ++p) {
      I32 own[Vectors], partner[Vectors];
      FERCORE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        own[v] = (halves[0][p][v] + halves[1][p][v]) >> 1;
        partner[v] = halves[0][p][v] - own[v];
      }
      finish_pixel(own, scales, job.levels, nullptr, outputs[p]);
      finish_pixel(partner, partner_scales, job.levels, nullptr, outputs[p] + half);
    }
  }
}

// Takes as many channels from `channel` on as fit tiles of this width, then narrower tiles.
template <Form How, int Pixels, int Vectors>
void convolve_channels(const Convolution job, int channel) {
  const int end = How == Form::folded ? job.channels / 2 : job.channels;
  for (; channel + Vectors * kLanes <= end; channel += Vectors * kLanes) {
    Cursor cursor{job.input, channel, job.width};
    int left = job.width * job.height;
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
      convolve_channels<How, Pixels == 1 ? 1 : kNarrowTileRows, Vectors / 2>(job, channel);
}

void convolve(const Convolution& job) {
  // A single pixel needs a wider tile, or each product would wait for the one before.
  const bool single = job.width * job.height == 1;
  if (job.folded && single)
    convolve_channels<Form::folded, 1, kSingleVectors>(job, 0);
  else if (job.folded)
    convolve_channels<Form::folded, kNarrowTileRows, kNarrowTileVectors>(job, 0);
  else if (job.first_layer)
    convolve_channels<Form::first, kNarrowTileRows, kNarrowTileVectors>(job, 0);
  else if (single)
    convolve_channels<Form::plain, 1, kSingleVectors>(job, 0);
  else
    convolve_channels<Form::plain, kTileRows, kTileVectors>(job, 0);
}

template <int Size>
void fold_in_pieces(const Fold job) {
  using Piece = Vector<u8, Size>;
  constexpr auto kSumOffset = u8(fold_offset(kSignedLevels, true));
  constexpr auto kDifferenceOffset = u8(fold_offset(kSignedLevels, false));
  const std::ptrdiff_t half = job.channels / 2, part = job.kernel * half;
  u8* out = job.out;
  for (int y = 0; y < job.rows; ++y, out += job.columns * 2 * part)
    for (int tap = 0; tap < job.kernel; ++tap)
      for (std::ptrdiff_t i = 0; i < half; i += Size) {
        const u8* own = job.input + y * job.row_step + tap * 2 * half + i;
        const std::ptrdiff_t to_partner = (job.kernel - 1 - 2 * tap) * 2 * half + half;
        u8* to = out + tap * half + i;
        for (int x = 0; x < job.columns; ++x, own += job.column_step, to += 2 * part) {
          const Piece a = load<Piece>(own), b = load<Piece>(own + to_partner);
          store(to, a + b + kSumOffset);
          store(to + part, a - b + kDifferenceOffset);
        }
      }
}

void fold(const Fold& job) {
  if (job.channels / 2 % kVectorBytes == 0) return fold_in_pieces<kVectorBytes>(job);
  (job.channels / 2 % kByteLanes == 0 ? fold_in_pieces<kByteLanes> : fold_in_pieces<16>)(job);
}

}  // namespace
}  // namespace fercore::simd
