#include "tracking/looks.hpp"

#include <numeric>

namespace fercore {
namespace {

constexpr double kKeepEverySeconds = 0.4;

// Changes of appearance. That between two people, framed and lit alike, is about 0.45.
constexpr float kSurelySame = 0.14f, kProbablySame = 0.2f;

// A picture that has been changing fast, through noise, motion or a passing cover, may go on so.
constexpr float kTimesUsualChange = 2.5f, kMostGradualChange = 0.45f;
constexpr float kUptake = 0.3f;  // of each frame into the usual change

constexpr float kMostWithDoubt = 0.99f;

}  // namespace

Looks::Looks(const Candidate& first, double seconds) : kept_at_(seconds) {
  looks_.fill({first.appearance, first.sighting.verdict.likeness});
}

Looks::Change Looks::change(const Look& from, const Candidate& to) {
  const Likeness& likeness = to.sighting.verdict.likeness;
  return {1 - from.appearance.correlation(to.appearance),
          1 - std::inner_product(likeness.begin(), likeness.end(), from.likeness.begin(), 0.f)};
}

// Either measure can vouch for a face: its appearance outlasts a change of expression, and the
// network's likeness outlasts noise, blur and a poor framing.
float Looks::resemblance(const Candidate& candidate, bool unbroken, float least_likeness) const {
  float best = -1;
  for (const Look& look : looks_) {
    const Change seen = change(look, candidate);
    if (seen.appearance <= kSurelySame) return 1 + kSurelySame - seen.appearance;
    Change allowed{kProbablySame, 1 - least_likeness};
    if (unbroken && &look == &looks_[0]) {
      const auto widen = [](float& limit, float usual) {
        limit = std::max(limit, std::min(kTimesUsualChange * usual, kMostGradualChange));
      };
      widen(allowed.appearance, usual_.appearance);
      widen(allowed.likeness, usual_.likeness);
    }
    best = std::max(best, 1 - seen.appearance / allowed.appearance);
    if (look.likeness.count > 0) best = std::max(best, 1 - seen.likeness / allowed.likeness);
  }
  return std::min(best, kMostWithDoubt);
}

void Looks::remember(const Candidate& candidate, double seconds) {
  const Change seen = change(looks_[0], candidate);
  usual_.appearance += kUptake * (seen.appearance - usual_.appearance);
  usual_.likeness += kUptake * (seen.likeness - usual_.likeness);
  // While a face is held it is compared with the same picture, so that a slow change adds up.
  if (candidate.sighting.held) return;
  if (seconds - kept_at_ >= kKeepEverySeconds) {
    std::copy_backward(looks_.begin(), looks_.end() - 1, looks_.end());
    kept_at_ = seconds;
  }
  looks_[0] = {candidate.appearance, candidate.sighting.verdict.likeness};
}

}  // namespace fercore
