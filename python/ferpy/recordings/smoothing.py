"""Smoothing that looks as far ahead as back, and so delays nothing."""

from collections.abc import Callable

import numpy as np

from ferpy.recordings.blocks import Block

# From a track's (n,) times and (n, labels) scores, and a reach in seconds, to (n, labels).
Average = Callable[[np.ndarray, np.ndarray, float], np.ndarray]

MOST_SMOOTHING = 60.0  # seconds; twice as many wait in memory
_LEAST_SMOOTHING = 1e-3  # seconds; less reaches no other frame


class Smoother:
    """Replaces each face's scores by an `average` of its track's raw scores within `reach` seconds.

    A face that is not usable keeps its own, and lends none."""

    def __init__(self, average: Average, reach: float, min_quality: float) -> None:
        self._average = average
        self._reach, self._min_quality = max(reach, _LEAST_SMOOTHING), min_quality
        self._held: Block | None = None
        self._given = 0  # how many of the held frames are only the others' past

    def add(self, block: Block) -> Block:
        """The frames whose future is now known, which may be none."""
        held = block if self._held is None else Block.join([self._held, block])
        ready = int(np.searchsorted(held.times, held.times[-1] - self._reach, "right"))
        smooth = self._smoothed(held).part(self._given, ready)
        needed = int(np.searchsorted(held.times, held.times[ready] - self._reach))
        self._held, self._given = held.part(needed, len(held)), ready - needed
        return smooth

    def finish(self) -> Block | None:
        held, self._held = self._held, None
        return None if held is None else self._smoothed(held).part(self._given, len(held))

    def _smoothed(self, block: Block) -> Block:
        scores = block.faces.raw_scores.copy()
        times = block.times[block.frame_of_face] - block.times[0]
        usable = block.usable(self._min_quality)
        for _, places in block.tracks():
            places = places[usable[places]]
            scores[places] = self._average(times[places], scores[places], self._reach)
        return block.with_faces(block.faces.with_scores(scores))


def triangular_mean(times: np.ndarray, values: np.ndarray, reach: float) -> np.ndarray:
    """With weights that fall evenly to 0 at `reach`."""
    # The weights are linear in time, so two running sums give every window's total.
    terms = np.zeros((len(times) + 1, values.shape[1] + 1))
    terms[1:, :-1], terms[1:, -1] = values, 1
    now = times[:, None]
    sums = terms.cumsum(0)
    terms[1:] *= now
    moments = terms.cumsum(0)
    first, stop = np.searchsorted(times, times - reach), np.searchsorted(times, times + reach)
    past = (reach - now) * (sums[1:] - sums[first]) + (moments[1:] - moments[first])
    future = (reach + now) * (sums[stop] - sums[1:]) - (moments[stop] - moments[1:])
    totals = past + future
    return np.clip(totals[:, :-1] / totals[:, -1:], 0, 1)


def median_of_five(times: np.ndarray, values: np.ndarray, reach: float) -> np.ndarray:
    """Removes a flicker of two frames, and leaves a step or a slope exactly where it was."""
    own = np.arange(len(times))
    neighbours = np.clip(own + np.arange(-2, 3)[:, None], 0, len(times) - 1)
    neighbours = np.where(abs(times[neighbours] - times) < reach, neighbours, own)
    return np.sort(values[neighbours], axis=0)[2]
