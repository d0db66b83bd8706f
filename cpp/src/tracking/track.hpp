// One face's motion and smoothed scores.
#pragma once

#include "face/finder.hpp"

namespace fercore {

class Track {
 public:
  Track(std::int64_t id, const Detection& found, double seconds);

  double last_seen() const { return last_seen_; }
  Pose predicted(double seconds) const;

  // After a cut, only a face that looks the same continues the track.
  void mark_cut() { after_cut_ = true; }

  // How unlike this track's next step `found` is; infinite if it cannot be the same face.
  float mismatch(const Detection& found, double seconds) const;

  // Takes this frame's sighting, and gives `face` the track's id and smoothed scores.
  void advance(const Detection& found, double seconds, double smoothing, Face& face);

 private:
  std::int64_t id_;
  Pose pose_;
  Point velocity_;  // pixels per second
  Thumbnail thumbnail_;
  Scores scores_;
  double last_seen_;
  bool after_cut_ = false;
  int sightings_ = 0;  // counted up to 2
};

}  // namespace fercore
