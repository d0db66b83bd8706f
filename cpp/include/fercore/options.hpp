// The settings of an analyzer and a tracker. Each has the same name and meaning in every interface.
#pragma once

namespace fercore {

constexpr int kSmallestMinFace = 8;
constexpr int kAutoRotate = -1;

struct AnalyzerOptions {
  int min_face = 32;  // in pixels, as sqrt(width * height); faces a fifth smaller may be reported
  int threads = 1;    // for one call; they never change its result

  float threshold = 0;    // the least detection_score of a new face, under 1; 0 for the detector's
  float sensitivity = 1;  // 0 to 2: more finds fainter expressions, and raises more false alarms

  // The degrees clockwise that make an image upright: 0, 90, 180 or 270. kAutoRotate tries all four
  // on each photo, and on a tracker's first frame. Results stay in the given image's coordinates.
  int rotate = 0;

  int bit_depth = 0;  // 8 to 16, for 16-bit images that do not state theirs; 0 to estimate it
};

struct TrackerOptions {
  double smoothing = 0.2;      // time constant of the scores, in seconds; 0 for none
  double max_gap = 1.0;        // how long an unseen face keeps its id, in seconds
  int max_faces = 256;         // up to 4096; faces that are already followed keep their places
  double min_duration = 0.25;  // how long something must last to be an event, in seconds
  bool regions = false;        // whether to score each region too; needs an expression network
};

}  // namespace fercore
