// The part of an image that a square crop shows.
#pragma once

#include <cmath>

#include "fercore/image.hpp"
#include "simd/kernels.hpp"

namespace fercore {

struct Window {
  Point centre;
  Point across, down;  // the crop's whole top and left edges, as vectors in the image

  // `roll` is clockwise, in radians.
  static Window square(Point centre, float side, float roll) {
    // In double, so that maths libraries agree once it is rounded.
    const auto x = float(side * std::cos(double{roll})), y = float(side * std::sin(double{roll}));
    return {centre, {x, y}, {-y, x}};
  }

  static Window whole(const ImageView& image) {
    const auto width = float(image.width), height = float(image.height);
    return {{width / 2, height / 2}, {width, 0}, {0, height}};
  }

  // With `factor` times the side.
  Window zoomed(float factor) const {
    return {centre, {across.x * factor, across.y * factor}, {down.x * factor, down.y * factor}};
  }

  // From crop coordinates that run from -0.5 to 0.5.
  Point at(float x, float y) const {
    return {centre.x + x * across.x + y * down.x, centre.y + x * across.y + y * down.y};
  }

  // How often to halve the image so that a crop pixel spans 0.75 to 1.5 of its pixels.
  int level(int side) const {
    const float area = std::abs(across.x * down.y - across.y * down.x);
    int halvings = 0;
    for (float span = 1.5f * float(side); span * span <= area && halvings < 16; span *= 2)
      ++halvings;
    return halvings;
  }

  // Where to sample a copy of the image that starts at `origin` and is halved `halvings` times.
  SampleGrid grid(int side, int halvings, Point origin = {}) const {
    const float pixel = 1 / float(side), shrink = 1 / float(1 << halvings), step = pixel * shrink;
    const Point first = at(pixel / 2 - 0.5f, pixel / 2 - 0.5f);
    return {(first.x - origin.x) * shrink - 0.5f,
            (first.y - origin.y) * shrink - 0.5f,
            across.x * step,
            across.y * step,
            down.x * step,
            down.y * step};
  }
};

}  // namespace fercore
