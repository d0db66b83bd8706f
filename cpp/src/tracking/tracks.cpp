#include "tracking/tracks.hpp"

#include <limits>

#include "face/geometry.hpp"
#include "tracking/timing.hpp"

namespace fercore {
namespace {

constexpr int kMostFaces = 4096;
constexpr int kLeastUnseenKept = 16;  // tracks; otherwise as many as max_faces
constexpr int kMostEventsOfATrack = 3;

// The cost of a match is in face sizes, like the distance that is its main part.
constexpr float kCostOfDoubt = 2, kMostCostOfDistance = 3, kCostOfAJump = 1;
constexpr float kCrowdedDistance = 1.05f;  // between two faces' centres
constexpr float kNoMatch = std::numeric_limits<float>::infinity();

bool is_crowded(const Sighting& face, const std::vector<Sighting>& all) {
  return std::any_of(all.begin(), all.end(), [&](const Sighting& other) {
    return &other != &face && distance(face.place.centre, other.place.centre) <
                                  kCrowdedDistance * (face.place.size + other.place.size) / 2;
  });
}

const TrackerOptions& checked(const TrackerOptions& options) {
  require(options.smoothing >= 0 && std::isfinite(options.smoothing),
          "smoothing must be 0 or more seconds");
  require(options.max_gap >= 0, "max_gap must be 0 or more seconds");
  require(options.max_faces >= 1 && options.max_faces <= kMostFaces,
          "max_faces must be between 1 and 4096");
  check_min_duration(options.min_duration);
  return options;
}

}  // namespace

Tracks::Tracks(const FaceModel& model, const TrackerOptions& options)
    : model_(model),
      options_(checked(options)),
      most_kept_(options.max_faces + std::max(options.max_faces, kLeastUnseenKept)) {
  tracks_.reserve(most_kept_ + options.max_faces);
  taken_.reserve(tracks_.capacity());
  events.reserve(kMostEventsOfATrack * (tracks_.capacity() + options.max_faces));
  offers_.reserve(options.max_faces);
  appearances_.reserve(options.max_faces);
  candidates_.reserve(options.max_faces);
}

std::size_t Tracks::index_of(std::int64_t id) const {
  const auto found = std::partition_point(tracks_.begin(), tracks_.end(),
                                          [&](const Track& track) { return track.id() < id; });
  return found != tracks_.end() && found->id() == id ? found - tracks_.begin() : tracks_.size();
}

Track& Tracks::with_id(std::int64_t id) {
  const std::size_t index = index_of(id);
  require(index < tracks_.size(), "no track has this id; it may have ended");
  return tracks_[index];
}

void Tracks::forget_ended() {
  tracks_.erase(std::remove_if(tracks_.begin(), tracks_.end(),
                               [](const Track& track) { return track.ended(); }),
                tracks_.end());
}

void Tracks::end_lost(double seconds) {
  for (Track& track : tracks_)
    if (!track.seen() && seconds - track.last_seen() > options_.max_gap) track.end(events);
  forget_ended();
  const auto staler = [](const Track& a, const Track& b) {
    return std::pair(a.ended(), a.last_seen()) < std::pair(b.ended(), b.last_seen());
  };
  for (std::size_t left = tracks_.size(); left > most_kept_; --left)
    std::min_element(tracks_.begin(), tracks_.end(), staler)->end(events);
  forget_ended();
}

void Tracks::end_all() {
  for (Track& track : tracks_) track.end(events);
  tracks_.clear();
}

Tracks::Offer Tracks::best_offer(const Candidate& candidate, std::size_t face,
                                 double seconds) const {
  Offer best{kNoMatch, face, 0};
  bool displaces = false, sure = false;
  const auto consider = [&](std::size_t track, float distance, float least_resemblance) {
    const float resemblance =
        tracks_[track].resemblance(candidate, distance, model_.least_likeness());
    const float cost = distance + kCostOfDoubt * (1 - resemblance);
    if (resemblance < least_resemblance || cost >= best.cost) return;
    best = {cost, face, track};
    sure = resemblance >= 1;
  };
  // Most faces are found again by their own tracks, and need meet no other.
  const std::size_t own = index_of(candidate.sighting.continues);
  if (own < taken_.size() && !taken_[own]) consider(own, 0, 1);
  if (sure) return best;

  for (std::size_t track = 0; track < taken_.size(); ++track) {
    const float distance = tracks_[track].distance_to(candidate.sighting, seconds);
    if (std::isinf(distance)) continue;
    displaces = true;
    if (!taken_[track]) consider(track, std::min(distance, kMostCostOfDistance), 0);
  }
  // When the tiles of a call are laid out anew, a face takes another's place, from anywhere.
  if (displaces && !sure)
    for (std::size_t track = 0; track < taken_.size(); ++track)
      if (!taken_[track]) consider(track, kCostOfAJump, 1);
  return best;
}

// The best-matching pair goes first; a face whose track is taken makes a new offer.
void Tracks::advance(Search& search, double seconds, bool sudden, std::vector<Face>& faces) {
  const std::vector<Sighting>& sightings = search.sightings();
  const LabelRoles& roles = model_.schema().roles();
  taken_.assign(tracks_.size(), false);
  offers_.clear();
  appearances_.clear();
  candidates_.clear();
  for (std::size_t face = 0; face < faces.size(); ++face) {
    appearances_.emplace_back(search.pyramid(), sightings[face].anchor);
    candidates_.push_back({sightings[face], appearances_[face], faces[face].quality,
                           is_crowded(sightings[face], sightings), sudden});
    offers_.push_back(best_offer(candidates_[face], face, seconds));
  }
  while (!offers_.empty()) {
    const auto offer =
        std::min_element(offers_.begin(), offers_.end(),
                         [](const Offer& a, const Offer& b) { return a.cost < b.cost; });
    const std::size_t face = offer->face;
    const bool is_new = offer->cost == kNoMatch;
    if (!is_new && taken_[offer->track]) {
      *offer = best_offer(candidates_[face], face, seconds);
      continue;
    }
    if (!is_new) taken_[offer->track] = true;
    Track& track = is_new ? tracks_.emplace_back(next_id_++, candidates_[face], seconds, roles,
                                                 options_.min_duration)
                          : tracks_[offer->track];
    if (const std::optional<Baseline>& baseline = baseline_of(track)) baseline->apply(faces[face]);
    track.advance(candidates_[face], seconds, options_.smoothing, roles, faces[face]);
    offers_.erase(offer);
  }
  for (std::size_t track = 0; track < tracks_.size(); ++track)
    tracks_[track].report(seconds, track >= taken_.size() || taken_[track], events);
}

}  // namespace fercore
