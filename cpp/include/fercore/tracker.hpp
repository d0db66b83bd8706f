// Faces followed through the frames of one camera or video.
#pragma once

#include <memory>
#include <vector>

#include "fercore/analyzer.hpp"

namespace fercore {

struct TrackerOptions {
  double smoothing = 0.2;  // time constant of the scores, in seconds; 0 for none
  double max_gap = 1.0;    // how long an unseen face keeps its id, in seconds
  int max_faces = 256;     // up to 4096; beyond it the smallest faces are left out
};

// For one thread at a time: give each camera its own, made from one shared Analyzer.
//
// After the first frame of a given size and format, update() allocates nothing, takes no lock and
// starts no thread, unless the analyzer has threads > 1 or a contour-polynomial model.
class FERCORE_API Tracker {
 public:
  explicit Tracker(const Analyzer& analyzer = Analyzer(), const TrackerOptions& options = {});
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  // The faces seen in this very frame, largest first; valid until the next call. `seconds` is the
  // frame's time on any clock. A new face is found within a quarter of a second. A new frame size,
  // or a time earlier than the last, ends all tracks. An id is never reused, and is no identity.
  // Throws std::invalid_argument for a bad frame or time, and then changes nothing.
  const std::vector<Face>& update(const ImageView& frame, double seconds);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace fercore
