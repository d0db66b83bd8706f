// The edges in a small picture of a head. They change little from one frame to the next, whatever
// the light or the resolution, unless the face is misplaced or another. Never leaves the tracker.
#pragma once

#include <array>

#include "image/pyramid.hpp"

namespace fercore {

class Appearance {
 public:
  Appearance() = default;
  Appearance(const Pyramid& image, const Window& face);

  // From -1 to 1.
  float correlation(const Appearance& other) const;

 private:
  static constexpr int kSide = 32;

  int product(const Appearance& other) const;

  std::array<std::int16_t, 2 * kSide * kSide> edges_{};  // across and down, row by row
  float length_ = 0;
};

}  // namespace fercore
