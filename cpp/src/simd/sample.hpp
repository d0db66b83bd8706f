// Bilinear sampling, with the edges extended. Gathers are no faster than scalar fetches.
#pragma once

#include "simd/primitives.hpp"
#if defined(FERCORE_X86)
#include "simd/x86_sample.hpp"
#endif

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

void sample(const Plane& source, const SampleGrid& grid, int width, int height, u8* out) {
#if defined(FERCORE_X86)
  if (sample_by_blocks(source, grid, width, height, out)) return;
#endif
  SampleQueue queue(source, out);
  for_places(source, grid, width, height,
             [&](const Places& places, int count) { queue.add(places, count); });
  queue.flush();
}

}  // namespace
}  // namespace fercore::simd
