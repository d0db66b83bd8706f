"""A video or camera, analysed frame by frame."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Generator, Iterable, Iterator
from numbers import Integral
from typing import TYPE_CHECKING, TypeVar

from ferpy.results import Frame
from ferpy.tracker import Tracker

if TYPE_CHECKING:
    import pandas

    from ferpy.camera import Camera, CameraPicture
    from ferpy.video import VideoFile, VideoPicture

Picture = TypeVar("Picture", bound="VideoPicture | CameraPicture")


class Stream(Iterator[Frame]):
    """Yields a Frame for every decoded frame, with or without faces. Made by `Analyzer.stream`.

    A cut-off or damaged file yields what can be read, then warns and sets `damage`.
    """

    def __init__(
        self,
        tracker: Tracker,
        source: str | os.PathLike[str] | int,
        every: float | None = None,
        *,
        threads: int = 1,
        warn: bool = True,
    ) -> None:
        check_every(every)
        opened = _open(source, threads)
        self._source, self.name, self.rate = opened, opened.name, opened.rate
        self._layout = tracker.layout

        def frames() -> Generator[Frame, None, None]:
            pictures: Iterable[VideoPicture | CameraPicture] = opened
            try:
                for picture in _middles(pictures, every) if every else pictures:
                    pixels = picture.bgr() if tracker.uses_colour else picture.luma()
                    faces = tracker.update(pixels, picture.time)
                    yield Frame(picture.index, picture.time, faces, picture.bgr, tracker.events)
            finally:
                opened.close()
            if warn and opened.damage:
                warnings.warn(opened.damage, stacklevel=3)

        self._frames = frames()

    @property
    def damage(self) -> str | None:
        return self._source.damage

    def to_pandas(self) -> pandas.DataFrame:
        """Analyse the rest, as a row for each face in each frame."""
        per_frame = (self._layout.rows(self.name, f.faces, f.index, f.time) for f in self)
        return self._layout.to_pandas(row for rows in per_frame for row in rows)

    def close(self) -> None:
        self._frames.close()
        self._source.close()

    def __next__(self) -> Frame:
        return next(self._frames)

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def check_every(every: float | None) -> None:
    if every is not None and not 0 < every < math.inf:
        raise ValueError(f"every must be a positive number of seconds, not {every}")


def _open(source: str | os.PathLike[str] | int, threads: int) -> VideoFile | Camera:
    if isinstance(source, int | Integral):
        from ferpy.camera import Camera

        return Camera(int(source))
    from ferpy.video import VideoFile

    return VideoFile(source, threads)


def _middles(pictures: Iterable[Picture], every: float) -> Iterator[Picture]:
    """The first picture at or after the middle of each stretch; the last, if the clip has none."""
    taken, picture = -1, None
    for picture in pictures:
        stretch = math.floor(picture.time / every - 0.5 + 1e-6)
        if stretch != taken and stretch >= 0:
            taken = stretch
            yield picture
    if taken < 0 and picture is not None:
        yield picture
