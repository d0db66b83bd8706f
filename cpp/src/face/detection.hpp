// What the detector's stages hand on.
#pragma once

#include <algorithm>

#include "fercore/face.hpp"
#include "image/window.hpp"

namespace fercore {

struct Placement {
  Point centre;
  float size, roll;  // sqrt(width * height), and clockwise radians
};

struct Proposal {
  Placement place;
  float logit, first_logit;  // the screener changes the one, and the other stays the proposer's
  bool dropped = false, screened = false;

  Box box() const;
};

struct Detection {
  Placement place;
  float logit;
  bool dropped = false;
  float aspect = 1;  // sqrt(width / height) of the upright face
  Landmarks landmarks{};

  Box box() const;  // may reach outside the image

  // Moves, turns and zooms it as the square `from` does to become `to`.
  void carry(const Window& from, const Window& to);
};

// Outputs are bounded before use, so that no model can put a window out of float's range.
inline float bounded(float output, float bound) { return std::clamp(output, -bound, bound); }
inline float growth(float log) { return float(std::exp(double{bounded(log, 1)})); }

}  // namespace fercore
