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

  // Correlations, from -1 to 1.
  struct Match {
    float whole;
    float best_half;  // the left, the right or the top, in case the rest is hidden
  };
  Match match(const Appearance& other) const;

 private:
  static constexpr int kHalfSide = 16, kSide = 2 * kHalfSide;
  using Quarters = std::array<float, 4>;  // in reading order

  Quarters products(const Appearance& other) const;

  // For each quarter, row by row, the edges across and then those down.
  std::array<std::array<std::int16_t, kSide * kHalfSide>, 4> edges_{};
  Quarters squares_{};
};

}  // namespace fercore
