// All the tracks of one camera, and which face continues which.
#pragma once

#include "tracking/track.hpp"

namespace fercore {

class Tracks {
 public:
  Tracks(const FaceModel& model, const TrackerOptions& options);

  std::vector<Track>& all() { return tracks_; }
  Track& with_id(std::int64_t id);  // throws std::invalid_argument if there is none

  // Ends those missed for longer than max_gap, and the stalest of too many.
  void end_lost(double seconds);
  void end_all();

  // Continues or starts a track for each of the search's faces, and smooths them.
  // `sudden` means that the scene has just changed at once.
  void advance(Search& search, double seconds, bool sudden, std::vector<Face>& faces);

  const std::optional<Baseline>& baseline_of(const Track& track) const {
    return track.baseline ? track.baseline : shared_baseline;
  }

  std::optional<Baseline> shared_baseline;
  std::vector<Event> events;  // for the owner to clear

 private:
  struct Offer {
    float cost;
    std::size_t face, track;
  };

  std::size_t index_of(std::int64_t id) const;  // the number of tracks if there is none
  Offer best_offer(const Candidate& candidate, std::size_t face, double seconds) const;
  void forget_ended();

  const FaceModel& model_;
  const TrackerOptions options_;
  const std::size_t most_kept_;
  std::vector<Track> tracks_;  // in the order of their ids
  std::vector<char> taken_;
  std::vector<Offer> offers_;
  std::vector<Appearance> appearances_;
  std::vector<Candidate> candidates_;
  std::int64_t next_id_ = 1;
};

}  // namespace fercore
