// Measures of points, boxes and windows.
#pragma once

#include <algorithm>
#include <cmath>

#include "image/window.hpp"

namespace fercore {

constexpr double kDegreesPerRadian = 57.29577951308232;

inline float length(float x, float y) { return std::sqrt(x * x + y * y); }
inline float distance(Point a, Point b) { return length(a.x - b.x, a.y - b.y); }

inline float area(const Box& box) {
  return std::max(box.x1 - box.x0, 0.f) * std::max(box.y1 - box.y0, 0.f);
}

inline Box common(const Box& a, const Box& b) {
  return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
}

// The share of their union that two boxes have in common.
inline float overlap(const Box& a, const Box& b) {
  const float shared = area(common(a, b));
  return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

inline Box clipped(const Box& box, const ImageView& image) {
  return common(box, {0, 0, float(image.width), float(image.height)});
}

inline float side_of(const Window& window) {
  return std::sqrt(std::abs(window.across.x * window.down.y - window.across.y * window.down.x));
}

// Clockwise radians. In double, so that maths libraries agree once it is rounded.
inline float tilt_of(const Window& window) {
  return float(std::atan2(double{window.across.y}, double{window.across.x}));
}

// The point that lies in the square `to` where `point` lies in the square `from`.
inline Point carried(Point point, const Window& from, const Window& to) {
  const float x = point.x - from.centre.x, y = point.y - from.centre.y;
  const float square = from.across.x * from.across.x + from.across.y * from.across.y;
  return to.at((x * from.across.x + y * from.across.y) / square,
               (x * from.down.x + y * from.down.y) / square);
}

// How far apart two squares are, as a share of the first one's side.
inline float difference(const Window& a, const Window& b) {
  return std::max(distance(a.centre, b.centre), distance(a.across, b.across) / 2) / side_of(a);
}

}  // namespace fercore
