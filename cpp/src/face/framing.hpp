// Where a crop puts a face.
#pragma once

#include "fercore/face.hpp"
#include "image/window.hpp"

namespace fercore {

// From between the eyes to the middle of the mouth, doubled.
double face_height(const Landmarks& points);

// Clockwise radians, from the line of the eyes and mouth corners and the line from eyes to mouth.
float roll_of(const Landmarks& points);

// The window that puts `landmarks` nearest to `expected`, which run from -0.5 to 0.5 across it.
Window frame(const Landmarks& landmarks, const Landmarks& expected);

// The same for aligned crops and users' models, whose features need a frame that holds still while
// the mouth moves. The landmarks are first put about where they would be at rest.
Window steady_frame(const Landmarks& landmarks, const Landmarks& expected);

// From 0 to 1 across a crop, to -0.5 to 0.5.
inline Landmarks centred(Landmarks points) {
  for (Point& point : points) point = {point.x - 0.5f, point.y - 0.5f};
  return points;
}

// Where the landmarks belong if `window` is an aligned crop.
inline Landmarks aligned_landmarks(const Window& window) {
  Landmarks points = centred(kAlignedLandmarks);
  for (Point& point : points) point = window.at(point.x, point.y);
  return points;
}

}  // namespace fercore
