#include "tracking/looks.hpp"

#include <numeric>

namespace fercore {
namespace {

constexpr double kKeepEverySeconds = 0.4;

// Correlations of appearance. Two people's, framed and lit alike, are about 0.5.
constexpr float kSurelySame = 0.82f, kEvenOdds = 0.6f;
constexpr float kAppearanceWeight = 1;  // beside the cosine of the network's likeness

// A picture that has been changing fast, through noise, motion or a passing cover, may go on so.
constexpr float kTimesUsualChange = 2, kMostGradualChange = 0.4f;
constexpr float kUptake = 0.5f;  // of each frame into the usual change

}  // namespace

Looks::Looks(const Candidate& first, double seconds) : kept_at_(seconds) {
  looks_.fill({first.appearance, first.sighting.verdict.likeness});
}

// Expression, pose and light change gradually or leave the edges where they are, so appearance
// alone carries most tracks. After a jump or a gap, the network's likeness has its say too.
float Looks::resemblance(const Candidate& candidate, bool unbroken, float least_likeness) const {
  const Likeness& likeness = candidate.sighting.verdict.likeness;
  float best = -1;
  for (const Look& look : looks_) {
    const float correlation = look.appearance.correlation(candidate.appearance);
    if (correlation >= kSurelySame) return 1 + correlation - kSurelySame;
    const float cosine =
        std::inner_product(likeness.begin(), likeness.end(), look.likeness.begin(), 0.f);
    best = std::max(best, cosine - least_likeness + kAppearanceWeight * (correlation - kEvenOdds));
    if (unbroken && &look == &looks_[0])
      best = std::max(best, std::min(kTimesUsualChange * usual_change_, kMostGradualChange) -
                                (1 - correlation));
  }
  return std::min(best, 0.99f);
}

void Looks::remember(const Candidate& candidate, double seconds) {
  usual_change_ += kUptake * (1 - latest().correlation(candidate.appearance) - usual_change_);
  // While a face is held it is compared with the same picture, so that a slow change adds up.
  if (candidate.sighting.held) return;
  if (seconds - kept_at_ >= kKeepEverySeconds) {
    std::copy_backward(looks_.begin(), looks_.end() - 1, looks_.end());
    kept_at_ = seconds;
  }
  looks_[0] = {candidate.appearance, candidate.sighting.verdict.likeness};
}

}  // namespace fercore
