// The edges in a small picture of a face. They change little from one frame to the next, whatever
// the light or the resolution, unless the face is misplaced or another. Never leaves the tracker.
#pragma once

#include <array>

#include "image/pyramid.hpp"

namespace fercore {

class Appearance {
 public:
  Appearance() = default;

  Appearance(const Pyramid& image, const Window& window) {
    u8 pixels[kSide + 2][kSide + 2];
    image.crop(window, kSide + 2, pixels[0]);
    for (int y = 0; y < kSide; ++y)
      for (int x = 0; x < kSide; ++x) {
        edges_[2 * y * kSide + x] = std::int16_t(pixels[y + 1][x + 2] - pixels[y + 1][x]);
        edges_[(2 * y + 1) * kSide + x] = std::int16_t(pixels[y + 2][x + 1] - pixels[y][x + 1]);
      }
    length_ = std::sqrt(float(product(*this)));
  }

  // From -1 to 1.
  float correlation(const Appearance& other) const {
    return float(product(other)) / std::max(length_ * other.length_, 1.f);
  }

 private:
  static constexpr int kSide = 24;

  int product(const Appearance& other) const {
    int sum = 0;
    for (std::size_t i = 0; i < edges_.size(); ++i) sum += edges_[i] * other.edges_[i];
    return sum;
  }

  std::array<std::int16_t, 2 * kSide * kSide> edges_{};
  float length_ = 0;
};

}  // namespace fercore
