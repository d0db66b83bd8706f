#include "face/track.hpp"

#include <limits>

namespace fercore {
namespace {

constexpr double kVelocitySeconds = 0.1, kLongestCoastSeconds = 2;
constexpr float kLikenessAcrossCut = 0.8f;

// Correlation, from -1 to 1.
float likeness(const Thumbnail& a, const Thumbnail& b) {
  int product = 0, square_a = 1, square_b = 1;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const int x = a[i] - kLevelMiddle, y = b[i] - kLevelMiddle;
    product += x * y, square_a += x * x, square_b += y * y;
  }
  return float(product) / std::sqrt(float(square_a) * float(square_b));
}

// The weight of a new value in an exponential average.
float uptake(double elapsed, double time_constant) {
  return time_constant > 0 ? float(1 - std::exp(-elapsed / time_constant)) : 1;
}

}  // namespace

Track::Track(std::int64_t id, const Detection& found, double seconds)
    : id_(id), pose_(found.pose), thumbnail_(found.thumbnail), last_seen_(seconds) {}

Pose Track::predicted(double seconds) const {
  const auto elapsed = float(std::min(seconds - last_seen_, kLongestCoastSeconds));
  return {{pose_.centre.x + velocity_.x * elapsed, pose_.centre.y + velocity_.y * elapsed},
          pose_.size,
          pose_.roll};
}

float Track::mismatch(const Detection& found, double seconds) const {
  const auto distance_from = [&](Point point) {
    const float dx = found.pose.centre.x - point.x, dy = found.pose.centre.y - point.y;
    return std::sqrt(dx * dx + dy * dy) / pose_.size;
  };
  // A hidden face may have gone on, or have stopped.
  const float distance =
      std::min(distance_from(predicted(seconds).centre), distance_from(pose_.centre) + 0.3f);
  const float growth = std::max(found.pose.size / pose_.size, pose_.size / found.pose.size) - 1;
  const float reach = 1.2f + 2 * float(std::min(seconds - last_seen_, 1.0));
  if (distance > reach || growth > 0.7f) return std::numeric_limits<float>::infinity();
  const float alike = likeness(thumbnail_, found.thumbnail);
  if ((after_cut_ && alike < kLikenessAcrossCut) || (distance > 0.7f && alike < 0.4f))
    return std::numeric_limits<float>::infinity();
  return distance + 2 * growth + 2 * (1 - alike);
}

void Track::advance(const Detection& found, double seconds, double smoothing, Face& face) {
  const double elapsed = seconds - last_seen_;
  if (elapsed > 1e-4) {
    const float weight = sightings_ < 2 ? 1 : uptake(elapsed, kVelocitySeconds);
    velocity_.x += weight * (float((found.pose.centre.x - pose_.centre.x) / elapsed) - velocity_.x);
    velocity_.y += weight * (float((found.pose.centre.y - pose_.centre.y) / elapsed) - velocity_.y);
  }
  // The picture changes slowly, so that a face that passes in front does not take it over.
  const int share = 32 + int(224 * uptake(elapsed, 0.5));
  for (std::size_t i = 0; i < thumbnail_.size(); ++i)
    thumbnail_[i] = u8((thumbnail_[i] * (256 - share) + found.thumbnail[i] * share + 128) >> 8);

  const float weight = sightings_ == 0 ? 1 : uptake(elapsed, smoothing);
  scores_.count = face.raw_scores.count;
  for (int label = 0; label < scores_.count; ++label)
    scores_.values[label] = (1 - weight) * scores_[label] + weight * face.raw_scores[label];
  face.scores = scores_;
  face.track_id = id_;
  after_cut_ = false;
  pose_ = found.pose;
  last_seen_ = seconds;
  sightings_ = std::min(sightings_ + 1, 2);
}

}  // namespace fercore
