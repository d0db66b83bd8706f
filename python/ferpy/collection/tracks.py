"""A video's rows gathered by track: a summary, and a timeline."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Sequence
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from ferpy.files import replacing
from ferpy.rows import Row, RowFormat

_MOST_PANELS = 12
_MOST_POINTS = 2000


class Tracks:
    """Keeps a few numbers for each track, and each row's scores only for a timeline."""

    def __init__(self, layout: RowFormat, timeline: bool = False) -> None:
        self._labels = layout.labels
        self._index, first = layout.index, layout.index[layout.score_columns[0]]
        self._scores = slice(first, first + len(layout.labels))
        self._columns = layout.columns[self._scores]
        self._totals: dict[int, list[Any]] = {}  # start, end, frames, summed scores
        self._series: dict[int, array[float]] | None = (
            defaultdict(lambda: array("d")) if timeline else None
        )

    def add(self, row: Row) -> None:
        if (track := row[self._index["track_id"]]) is None or row[self._scores][0] is None:
            return
        time, scores = row[self._index["time"]], row[self._scores]
        start, _, frames, sums = self._totals.get(track) or (time, time, 0, (0,) * len(scores))
        self._totals[track] = [start, time, frames + 1, list(map(add, sums, scores))]
        if self._series is not None:
            self._series[track].extend((time, *scores))

    def summary(self, file: str) -> list[dict[str, Any]]:
        """For each track: when it was seen, its leading expression and its mean scores."""
        return [
            {
                "file": file,
                "track_id": track,
                "first_time": start,
                "last_time": end,
                "frames": frames,
                "expression": self._labels[sums.index(max(sums))],
                "confidence": round(max(sums) / frames, 5),
                **{
                    name: round(total / frames, 5)
                    for name, total in zip(self._columns, sums, strict=True)
                },
            }
            for track, (start, end, frames, sums) in sorted(self._totals.items())
        ]

    def plot(self, path: Path, title: str) -> None:
        """A panel of stacked scores over time for each of the longest tracks."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        series = self._series or {}
        shown = sorted(sorted(series, key=lambda track: -len(series[track]))[:_MOST_PANELS])
        if len(shown) < len(series):
            title += f" (the {len(shown)} longest of {len(series)} tracks)"
        with rc_context({"text.parse_math": False}), replacing(path) as draft:
            figure = Figure((10, 1.4 + 1.5 * max(len(shown), 1)), layout="constrained")
            panels = figure.subplots(max(len(shown), 1), sharex=True, squeeze=False)[:, 0]
            for panel, track in zip(panels, shown, strict=False):
                _stack(panel, np.reshape(series[track], (-1, len(self._labels) + 1)), self._labels)
                panel.set(ylabel=f"track {track}", ylim=(0, 1))
            panels[-1].set_xlabel("seconds")
            figure.suptitle(title if shown else f"{title}: no face")
            if shown:
                figure.legend(
                    panels[0].collections,
                    self._labels,
                    loc="outside lower center",
                    ncols=8,
                    frameon=False,
                )
            figure.savefig(draft, dpi=110)


def _stack(panel: Any, points: np.ndarray, labels: Sequence[str]) -> None:
    from ferpy.palette import css_colours

    starts = np.arange(0, len(points), len(points) // _MOST_POINTS + 1)
    points = np.add.reduceat(points, starts) / np.diff(starts, append=len(points))[:, None]
    if len(points) > 2:  # leave a gap where the face was not seen
        steps = np.diff(points[:, 0])
        points = np.insert(points, np.flatnonzero(steps > 4 * np.median(steps)) + 1, np.nan, axis=0)
    panel.stackplot(*points.T, colors=[css_colours(labels)[label] for label in labels])
