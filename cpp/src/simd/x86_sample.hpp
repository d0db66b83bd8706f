// Bilinear sampling by blocks of the output, whose pixels are shuffled out of a few short rows.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

// A sample takes sixteen bits, so each 16 bytes of a vector are one row of a block.
constexpr int kBlockColumns = 8, kBlockRows = kVectorBytes / 16;
constexpr int kMostReach = 16;  // source pixels, each way: a place among them fits one byte

using U16 = Vector<std::uint16_t, 2 * kLanes>;
using U32 = Vector<std::uint32_t, kLanes>;

// One coordinate of a block's samples, in 256ths of a pixel.
struct BlockPlaces {
  U16 low_bits;
  std::int32_t least_of_pairs[kLanes];
};

class BlockAxis {
 public:
  FERCORE_INLINE BlockAxis(float start, float column_step, float row_step, int origin, int length)
      : start_(256 * start),
        column_step_(256 * column_step),
        row_step_(256 * row_step),
        low_(float(256 * origin)),
        high_(float(256 * (origin + length - 1))),
        origin_(origin),
        least_lane_((column_step < 0 ? 3 : 0) + (row_step < 0 ? kLanes - 4 : 0)) {}

  // From a block's first place to its last, in pixels. Rounding adds less than the spare eighth,
  // since within the plane a coordinate is under 2^16.
  FERCORE_INLINE float span() const {
    return (__builtin_fabsf(column_step_) * (kBlockColumns - 1) +
            __builtin_fabsf(row_step_) * (kBlockRows - 1) + 32) /
           256;
  }

  // Each lane has an even column and the next.
  FERCORE_INLINE void locate(F32 even_columns, F32 rows, BlockPlaces& places) const {
    const auto fixed = [&](F32 columns) {
      const F32 place = start_ + rows * row_step_ + columns * column_step_;
      return __builtin_convertvector(
          FERCORE_MM_FLOAT(min_ps, FERCORE_MM_FLOAT(max_ps, place, low_ - F32{}), high_ - F32{}),
          I32);
    };
    const I32 even = fixed(even_columns), odd = fixed(even_columns + 1);
    places.low_bits = (U16)((U32)odd << 16 | ((U32)even & 0xFFFF));
    store(places.least_of_pairs, smaller(even, odd));
  }

  FERCORE_INLINE int first_pixel(const BlockPlaces& places) const {
    return (places.least_of_pairs[least_lane_] >> 8) - origin_;
  }

  FERCORE_INLINE U16 measured_from(int pixel, const BlockPlaces& places) const {
    return places.low_bits - std::uint16_t((pixel + origin_) << 8);
  }

 private:
  const float start_, column_step_, row_step_, low_, high_;
  const int origin_, least_lane_;
};

FERCORE_INLINE I32 load_in_every_row(const u8* bytes) {
#if defined(FERCORE_SIMD_AVX512)
  return (I32)_mm512_maskz_broadcast_i32x4(0xFFFF, load<__m128i>(bytes));
#else
  return (I32)_mm256_broadcastsi128_si256(load<__m128i>(bytes));
#endif
}

// `from`, moved by the fraction of `place` of `rise`, and rounded.
FERCORE_INLINE I16 blended(I16 from, I16 rise, U16 place) {
  return from + (I16)FERCORE_MM(mulhrs_epi16, rise, place << 8 >> 1);
}

// The samples at `x` and `y` from pixel (left, top) on. They lie under the first `rows` rows.
FERCORE_INLINE I16 sample_block(const Plane& plane, int left, int top, int rows, U16 x, U16 y) {
  using Places = Vector<u8, kVectorBytes>;
  // A pixel and the next, each with its row and its column in four bits.
  auto pairs = (Places)((x >> 8 | (y >> 8) << 4) * 0x101 + 0x100);
  const u8* source = plane.data + top * plane.stride + left;
  I32 upper{}, lower{}, row = load_in_every_row(source);
  for (int next = top + 1; next <= top + rows; ++next, pairs -= 16) {
    const I32 in_row = FERCORE_MM(adds_epu8, pairs, Places{} + 112);  // the others pick zeros
    upper |= FERCORE_MM(shuffle_epi8, row, in_row);
    row = load_in_every_row(source += next < plane.height ? plane.stride : 0);
    lower |= FERCORE_MM(shuffle_epi8, row, in_row);
  }
  const auto across = [&](I32 two) {
    return blended((I16)two & 255, (I16)FERCORE_MM(maddubs_epi16, two, I16{} + 0x01FF), x);
  };
  const I16 above = across(upper);
  return blended(above, across(lower) - above, y);
}

FERCORE_INLINE void store_block(I16 samples, u8* out, std::ptrdiff_t stride) {
  const auto bytes = (Vector<std::uint64_t, kLanes / 2>)FERCORE_MM(packus_epi16, samples, samples);
  FERCORE_UNROLL
  for (int row = 0; row < kBlockRows; ++row) store(out + row * stride, bytes[2 * row]);
}

// False, with nothing done, if the output is smaller than a block or its samples lie far apart.
bool sample_by_blocks(const Plane plane, const SampleGrid grid, int width, int height, u8* out) {
  const BlockAxis x(grid.x, grid.column_dx, grid.row_dx, grid.left, plane.width),
      y(grid.y, grid.column_dy, grid.row_dy, grid.top, plane.height);
  if (width < kBlockColumns || height < kBlockRows || plane.width < kMostReach ||
      !(x.span() < kMostReach - 2 && y.span() < kMostReach - 2))
    return false;
  const int source_rows = int(y.span()) + 2;
  const F32 first_columns = __builtin_convertvector(kLane % 4 * 2 + grid.first_column, F32),
            first_rows = __builtin_convertvector(kLane / 4 + grid.first_row, F32);

  // Places are found some way ahead: one long chain from coordinate to pixel stalls the CPU.
  constexpr int kAhead = 32;
  struct {
    BlockPlaces x, y;
    u8* out;
  } queue[kAhead];
  int queued = 0;
  const auto flush = [&] {
    for (const auto* block = queue; queued > 0; --queued, ++block) {
      const int left = smaller(x.first_pixel(block->x), plane.width - kMostReach),
                top = y.first_pixel(block->y);
      store_block(sample_block(plane, left, top, source_rows, x.measured_from(left, block->x),
                               y.measured_from(top, block->y)),
                  block->out, width);
    }
  };
  // The last block each way overlaps the one before.
  for (int next_row = 0; next_row < height; next_row += kBlockRows) {
    const int row = smaller(next_row, height - kBlockRows);
    const F32 rows = first_rows + float(row);
    for (int next = 0; next < width; next += kBlockColumns) {
      const int column = smaller(next, width - kBlockColumns);
      const F32 columns = first_columns + float(column);
      x.locate(columns, rows, queue[queued].x);
      y.locate(columns, rows, queue[queued].y);
      queue[queued].out = out + std::ptrdiff_t{row} * width + column;
      if (++queued == kAhead) flush();
    }
  }
  flush();
  return true;
}

}  // namespace
}  // namespace fercore::simd
