#include "tracking/looks.hpp"

#include <numeric>

namespace fercore {
namespace {

constexpr double kKeepEverySeconds = 0.4, kKeepHiddenEverySeconds = 1.5;

// Changes of appearance. That between two people, framed and lit alike, is about 0.45.
constexpr float kSurelySame = 0.14f, kProbablySame = 0.2f;
constexpr float kCostOfAHalf = 0.07f;  // two people are more often alike in one half

// A picture that has been changing fast, through noise, motion or a passing cover, may go on so.
constexpr float kTimesUsualChange = 2.5f;
constexpr float kUptake = 0.3f;  // of each frame into the usual change

// Under this quality the allowed changes grow, until at 0 they are this many times as large.
constexpr float kGoodQuality = 0.65f, kTimesAtNoQuality = 4;

constexpr float kPoorShare = 0.75f;
constexpr float kMostAllowedChange = 0.5f, kMostWithDoubt = 0.99f;

}  // namespace

Looks::Look Looks::look_of(const Candidate& candidate) {
  return {candidate.appearance, candidate.sighting.verdict.likeness, candidate.quality};
}

Looks::Looks(const Candidate& first, double seconds) : kept_at_(seconds) {
  looks_.fill(look_of(first));
}

Looks::Change Looks::change(const Look& from, const Candidate& to, bool by_halves) {
  const Likeness& likeness = to.sighting.verdict.likeness;
  const Appearance::Match match = from.appearance.match(to.appearance);
  return {1 - std::max(match.whole, by_halves ? match.best_half - kCostOfAHalf : -1),
          1 - std::inner_product(likeness.begin(), likeness.end(), from.likeness.begin(), 0.f)};
}

float Looks::best_quality() const {
  return std::max({looks_[0].quality, looks_[1].quality, looks_[2].quality});
}

bool Looks::is_poor(float quality) const { return quality < kPoorShare * best_quality(); }

Looks::Change Looks::allowed(const Candidate& candidate, bool unbroken,
                             float least_likeness) const {
  const Change strict{kProbablySame, 1 - least_likeness};
  if (candidate.sudden) return strict;
  const float quality = std::max(candidate.quality, best_quality());
  const float times =
      quality < kGoodQuality ? 1 + (kTimesAtNoQuality - 1) * (1 - quality / kGoodQuality) : 1;
  const auto widened = [&](float limit, float usual) {
    const float wanted = std::max(times * limit, unbroken ? kTimesUsualChange * usual : 0);
    return std::max(limit, std::min(wanted, kMostAllowedChange));
  };
  return {widened(strict.appearance, usual_.appearance), widened(strict.likeness, usual_.likeness)};
}

// Either measure can vouch for a face: its appearance outlasts a change of expression, and the
// network's likeness outlasts blur and a poor framing.
float Looks::resemblance(const Candidate& candidate, bool unbroken, float least_likeness) const {
  const Change most = allowed(candidate, unbroken, least_likeness);
  float best = -1;
  for (const Look& look : looks_) {
    if (!unbroken && is_poor(look.quality)) continue;  // it may show a door more than a face
    const Change seen = change(look, candidate, unbroken || candidate.crowded);
    if (seen.appearance <= kSurelySame) return 1 + kSurelySame - seen.appearance;
    best = std::max(best, 1 - seen.appearance / most.appearance);
    if (look.likeness.count > 0) best = std::max(best, 1 - seen.likeness / most.likeness);
  }
  return std::min(best, kMostWithDoubt);
}

void Looks::remember(const Candidate& candidate, double seconds) {
  const Change seen = change(looks_[0], candidate, false);
  usual_.appearance += kUptake * (seen.appearance - usual_.appearance);
  usual_.likeness += kUptake * (seen.likeness - usual_.likeness);
  // While a face is held it is compared with the same picture, so that a slow change adds up.
  if (candidate.sighting.held) return;
  const bool hidden = candidate.crowded || is_poor(looks_[0].quality);
  if (seconds - kept_at_ >= (hidden ? kKeepHiddenEverySeconds : kKeepEverySeconds)) {
    std::copy_backward(looks_.begin(), looks_.end() - 1, looks_.end());
    kept_at_ = seconds;
  }
  looks_[0] = look_of(candidate);
}

}  // namespace fercore
