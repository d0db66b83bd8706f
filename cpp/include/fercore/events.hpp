// What happened, as opposed to what each frame shows. Plain values, which never allocate.
#pragma once

#include <optional>

#include "fercore/schema.hpp"

namespace fercore {

enum class EventKind { appeared, left, started, ended };

// fercore_event, in fercore.h, has the same layout.
struct Event {
  EventKind kind;
  int expression;  // a label's index; -1 when a face appeared or left
  std::int64_t track_id;

  // When it happened, which is earlier than the frame that confirms it: the first frame with the
  // face, the last with it, the first with the expression, or the first without it.
  double time;

  // When the expression started, and when so far it was strongest, with its score then. For a face
  // that appeared or left, `onset` is when it appeared, and the others are NaN.
  double onset, peak, confidence;
};

// Turns one face's scores into started and ended events. Neutral is the absence of an expression.
//
// An expression starts when it leads the others, and goes on while its score is at least half the
// leader's. Neither a start nor an end counts until it has lasted `min_duration` seconds.
class FERCORE_API ExpressionEvents {
 public:
  struct Changes {
    std::optional<Event> ended, started;
  };

  // Throws std::invalid_argument unless min_duration is 0 or more.
  ExpressionEvents(const LabelRoles& roles, double min_duration, std::int64_t track_id);

  // NaN scores, or none, stand for a face that is unseen or unreadable. Throws
  // std::invalid_argument for a time that is not finite, or is earlier than the last.
  Changes update(double seconds, const Scores& scores);

  // Ends the expression under way, if any, at the last time given.
  std::optional<Event> finish();

 private:
  struct Spell {
    int label;
    double onset, peak, confidence;
    std::optional<double> faded;  // since when it has not been shown
  };

  Event event(EventKind kind, const Spell& spell, double time) const;
  std::optional<Event> end_current();

  int neutral_;
  double min_duration_, latest_ = std::numeric_limits<double>::lowest();
  std::int64_t track_id_;
  std::optional<Spell> current_, candidate_;
};

}  // namespace fercore
