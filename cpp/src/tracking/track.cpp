#include "tracking/track.hpp"

#include <limits>

#include "face/geometry.hpp"
#include "tracking/smoothing.hpp"
#include "tracking/timing.hpp"

namespace fercore {
namespace {

// In seconds.
constexpr double kVelocityTime = 0.1;  // a time constant
constexpr double kLongestCoast = 2, kShortestStep = 1e-4;
constexpr double kRefineEvery = 0.5;  // the detector checks a moving face, and renews its box

// In face sizes.
constexpr float kReach = 1.2f, kReachPerSecond = 2;
constexpr float kCostOfStopping = 0.3f;  // a hidden face has more likely gone on than stopped
constexpr float kMostGrowth = 0.7f, kGrowthPerSecond = 0.5f, kCostOfGrowth = 2;
constexpr float kSamePlace = 0.9f, kOtherSide = 1.6f;
constexpr float kStillWindow = 0.012f;  // a window is not moved by less

// Correlations of appearance.
constexpr float kUnchanged = 0.985f;  // no more than noise has changed
constexpr float kSameHalf = 0.87f;    // the same face, though its other half is being hidden
constexpr float kWellPlaced = 0.8f;   // the window needs no help from the detector

Window shifted(Window window, Point shift) {
  window.centre = {window.centre.x + shift.x, window.centre.y + shift.y};
  return window;
}

}  // namespace

Track::Track(std::int64_t id, const Candidate& first, double seconds, const LabelRoles& roles,
             double min_duration)
    : id_(id),
      last_(first.sighting),
      looks_(first, seconds),
      expressions_(roles, min_duration, id),
      min_duration_(min_duration),
      first_seen_(seconds),
      last_seen_(seconds),
      refined_at_(seconds) {}

Point Track::shift_by(double seconds) const {
  const auto elapsed = float(std::min(seconds - last_seen_, kLongestCoast));
  return {velocity_.x * elapsed, velocity_.y * elapsed};
}

Sighting Track::follow(Search& search, double seconds) const {
  const bool comparable = seen_ && !rescaled_;
  const auto match_at = [&](const Window& window) {
    return comparable ? looks_.latest().match({search.pyramid(), window}) : Appearance::Match{};
  };
  Sighting next = last_;
  next.prior = Prior::followed, next.refined = false, next.continues = id_;
  Appearance::Match match = match_at(last_.anchor);
  next.held = match.whole >= kUnchanged;
  if (next.held) return next;
  next.correction = {};

  const Window ahead = shifted(last_.anchor, shift_by(seconds));
  if (difference(last_.anchor, ahead) >= kStillWindow) {
    const Appearance::Match moved = match_at(ahead);
    if (moved.whole >= match.whole) {
      match = moved;
      next.carry(last_.anchor, ahead);
      next.anchor = ahead;
    }
  }
  const Window expected = next.anchor;
  const bool placed = last_.verdict.placed && match.whole >= kWellPlaced;
  if (!placed || seconds - refined_at_ >= kRefineEvery) {
    next = search.confirm(next.place, seen_);
    next.least_size = last_.least_size;
  }
  if (placed)
    next.window = difference(last_.window, expected) < kStillWindow ? last_.window : expected;
  const bool unbroken = match.whole >= kWellPlaced || match.best_half >= kSameHalf;
  next.continues = unbroken ? id_ : -1;
  return next;
}

float Track::resemblance(const Candidate& candidate, float distance, float least_likeness) const {
  const float alike = looks_.resemblance(candidate, seen_, least_likeness);
  // A face that is being hidden, or is coming out from behind another, looks like nobody.
  const bool obscured =
      seen_ ? (candidate.crowded || looks_.is_poor(candidate.quality)) && distance < kSamePlace
            : candidate.crowded && behind_another_ && distance < kOtherSide;
  const bool in_place = candidate.sighting.continues == id_ || (obscured && !candidate.sudden);
  return in_place ? std::max(alike, 0.f) : alike;
}

void Track::rescale(float across, float down) {
  const float zoom = std::sqrt(across * down);
  Window anchor = last_.anchor.zoomed(zoom);
  anchor.centre = {anchor.centre.x * across, anchor.centre.y * down};
  last_.carry(last_.anchor, anchor);
  last_.window = last_.anchor = anchor;
  last_.least_size = std::min(last_.least_size * zoom, 1.f);
  velocity_ = {velocity_.x * across, velocity_.y * down};
  smoothed_.landmarks.fill({-kMaxImageSide, 0});  // too far to be smoothed towards
  rescaled_ = true;
}

float Track::distance_to(const Sighting& found, double seconds) const {
  const Placement &from = last_.place, &to = found.place;
  const Point shift = shift_by(seconds);
  const auto unseen = float(seconds - last_seen_);
  const float way =
      std::min(distance(to.centre, {from.centre.x + shift.x, from.centre.y + shift.y}) / from.size,
               distance(to.centre, from.centre) / from.size + kCostOfStopping);
  const float growth = std::max(to.size / from.size, from.size / to.size) - 1;
  if (way > kReach + kReachPerSecond * unseen || growth > kMostGrowth + kGrowthPerSecond * unseen)
    return std::numeric_limits<float>::infinity();
  return way + kCostOfGrowth * growth;
}

void Track::advance(const Candidate& candidate, double seconds, double smoothing,
                    const LabelRoles& roles, Face& face) {
  const Sighting& found = candidate.sighting;
  const double elapsed = seconds - last_seen_;
  if (elapsed > kShortestStep) {
    const float weight = sightings_ < 2 ? 1 : uptake(elapsed, kVelocityTime);
    const Point from = last_.anchor.centre, to = found.anchor.centre;
    velocity_.x += weight * (float((to.x - from.x) / elapsed) - velocity_.x);
    velocity_.y += weight * (float((to.y - from.y) / elapsed) - velocity_.y);
  }
  if (sightings_ > 0) looks_.remember(candidate, seconds);
  if (found.refined) refined_at_ = seconds;

  face.track_id = id_;
  if (sightings_ > 0) smooth(smoothed_, elapsed, uptake(seconds - scored_at_, smoothing), face);
  roles.conclude(face);
  const Scores earlier = smoothed_.scores;
  smoothed_ = face;
  if (face.expression >= 0 || sightings_ == 0)
    scored_at_ = seconds;
  else
    smoothed_.scores = earlier;

  behind_another_ = candidate.crowded;
  last_ = found;
  last_seen_ = seconds;
  sightings_ = std::min(sightings_ + 1, 2);
  rescaled_ = false;
}

Event Track::event(EventKind kind, double time) const {
  return {kind, -1, id_, time, first_seen_, kUnknown, kUnknown};
}

void Track::report(double seconds, bool seen, std::vector<Event>& events) {
  seen_ = seen;
  behind_another_ &= seconds - last_seen_ < kLongestCoast;
  if (!appeared_ && !seen) shown_since_.reset();
  if (!appeared_ && seen) {
    if (!shown_since_) shown_since_ = seconds;
    appeared_ = lasted(*shown_since_, seconds, min_duration_);
    if (appeared_) events.push_back(event(EventKind::appeared, first_seen_));
  }
  // Raw scores, since smoothed ones would put every change late.
  const auto [ended, started] =
      expressions_.update(seconds, seen ? smoothed_.raw_scores : Scores());
  if (ended) events.push_back(*ended);
  if (started) events.push_back(*started);
}

void Track::end(std::vector<Event>& events) {
  if (const std::optional<Event> ended = expressions_.finish()) events.push_back(*ended);
  if (appeared_) events.push_back(event(EventKind::left, last_seen_));
  ended_ = true;
}

}  // namespace fercore
