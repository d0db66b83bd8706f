"""A row for each spell of an expression."""

from collections.abc import Iterable, Sequence

import numpy as np

from ferpy.events import Event, ExpressionEvents
from ferpy.recordings.blocks import Block
from ferpy.recordings.smoothing import Smoother, median_of_five
from ferpy.rows import Row

EPISODE_COLUMNS: dict[str, type] = {
    "file": str,
    "track_id": int,
    "expression": str,
    **dict.fromkeys(("onset", "peak", "offset", "duration", "confidence"), float),
}
_FLICKER_REACH = 0.083  # seconds: two frames at 25 a second
_FORGET_AFTER = 2.0  # seconds unseen, beyond twice the least duration, by when a spell has ended


class Episodes:
    """Gives the core's event logic each track's scores, and returns the spells that have ended.

    A mean would move the edge between a strong and a faint expression, so it takes a median.
    """

    def __init__(
        self, file: str, labels: Sequence[str], min_duration: float, min_quality: float
    ) -> None:
        self._file, self._labels = file, tuple(labels)
        self._min_duration, self._min_quality = min_duration, min_quality
        reach = min(_FLICKER_REACH, min_duration / 3)
        self._steadier = Smoother(median_of_five, reach, min_quality)
        self._open: dict[int, ExpressionEvents] = {}
        self._last_seen: dict[int, float] = {}

    def add(self, block: Block) -> list[Row]:
        return self._rows(self._events(self._steadier.add(block)))

    def finish(self) -> list[Row]:
        events = self._events(self._steadier.finish())
        return self._rows(events + [end for logic in self._open.values() for end in logic.finish()])

    def _events(self, block: Block | None) -> list[Event]:
        if not block:
            return []
        usable = block.keeping(np.flatnonzero(block.usable(self._min_quality)))
        places_by_track = dict(usable.tracks())
        for track in places_by_track.keys() - self._open.keys():
            self._open[track] = ExpressionEvents(self._labels, self._min_duration, track)
        events: list[Event] = []
        for track, logic in list(self._open.items()):
            scores = np.full((len(block), len(self._labels)), np.nan, np.float32)
            if (places := places_by_track.get(track)) is not None:
                frames = usable.frame_of_face[places]
                scores[frames] = usable.faces.scores[places]
                self._last_seen[track] = block.times[frames[-1]]
            events += logic.update(np.ascontiguousarray(block.times), scores)
            if block.times[-1] - self._last_seen[track] > _FORGET_AFTER + 2 * self._min_duration:
                events += self._open.pop(track).finish()
                del self._last_seen[track]
        return events

    def _rows(self, events: Iterable[Event]) -> list[Row]:
        ended = (event for event in events if event.kind == "ended")
        return [self._row(end) for end in sorted(ended, key=lambda end: (end.time, end.track_id))]

    def _row(self, end: Event) -> Row:
        assert end.peak is not None and end.confidence is not None
        times = (round(time, 6) for time in (end.onset, end.peak, end.time, end.time - end.onset))
        return self._file, end.track_id, end.expression, *times, round(end.confidence, 5)
