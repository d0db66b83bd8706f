"""What happened in a video, as opposed to what each frame shows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import fercore

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Event(NamedTuple):
    """A face appeared or left, or an expression other than neutral started or ended.

    Times are in seconds, and say when it happened rather than when it was confirmed.
    """

    kind: Literal["appeared", "left", "started", "ended"]
    track_id: int
    time: float
    expression: str | None  # None when a face appeared or left, as are `peak` and `confidence`
    onset: float  # when the expression started, or the face appeared
    peak: float | None  # when the expression was strongest so far
    confidence: float | None  # its score then

    def to_dict(self) -> dict[str, Any]:
        """Ready for `json.dumps`."""
        return self._asdict()


def events_of(found: Iterable[tuple[Any, ...]]) -> list[Event]:
    return [Event(*fields) for fields in found]


class ExpressionEvents:
    """A tracker's rule for started and ended events, for scores that you already have."""

    def __init__(
        self, labels: Sequence[str], min_duration: float = 0.25, track_id: int = 1
    ) -> None:
        self._core = fercore.ExpressionEvents(labels, min_duration, track_id)

    def update(self, times: ArrayLike, scores: ArrayLike) -> list[Event]:
        """Takes the next (n,) times and (n, labels) scores. A row of NaN is an unread face."""
        return events_of(self._core.update(times, scores))

    def finish(self) -> list[Event]:
        """Ends the expression under way, if any, at the last time given."""
        return events_of(self._core.finish())
