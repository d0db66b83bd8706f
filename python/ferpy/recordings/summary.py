"""A row for each track, and one for each track and marker."""

import math
from collections.abc import Container, Sequence

import numpy as np

from ferpy.recordings.blocks import Block
from ferpy.recordings.markers import Marker
from ferpy.rows import Row, RowFormat

_MARKER_COLUMNS: dict[str, type] = {"marker": str, "start": float, "end": float}
_COUNTS: dict[str, type] = {
    "usable_frames": int,
    "poor_frames": int,
    "missed_frames": int,
    "usable_share": float,
    "usable_seconds": float,
}
_DIGITS = 5


def summary_columns(layout: RowFormat, by_marker: bool, baselines: bool) -> dict[str, type]:
    leading: dict[str, type] = {"file": str, "track_id": int}
    leading |= _MARKER_COLUMNS if by_marker else {}
    leading |= {"first_time": float, "last_time": float, "frames": int}
    leading |= {"expression": str, "confidence": float}
    trailing = dict.fromkeys((f"share_{label}" for label in layout.labels), float) | _COUNTS
    trailing |= dict.fromkeys(("valence", "yaw", "pitch", "roll", *layout.unit_columns), float)
    trailing |= {"quality": float} | ({"has_baseline": bool} if baselines else {})
    for column in layout.score_columns:
        while column in leading or column in trailing or column in _MARKER_COLUMNS:
            column = f"score_{column}"  # a user's label may be "start"
        leading[column] = float
    return leading | trailing


class _Totals:
    """Of one track in one span of time."""

    def __init__(self, labels: int, readings: int) -> None:
        self.seen = self.usable = 0
        self.first: np.void | None = None
        self.last: np.void | None = None
        self.seconds = np.zeros(labels)  # for which each label led
        self.sums, self.counts = np.zeros(readings), np.zeros(readings)

    def add(self, frames: np.ndarray, usable: np.ndarray, readings: np.ndarray) -> None:
        if self.first is None:
            self.first = frames[0].copy()
        self.last = frames[-1].copy()
        self.seen += len(frames)
        self.usable += int(usable.sum())
        labels = len(self.seconds)
        leading = readings[usable, :labels].argmax(1)
        self.seconds += np.bincount(leading, frames["duration"][usable], labels)
        self.sums += np.nansum(readings, 0, np.float64)
        self.counts += (~np.isnan(readings)).sum(0)


class Summary:
    """Only usable faces count, apart from the numbers of frames and the mean quality.

    With `participant`, that track is expected in every frame, and has its rows even if never seen.
    """

    def __init__(
        self,
        layout: RowFormat,
        min_quality: float,
        markers: Sequence[Marker] = (),
        participant: int | None = None,
    ) -> None:
        self._labels, self._min_quality = layout.labels, min_quality
        self._readings = len(layout.labels) + len(layout.unit_columns) + 5
        self._markers, self._participant = markers, participant
        self._spans = np.reshape([(marker.start, marker.end) for marker in markers], (-1, 2))
        self._frames = 0
        self._marker_frames = [0] * len(markers)
        self._totals: dict[int, _Totals] = {}
        self._marker_totals: list[dict[int, _Totals]] = [{} for _ in markers]

    def add(self, block: Block) -> None:
        self._frames += len(block)
        self._add(self._totals, block)
        starts, ends = self._spans.T
        for at in np.flatnonzero((starts <= block.times[-1]) & (ends > block.times[0])).tolist():
            during = block.between(*self._spans[at])
            self._marker_frames[at] += len(during)
            self._add(self._marker_totals[at], during)

    def _add(self, totals: dict[int, _Totals], block: Block) -> None:
        faces, usable = block.faces, block.usable(self._min_quality)
        readings = np.column_stack(
            [faces.scores, faces.valences, faces.poses, faces.action_units, faces.qualities]
        )
        readings[~usable, :-1] = np.nan
        for track, places in block.tracks():
            if track not in totals:
                totals[track] = self._nothing()
            frames = block.frames[block.frame_of_face[places]]
            totals[track].add(frames, usable[places], readings[places])

    def _nothing(self) -> _Totals:
        return _Totals(len(self._labels), self._readings)

    def rows(self, file: str, baselines: Container[object] | None = None) -> list[Row]:
        """A track's frames are those from its first to its last; a participant's, all."""
        if self._participant is not None:
            totals = self._totals.get(self._participant) or self._nothing()
            cells = self._cells(totals, self._frames, self._participant, baselines)
            return [(file, self._participant, *cells)]
        return [
            (file, track, *self._cells(totals, _frames_spanned(totals), track, baselines))
            for track, totals in sorted(self._totals.items())
        ]

    def marker_rows(self, file: str, baselines: Container[object] | None = None) -> list[Row]:
        """A marker during which nobody was seen still has a row."""
        nobody: Sequence[tuple[int | None, _Totals]] = [(self._participant, self._nothing())]
        return [
            (file, track, *marker, *self._cells(totals, frames, track, baselines))
            for marker, frames, tracks in zip(
                self._markers, self._marker_frames, self._marker_totals, strict=True
            )
            for track, totals in sorted(tracks.items()) or nobody
        ]

    def _cells(
        self, totals: _Totals, frames: int, track: int | None, baselines: Container[object] | None
    ) -> Row:
        labels, seconds = len(self._labels), totals.seconds.sum()
        with np.errstate(invalid="ignore"):
            means, shares = totals.sums / totals.counts, totals.seconds / seconds
        best = int(means[:labels].argmax())
        return (
            *(None if end is None else round(float(end["time"]), 6) for end in _ends(totals)),
            totals.seen,
            self._labels[best] if totals.usable else None,
            *_rounded([means[best], *means[:labels], *shares]),
            totals.usable,
            totals.seen - totals.usable,
            frames - totals.seen,
            *_rounded([totals.usable / frames if frames else math.nan, seconds, *means[labels:]]),
            *(() if baselines is None else (track in baselines,)),
        )


def _ends(totals: _Totals) -> tuple[np.void | None, np.void | None]:
    return totals.first, totals.last


def _frames_spanned(totals: _Totals) -> int:
    assert totals.first is not None and totals.last is not None
    return int(totals.last["step"] - totals.first["step"]) + 1


def _rounded(values: Sequence[float]) -> list[float | None]:
    return [None if math.isnan(value) else round(float(value), _DIGITS) for value in values]
