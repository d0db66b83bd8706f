// Bilinear sampling, with the edges extended. Gathers are no faster than scalar fetches.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

// One coordinate of the samples along a row of the output.
class Axis {
 public:
  FERCORE_INLINE Axis(float step, int origin, int length)
      : step_(step),
        low_(float(origin)),
        high_(float(origin + length - 1)),
        origin_(origin * 256),
        last_(larger(length - 2, 0)) {}

  // The pixel before each of the samples `columns`, and the next pixel's share of 256.
  FERCORE_INLINE I32 locate(float start, F32 columns, I32& shares) const {
    const F32 inside = smaller(larger(start + columns * step_, low_ - F32{}), high_ - F32{});
    const I32 fixed = __builtin_convertvector(inside * 256, I32) - origin_;
    const I32 pixels = smaller(fixed >> 8, I32{} + last_);
    shares = fixed - (pixels << 8);
    return pixels;
  }

 private:
  const float step_, low_, high_;
  const int origin_, last_;
};

struct Places {
  I32 lefts, tops, across, downward;
};

// Calls use(places, count) for each vector's worth of samples, in order.
template <class Use>
FERCORE_INLINE void for_places(const Plane& plane, const SampleGrid grid, int width, int height,
                               const Use& use) {
  constexpr std::int32_t kCounting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const Axis x(grid.column_dx, grid.left, plane.width), y(grid.column_dy, grid.top, plane.height);
  const F32 first_columns = __builtin_convertvector(load<I32>(kCounting) + grid.first_column, F32);
  for (int row = grid.first_row; row < grid.first_row + height; ++row) {
    const float x0 = grid.x + float(row) * grid.row_dx, y0 = grid.y + float(row) * grid.row_dy;
    F32 columns = first_columns;
    for (int left = width; left > 0; left -= kLanes, columns += kLanes) {
      Places places;
      places.lefts = x.locate(x0, columns, places.across);
      places.tops = y.locate(y0, columns, places.downward);
      use(places, smaller(left, kLanes));
    }
  }
}

// Gathers places, so that fetching and blending each run as one long loop.
class SampleQueue {
 public:
  SampleQueue(const Plane& plane, u8* out) : plane_(plane), out_(out) {}

  FERCORE_INLINE void add(const Places& places, int count) {
    store(lefts_ + queued_, places.lefts), store(tops_ + queued_, places.tops);
    store(shares_ + queued_, places.across | places.downward << 16);
    if ((queued_ += count) > kCapacity - kLanes) flush();
  }

  void flush() {
    const Plane plane = plane_;
    const std::ptrdiff_t count = queued_, down = plane.height > 1 ? plane.stride : 0;
    std::uint16_t upper[kCapacity], lower[kCapacity];
    for (int i = 0; i < count; ++i) {
      const u8* pixel = plane.data + tops_[i] * plane.stride + lefts_[i];
      upper[i] = plane.width > 1 ? load<std::uint16_t>(pixel) : pixel[0];
      lower[i] = plane.width > 1 ? load<std::uint16_t>(pixel + down) : pixel[down];
    }
    const auto blend = [](std::uint16_t a, std::uint16_t b, std::uint16_t share) {
      return std::uint16_t(std::uint16_t(a * (256 - share) + b * share + 128) >> 8);
    };
    u8* __restrict out = out_;
    for (int i = 0; i < count; ++i) {
      const auto across = std::uint16_t(shares_[i]), downward = std::uint16_t(shares_[i] >> 16);
      out[i] = u8(blend(blend(upper[i] & 255, upper[i] >> 8, across),
                        blend(lower[i] & 255, lower[i] >> 8, across), downward));
    }
    out_ += count, queued_ = 0;
  }

 private:
  static constexpr int kCapacity = 512;

  const Plane plane_;
  u8* out_;
  std::ptrdiff_t queued_ = 0;
  std::int32_t lefts_[kCapacity], tops_[kCapacity], shares_[kCapacity];
};

// The weights of a pixel and the next, in sixteen bits each.
FERCORE_INLINE I32 both_shares(I32 next) { return (next << 16) + (256 - next); }

#if defined(FERCORE_SIMD_AVX512)
// A vector's samples, which lie within kColumns of a few rows: they are picked by permuting each.
struct NearbySamples {
  static constexpr int kColumns = 32, kMostRows = 10;

  I32 pairs, tops, across, downward;
  int left, top;

  FERCORE_INLINE void place(const Places& places) {
    const auto both_halves = [](I32 value) { return value << 16 | value; };
    pairs = both_halves(places.lefts - left) + 0x10000, tops = both_halves(places.tops);
    across = both_shares(places.across), downward = both_shares(places.downward);
  }

  template <class RowAt>
  FERCORE_INLINE void write(int rows, const RowAt& row_at, int count, u8* out) const {
    __m512i upper{}, lower{};
    __mmask32 above = 0;
    for (int y = top; y < top + rows; ++y) {
      const __m512i row = _mm512_cvtepu8_epi16(load<__m256i>(row_at(y) + left));
      lower = _mm512_mask_permutexvar_epi16(lower, above, (__m512i)pairs, row);
      above = _mm512_cmpeq_epi16_mask((__m512i)tops, _mm512_set1_epi16(short(y)));
      upper = _mm512_mask_permutexvar_epi16(upper, above, (__m512i)pairs, row);
    }
    // Each lane's second byte is the result.
    const auto blend = [](I32 two, I32 shares) {
      return (I32)_mm512_dpwssd_epi32(_mm512_set1_epi32(128), (__m512i)two, (__m512i)shares);
    };
    const I32 both = blend((I32)upper, across) >> 8 | (blend((I32)lower, across) << 8 & 0xFF0000);
    const __m128i bytes = _mm512_maskz_cvtepi32_epi8(0xFFFF, (__m512i)(blend(both, downward) >> 8));
    if (count == kLanes)
      store(out, bytes);
    else
      _mm_mask_storeu_epi8(out, __mmask16((1 << count) - 1), bytes);
  }
};
#elif defined(FERCORE_SIMD_AVX2)
struct NearbySamples {
  static constexpr int kColumns = 16, kMostRows = 10;

  I32 corners, across, downward;  // a corner is a byte, with its row and its column in four bits
  int left, top;

  FERCORE_INLINE void place(const Places& places) {
    const I32 first = places.lefts - left + ((places.tops - top) << 4);
    corners =
        (I32)_mm256_shuffle_epi8((__m256i)first, _mm256_broadcastsi128_si256(_mm_setr_epi32(
                                                     0, 0x04040404, 0x08080808, 0x0C0C0C0C))) +
        0x11100100;
    across = places.across << 16 | places.across, downward = both_shares(places.downward);
  }

  template <class RowAt>
  FERCORE_INLINE void write(int rows, const RowAt& row_at, int count, u8* out) const {
    using Pairs = Vector<std::uint16_t, 2 * kLanes>;
    Pairs four{};
    Bytes from_row = (Bytes)corners;
    for (int y = top; y < top + rows; ++y, from_row -= 16)  // other rows' corners saturate to none
      four |=
          (Pairs)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load<__m128i>(row_at(y) + left)),
                                     _mm256_adds_epu8((__m256i)from_row, _mm256_set1_epi8(112)));
    const Pairs two = ((four << 8) + ((four >> 8) - (four & 255)) * (Pairs)across + 128) >> 8;
    const I32 one = ((I32)_mm256_madd_epi16((__m256i)two, (__m256i)downward) + 128) >> 8;
    const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)one),
                                          _mm256_extracti128_si256((__m256i)one, 1));
    const auto bytes = (Bytes16)_mm_packus_epi16(words, words);
    if (count == kLanes) return void(__builtin_memcpy(out, &bytes, kLanes));
    for (int i = 0; i < count; ++i) out[i] = bytes[i];
  }
};
#endif

#if defined(FERCORE_X86)
// For a nearly upright crop. False, with nothing done, for any other grid.
bool sample_by_rows(const Plane plane, const SampleGrid& grid, int width, int height, u8* out) {
  constexpr int kColumns = NearbySamples::kColumns;
  // From a vector's first sample to its last, with room for rounding: within the plane,
  // a coordinate is under 2^16.
  const auto span = [](float step) { return __builtin_fabsf(step) * (kLanes - 1) + 0.25f; };

  if (plane.width < kColumns || !(span(grid.column_dx) < kColumns - 2) ||
      !(span(grid.column_dy) < NearbySamples::kMostRows - 2))
    return false;
  const int rows = int(span(grid.column_dy)) + 3;
  const auto row_at = [&](int y) {
    return plane.data + smaller(y, plane.height - 1) * plane.stride;
  };
  // Places are found some way ahead: one long chain from coordinate to pixel stalls the CPU.
  constexpr int kAhead = 32;
  NearbySamples queue[kAhead];
  int counts[kAhead], queued = 0;
  const auto flush = [&] {
    for (int i = 0; i < queued; out += counts[i++]) queue[i].write(rows, row_at, counts[i], out);
    queued = 0;
  };
  for_places(plane, grid, width, height, [&](const Places& places, int count) {
    NearbySamples& next = queue[queued];
    next.left = smaller(smaller(places.lefts[0], places.lefts[kLanes - 1]), plane.width - kColumns);
    next.top = smaller(places.tops[0], places.tops[kLanes - 1]);
    next.place(places);
    counts[queued] = count;
    if (++queued == kAhead) flush();
  });
  flush();
  return true;
}
#endif

void sample(const Plane& source, const SampleGrid& grid, int width, int height, u8* out) {
#if defined(FERCORE_X86)
  if (sample_by_rows(source, grid, width, height, out)) return;
#endif
  SampleQueue queue(source, out);
  for_places(source, grid, width, height,
             [&](const Places& places, int count) { queue.add(places, count); });
  queue.flush();
}

}  // namespace
}  // namespace fercore::simd
