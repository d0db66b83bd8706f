// Faces followed through the frames of one camera or video.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fercore/analyzer.hpp"
#include "fercore/events.hpp"

namespace fercore {

// For one thread at a time: give each camera its own, made from one shared Analyzer.
//
// After the first frame of a given size and format, nothing here allocates, takes a lock or starts
// a thread, unless the analyzer has threads > 1.
class FERCORE_API Tracker {
 public:
  explicit Tracker(const Analyzer& analyzer = Analyzer(), const TrackerOptions& options = {});
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  // The faces seen in this very frame, largest first; valid until the next update() or finish().
  // `seconds` is the frame's time on any clock; one earlier than the last ends all tracks. A new
  // face is found within a quarter of a second. An id is never reused, and is no identity: it goes
  // on only while a face stays near and looks the same.
  // Throws std::invalid_argument for a bad frame or time, and then changes nothing.
  const std::vector<Face>& update(const ImageView& frame, double seconds);

  // What the last update() or finish() confirmed. Each track's events come in order.
  const std::vector<Event>& events() const;

  // How many faces of the last frame were past max_faces.
  int left_out() const;

  // Ends all tracks, as at the end of a video, and gives their closing events.
  const std::vector<Event>& finish();

  // The face with this id in the last frame, or null.
  const Face* face(std::int64_t track_id) const;

  // Reads a track against `baseline` from the next frame on; nothing takes its own away. Throws
  // std::invalid_argument for a track that has ended, or a baseline that fails Baseline::check.
  void set_baseline(std::int64_t track_id, const std::optional<Baseline>& baseline);

  // Likewise for every track, now or later, that has none of its own.
  void set_baseline(const std::optional<Baseline>& baseline);

  // The one that the track is read against, if any. Throws likewise.
  std::optional<Baseline> baseline(std::int64_t track_id) const;

 private:
  class State;
  State& state() const;
  std::unique_ptr<State> state_;
};

}  // namespace fercore
