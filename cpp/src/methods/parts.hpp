// Masks of the eyebrows and the mouth in a crop of kContourSide pixels.
#pragma once

#include "fercore/contours.hpp"
#include "image/rows.hpp"
#include "methods/arena.hpp"

namespace fercore {

// A rectangle of the crop with its own pixels. All coordinates are the crop's.
template <class T>
struct PatchOf {
  int x0, y0, x1, y1;
  ArenaVector<T> pixels = ArenaVector<T>(std::size_t(width()) * height());

  int width() const { return x1 - x0; }
  int height() const { return y1 - y0; }
  T& at(int x, int y) { return pixels[(y - y0) * width() + x - x0]; }
  T at(int x, int y) const { return pixels[(y - y0) * width() + x - x0]; }
  T nearest(int x, int y) const { return at(std::clamp(x, x0, x1 - 1), std::clamp(y, y0, y1 - 1)); }
  ImageView view() const { return {pixels.data(), width(), height(), width(), PixelFormat::mono8}; }

  // A patch of the same place, with value(x, y) for each pixel.
  template <class Value>
  auto map(const Value& value) const {
    PatchOf<decltype(value(0, 0))> result{x0, y0, x1, y1};
    auto* next = result.pixels.data();
    for (int y = y0; y < y1; ++y)
      for (int x = x0; x < x1; ++x) *next++ = value(x, y);
    return result;
  }
};
using Patch = PatchOf<u8>;

struct Channels {
  Patch green, red;
};

// The geometric mask: where each part can be, whatever the expression.
inline Patch eyebrow_area(bool left) { return left ? Patch{21, 9, 56, 44} : Patch{72, 9, 107, 44}; }
inline Patch mouth_area() { return {28, 78, 100, 128}; }

// Each marks its part, perhaps among other things, and nothing where it has no contrast to go by.
Patch mark_eyebrow(const Channels& face, const Patch& area, Segmentation how);
Patch mark_mouth(const Channels& face, const Patch& area, Segmentation how);

// Each pixel as the mean of its neighbours, weighted 1, 2, 1 both ways.
Patch smoothed(const Patch& channel, const Patch& area);

// How much darker each pixel is than the brighter skin within `reach` rows above and below it, in
// 255ths of that skin's brightness. It hardly depends on the light or on the skin's tone.
Patch darkness(const Patch& channel, const Patch& area, int reach);

// For each column, the row of the path that gathers the most gain. A step up or down costs `cost`.
ArenaVector<int> best_path(PatchOf<float> gain, float cost);

// The paper's preparation of gray photos: smoothed, with the contrast stretched.
Patch stretched(const Patch& channel, const Patch& area);

}  // namespace fercore
