"""Which faces of a video are its one participant's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ferpy.recordings.blocks import Block

PARTICIPANT = 1  # the track id that they get
_MOST_CANDIDATES = 16  # for their main track

# How like the main track another must be, to be the same person under a new id.
_MOST_SIZE_RATIO = 1.5
_MOST_DISTANCE = 1.5  # between their usual places, in face sizes
_MOST_EXTRA_MOTION = 0.5  # in face sizes; someone who walks by moves more
_MOST_SHARED = 0.1  # of its frames, in which the participant is already seen
# The tracker took it for another face, which is believed of one that stays less than both of these.
_LEAST_STAY = 10.0  # seconds
_LEAST_STAY_SHARE = 0.25  # of the main track's time


class _Track:
    def __init__(self) -> None:
        self.runs: list[list[int]] = []  # steps in which it was seen, as first and stop
        self.frames, self.seconds = 0, 0.0
        self.prominence = 0.0  # the sum of its sizes
        self._sums, self._squares = np.zeros(2), np.zeros(2)

    def add(self, frames: np.ndarray, boxes: np.ndarray) -> None:
        steps = frames["step"]
        self.seconds += frames["duration"].sum()
        for run in np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1):
            if self.runs and self.runs[-1][1] == run[0]:
                self.runs[-1][1] = int(run[-1]) + 1
            else:
                self.runs.append([int(run[0]), int(run[-1]) + 1])
        corners = boxes.astype(np.float64)
        centres = (corners[:, :2] + corners[:, 2:]) / 2
        self.frames += len(steps)
        self.prominence += np.sqrt((corners[:, 2:] - corners[:, :2]).prod(1)).sum()
        self._sums += centres.sum(0)
        self._squares += (centres**2).sum(0)

    @property
    def size(self) -> float:
        return self.prominence / self.frames

    @property
    def place(self) -> np.ndarray:
        return self._sums / self.frames

    @property
    def motion(self) -> float:
        return float(np.sqrt(max(0, (self._squares / self.frames - self.place**2).sum())))

    def sits_like(self, main: _Track) -> bool:
        distance = float(np.linalg.norm(self.place - main.place))
        return (
            1 / _MOST_SIZE_RATIO <= self.size / main.size <= _MOST_SIZE_RATIO
            and distance <= _MOST_DISTANCE * main.size + main.motion
            and self.motion <= _MOST_EXTRA_MOTION * main.size + main.motion
            and self.seconds >= min(_LEAST_STAY, _LEAST_STAY_SHARE * main.seconds)
        )


def _person(ranked: Sequence[tuple[int, _Track]]) -> list[int]:
    """The first track, and those that take its place while it is unseen."""
    taken = np.zeros(max(track.runs[-1][1] for _, track in ranked), bool)
    ids, main = [], ranked[0][1]
    for id_, track in ranked:
        shared = sum(int(taken[first:stop].sum()) for first, stop in track.runs)
        if shared <= _MOST_SHARED * track.frames and track.sits_like(main):
            ids.append(id_)
            for first, stop in track.runs:
                taken[first:stop] = True
    return ids


class Participant:
    """The person who is largest for longest."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        tracks: dict[int, _Track] = defaultdict(_Track)
        for block in blocks:
            frames = block.frames[block.frame_of_face]
            for track, places in block.tracks():
                tracks[track].add(frames[places], block.faces.boxes[places])
        ranked = sorted(tracks.items(), key=lambda item: -item[1].prominence)
        people = (_person(ranked[first:]) for first in range(min(len(ranked), _MOST_CANDIDATES)))
        ids = max(people, key=lambda ids: sum(tracks[id_].prominence for id_ in ids), default=[])
        self._ranks = {id_: rank for rank, id_ in enumerate(ids)}

    def alone(self, block: Block) -> Block:
        """`block` with the participant's faces only, under one id."""
        chosen = np.full(len(block), -1)
        theirs = [
            (self._ranks[id_], places) for id_, places in block.tracks() if id_ in self._ranks
        ]
        for _, places in sorted(theirs, key=lambda item: -item[0]):
            chosen[block.frame_of_face[places]] = places
        alone = block.keeping(chosen[chosen >= 0])
        alone.faces.track_ids[:] = PARTICIPANT
        return alone
