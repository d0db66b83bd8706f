#include "fercore/events.hpp"

#include <cmath>
#include <utility>

#include "support.hpp"
#include "tracking/timing.hpp"

namespace fercore {
namespace {

constexpr float kLeastToStart = 0.35f;  // a score; under it even the leader is a guess
constexpr float kShareToGoOn = 0.5f;    // of the leader's score

}  // namespace

ExpressionEvents::ExpressionEvents(const LabelRoles& roles, double min_duration,
                                   std::int64_t track_id)
    : neutral_(roles.neutral), min_duration_(min_duration), track_id_(track_id) {
  check_min_duration(min_duration);
}

Event ExpressionEvents::event(EventKind kind, const Spell& spell, double time) const {
  return {kind, spell.label, track_id_, time, spell.onset, spell.peak, spell.confidence};
}

ExpressionEvents::Changes ExpressionEvents::update(double seconds, const Scores& scores) {
  require(std::isfinite(seconds) && seconds >= latest_, "times must be finite, and must not fall");
  latest_ = seconds;
  const int best = scores.best();
  const bool readable = scores.count > 0 && scores[best] > 0;
  const int leader = readable && scores[best] >= kLeastToStart && best != neutral_ ? best : -1;
  const auto goes_on = [&](Spell& spell) {
    if (!readable || !(scores[spell.label] >= kShareToGoOn * scores[best])) return false;
    if (scores[spell.label] > spell.confidence)
      spell.confidence = scores[spell.label], spell.peak = seconds;
    return true;
  };

  Changes changes;
  if (current_ && goes_on(*current_)) {
    current_->faded.reset();
  } else if (current_) {
    if (!current_->faded) current_->faded = seconds;
    if (lasted(*current_->faded, seconds, min_duration_)) changes.ended = end_current();
  }

  // The next expression cannot have started while the present one was still shown.
  if (candidate_ && ((current_ && !current_->faded) || !goes_on(*candidate_))) candidate_.reset();
  if (leader >= 0 && (!current_ || current_->faded) && !candidate_)
    candidate_ = {leader, seconds, seconds, scores[leader], {}};
  if (candidate_ && !current_ && lasted(candidate_->onset, seconds, min_duration_)) {
    if (leader == candidate_->label) {
      current_ = std::exchange(candidate_, std::nullopt);
      changes.started = event(EventKind::started, *current_, current_->onset);
    } else if (leader >= 0) {  // it has had its chance
      candidate_ = {leader, seconds, seconds, scores[leader], {}};
    }
  }
  return changes;
}

std::optional<Event> ExpressionEvents::finish() {
  candidate_.reset();
  return end_current();
}

std::optional<Event> ExpressionEvents::end_current() {
  if (!current_) return std::nullopt;
  const Spell spell = *std::exchange(current_, std::nullopt);
  return event(EventKind::ended, spell, spell.faded.value_or(latest_));
}

}  // namespace fercore
