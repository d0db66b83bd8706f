"""Each track's baseline, from a span of the same video."""

from collections.abc import Iterable

import numpy as np

from ferpy.baseline import Baseline
from ferpy.recordings.blocks import Block
from ferpy.results import Faces

_MOST_FACES = 1024  # of one track; a longer span is sampled evenly


class _Sample:
    def __init__(self) -> None:
        self.parts: list[Faces] = []
        self._seen, self._stride = 0, 1

    def add(self, faces: Faces) -> None:
        self.parts.append(faces[np.arange(-self._seen % self._stride, len(faces), self._stride)])
        self._seen += len(faces)
        while self._seen > _MOST_FACES * self._stride:
            kept = Faces.join(self.parts)
            self.parts, self._stride = [kept[np.arange(0, len(kept), 2)]], 2 * self._stride


class Baselines:
    """Made from the usable faces between `start` and `end`."""

    def __init__(
        self, blocks: Iterable[Block], start: float, end: float, min_quality: float
    ) -> None:
        samples: dict[int, _Sample] = {}
        for block in blocks:
            if block.times[0] >= end:
                break
            resting = block.between(start, end)
            resting = resting.keeping(np.flatnonzero(resting.usable(min_quality)))
            for track, places in resting.tracks():
                samples.setdefault(track, _Sample()).add(resting.faces[places])
        if not samples:
            raise ValueError(f"has no usable face from {start:g} to {end:g} s, for the baseline")
        self._by_track = {
            track: Baseline.of(Faces.join(sample.parts)) for track, sample in samples.items()
        }

    def __contains__(self, track: object) -> bool:
        return track in self._by_track

    def apply(self, block: Block) -> Block:
        """`block` with each face read against its track's baseline, if that has one."""
        parts, order = [], []
        for track, places in block.tracks():
            faces = block.faces[places]
            parts.append(self._by_track[track].apply(faces) if track in self else faces)
            order.append(places)
        if not parts:
            return block
        return block.with_faces(Faces.join(parts)[np.argsort(np.concatenate(order))])
