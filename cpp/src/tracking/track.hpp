// One face: where it is going, what it looks like, and what it has shown.
#pragma once

#include "face/search.hpp"
#include "fercore/baseline.hpp"
#include "fercore/events.hpp"
#include "tracking/looks.hpp"

namespace fercore {

class Track {
 public:
  Track(std::int64_t id, const Candidate& first, double seconds, const LabelRoles& roles,
        double min_duration);

  std::int64_t id() const { return id_; }
  double last_seen() const { return last_seen_; }
  bool seen() const { return seen_; }  // in the last frame

  // Looks for the face where it should now be.
  Sighting follow(Search& search, double seconds) const;

  // For frames that have changed their size by these factors.
  void rescale(float across, float down);

  // How far `found` is from where this face could be, in its sizes; infinite if out of reach.
  float distance_to(const Sighting& found, double seconds) const;

  // As Looks::resemblance, but at least 0 where its place alone shows it to be this face.
  float resemblance(const Candidate& candidate, float distance, float least_likeness) const;

  // Takes this frame's sighting, and gives `face` the track's id and smoothed outputs.
  void advance(const Candidate& candidate, double seconds, double smoothing,
               const LabelRoles& roles, Face& face);

  // Called once a frame, after any advance().
  void report(double seconds, bool seen, std::vector<Event>& events);

  // Gives the closing events, after which the track is to be forgotten.
  void end(std::vector<Event>& events);
  bool ended() const { return ended_; }

  std::optional<Baseline> baseline;

 private:
  Point shift_by(double seconds) const;
  Event event(EventKind kind, double time) const;

  std::int64_t id_;
  Sighting last_;
  Looks looks_;
  Point velocity_;  // pixels per second
  Face smoothed_;
  double scored_at_ = 0;  // when smoothed_.scores were last read
  ExpressionEvents expressions_;
  double min_duration_, first_seen_, last_seen_, refined_at_;
  int sightings_ = 0;                  // counted up to 2
  std::optional<double> shown_since_;  // without a break, until it has appeared
  bool behind_another_ = false;        // when it was last seen, not long ago
  bool seen_ = true, rescaled_ = false, appeared_ = false, ended_ = false;
};

}  // namespace fercore
