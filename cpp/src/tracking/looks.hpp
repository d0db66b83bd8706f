// What a tracked face has looked like lately. It is kept for the track's life, and is no output.
#pragma once

#include "face/search.hpp"
#include "tracking/appearance.hpp"

namespace fercore {

// A face of this frame, for which a track is sought.
struct Candidate {
  const Sighting& sighting;
  const Appearance& appearance;  // in the sighting's anchor
  float quality;
  bool crowded;  // another face may hide a part of it
  bool sudden;   // the scene has just changed at once
};

class Looks {
 public:
  Looks(const Candidate& first, double seconds);

  const Appearance& latest() const { return looks_[0].appearance; }

  // Positive if it looks like this face, and 1 or more if there can be no doubt. `unbroken` means
  // that this face was in the last frame.
  float resemblance(const Candidate& candidate, bool unbroken, float least_likeness) const;

  // Whether this is far under the quality of its best look.
  bool is_poor(float quality) const;

  void remember(const Candidate& candidate, double seconds);

 private:
  struct Look {
    Appearance appearance;
    Likeness likeness;
    float quality;
  };

  // From one look to another: 1 minus the correlation of appearance, and of likeness.
  struct Change {
    float appearance = 0, likeness = 0;
  };

  static Look look_of(const Candidate& candidate);
  static Change change(const Look& from, const Candidate& to, bool by_halves);
  float best_quality() const;
  Change allowed(const Candidate& candidate, bool unbroken, float least_likeness) const;

  // The latest, then earlier ones, since a face is often half hidden just before it is lost.
  std::array<Look, 3> looks_;
  double kept_at_;  // when looks_[1] was the latest
  Change usual_;    // from one frame to the next
};

}  // namespace fercore
