// What a tracked face has looked like lately. It is kept for the track's life, and is no output.
#pragma once

#include "face/search.hpp"
#include "tracking/appearance.hpp"

namespace fercore {

// A face of this frame, for which a track is sought.
struct Candidate {
  const Sighting& sighting;
  const Appearance& appearance;  // in the sighting's anchor
};

class Looks {
 public:
  Looks(const Candidate& first, double seconds);

  const Appearance& latest() const { return looks_[0].appearance; }

  // Positive if it looks like this face, and 1 or more if there can be no doubt. `unbroken` means
  // that this face was in the last frame.
  float resemblance(const Candidate& candidate, bool unbroken, float least_likeness) const;

  void remember(const Candidate& candidate, double seconds);

 private:
  struct Look {
    Appearance appearance;
    Likeness likeness;
  };

  // From one look to another: 1 minus the correlation of appearance, and of likeness.
  struct Change {
    float appearance = 0, likeness = 0;
  };

  static Change change(const Look& from, const Candidate& to);

  // The latest, then earlier ones, since a face is often half hidden just before it is lost.
  std::array<Look, 3> looks_;
  double kept_at_;  // when looks_[1] was the latest
  Change usual_;    // from one frame to the next
};

}  // namespace fercore
