"""Runs of frames as arrays, so that little Python runs for each frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ferpy.results import Faces, Frame

FRAME = np.dtype(
    [
        ("step", "i8"),  # counts the analysed frames, one by one
        ("index", "i8"),  # among all the source's frames
        ("time", "f8"),
        ("duration", "f8"),  # the seconds that the frame stands for
        ("count", "i8"),  # of its faces
        ("left_out", "i8"),
    ]
)
_MOST_FACES = 512  # in a block, which bounds its size in a crowd


@dataclass(frozen=True)
class Block:
    """Frames that follow each other, and all their faces in the same order."""

    frames: np.ndarray  # of FRAME
    faces: Faces

    @staticmethod
    def join(blocks: Sequence[Block]) -> Block:
        frames = np.concatenate([block.frames for block in blocks])
        return Block(frames, Faces.join([block.faces for block in blocks]))

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def times(self) -> np.ndarray:
        return self.frames["time"]

    @cached_property
    def frame_of_face(self) -> np.ndarray:
        """For each face, its frame's place in the block."""
        return np.repeat(np.arange(len(self)), self.frames["count"])

    def part(self, first: int, stop: int) -> Block:
        begin, end = np.searchsorted(self.frame_of_face, [first, stop]).tolist()
        return Block(self.frames[first:stop], self.faces[begin:end])

    def between(self, start: float, end: float) -> Block:
        """The frames from `start` until before `end`."""
        return self.part(*np.searchsorted(self.times, [start, end]).tolist())

    def keeping(self, chosen: np.ndarray) -> Block:
        """A copy with only the faces at the ascending places `chosen`."""
        frames = self.frames.copy()
        frames["count"] = np.bincount(self.frame_of_face[chosen], minlength=len(self))
        return Block(frames, self.faces[chosen])

    def with_faces(self, faces: Faces) -> Block:
        return replace(self, faces=faces)

    def usable(self, min_quality: float) -> np.ndarray:
        """Which faces can be read, and well enough. An unknown quality is no obstacle."""
        return self.faces.readable & ~(self.faces.qualities < min_quality)

    def tracks(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each track's id, and the places of its faces."""
        if not len(self.faces):
            return iter(())
        order = np.argsort(self.faces.track_ids, kind="stable")
        ids, starts = np.unique(self.faces.track_ids[order], return_index=True)
        return zip(ids.tolist(), np.split(order, starts[1:]), strict=True)

    def faces_by_frame(self) -> Iterator[Faces]:
        edges = [0, *np.cumsum(self.frames["count"]).tolist()]
        return (self.faces[begin:end] for begin, end in pairwise(edges))


class Gatherer:
    """Collects frames into blocks of `size`.

    A frame lasts until the next, so a block is whole only once a further frame has come. With
    `at_once` it does not wait: each frame lasts as long as the one before, and at most `longest`.
    A lone frame lasts `period`.
    """

    def __init__(self, size: int, period: float, longest: float, at_once: bool) -> None:
        self._size, self._longest, self._at_once = size, longest, at_once
        self._frames: list[tuple[int, int, float, float, int, int]] = []
        self._faces: list[Faces] = []
        self._step = self._face_count = 0
        self._time: float | None = None
        self._interval = period

    def add(self, frame: Frame) -> Block | None:
        if self._time is not None:
            self._interval = frame.time - self._time
        self._time = frame.time
        is_full = len(self._frames) >= self._size or self._face_count >= _MOST_FACES
        block = self.finish() if is_full else None
        faces = frame.faces
        self._frames.append((self._step, frame.index, frame.time, 0, len(faces), faces.left_out))
        self._faces.append(faces)
        self._step += 1
        self._face_count += len(faces)
        if self._at_once:
            self._interval = min(self._interval, self._longest)
            return self.finish()
        return block

    def finish(self) -> Block | None:
        """The frames that are waiting."""
        if not self._frames:
            return None
        frames = np.array(self._frames, FRAME)
        frames["duration"][:-1], frames["duration"][-1] = np.diff(frames["time"]), self._interval
        block = Block(frames, Faces.join(self._faces))
        self._frames, self._faces, self._face_count = [], [], 0
        return block
