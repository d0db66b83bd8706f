// Results. Plain values, which never allocate.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "fercore/image.hpp"

namespace fercore {

constexpr int kMaxLabels = 64;

// A probability for each of the model's labels, in their order. They sum to 1.
struct Scores {
  std::array<float, kMaxLabels> values{};
  int count = 0;

  float operator[](std::size_t label) const { return values[label]; }
  std::size_t size() const { return static_cast<std::size_t>(count); }
  const float* data() const { return values.data(); }
  const float* begin() const { return data(); }
  const float* end() const { return data() + count; }
  int best() const { return static_cast<int>(std::max_element(begin(), end()) - begin()); }
};

// Left eye, right eye, nose tip, left and right mouth corners; left and right as seen in the
// image. They may lie outside it.
using Landmarks = std::array<Point, 5>;

struct Face {
  Box box;  // forehead to chin, inside the image
  Landmarks landmarks;
  float detection_score = 0;  // 0 to 1
  Scores scores;              // smoothed over time by a Tracker
  Scores raw_scores;          // from this frame alone

  // The probability that the part is not covered; NaN if the model does not judge that. Under 0.5
  // the built-in model scores the other part alone, and with both under 0.5 all labels equally.
  float eyes_visibility = 0, mouth_visibility = 0;

  std::int64_t track_id = -1;  // from a Tracker, counting from 1
};

// What each region says from its own pixels alone.
struct RegionScores {
  Scores eyes, mouth, whole;
  float eyes_visibility = 0, mouth_visibility = 0;
  int vote = 0;  // by fercore::vote; a covered region does not vote
};

}  // namespace fercore
