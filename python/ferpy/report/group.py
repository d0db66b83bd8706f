"""The mean and spread of many participants' readings around a marker."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ferpy.report.bins import Bins
from ferpy.report.timeline import Timeline


class Response(NamedTuple):
    """Each track counts once, however many frames it has and however often it saw the marker."""

    marker: str
    duration: float  # the marker's median, in seconds
    times: np.ndarray  # (n,): the bins' middles, from the marker's start
    tracks: np.ndarray  # (n, columns): how many have a reading
    mean: np.ndarray  # (n, columns)
    deviation: np.ndarray  # (n, columns): the tracks' standard deviation; NaN for a single track


class Group:
    """Gathers what timelines hold around their markers, by the markers' names."""

    def __init__(self) -> None:
        self._durations: dict[str, list[float]] = defaultdict(list)
        self._tracks: dict[str, list[Bins]] = defaultdict(list)

    def add(self, timeline: Timeline) -> None:
        for name, start, end in timeline.markers:
            self._durations[name].append(end - start)
        for track in timeline.tracks.values():
            for name, bins in track.around.items():
                # In bins narrower than a frame, participants would drop in and out of the mean.
                self._tracks[name].append(bins.widened(track.frame_seconds))

    def responses(self) -> Iterator[Response]:
        """One for each marker around which any face was seen."""
        for name, durations in self._durations.items():
            if name in self._tracks:
                yield _response(name, float(np.median(durations)), self._tracks[name])


def _response(marker: str, duration: float, tracks: list[Bins]) -> Response:
    width = max(bins.width for bins in tracks)
    each = [bins.widened(width) for bins in tracks]
    index = np.unique(np.concatenate([bins.index for bins in each]))
    means = np.full((len(each), len(index), each[0].count.shape[1]), np.nan)
    for own, bins in zip(means, each, strict=True):
        own[np.searchsorted(index, bins.index)] = bins.mean
    count = np.isfinite(means).sum(axis=0)
    mean = np.nansum(means, axis=0) / np.where(count > 0, count, np.nan)
    variance = np.nansum((means - mean) ** 2, axis=0) / np.where(count > 1, count - 1, np.nan)
    return Response(marker, duration, (index + 0.5) * width, count, mean, np.sqrt(variance))
