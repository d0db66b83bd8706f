"""A video or a live source, analysed frame by frame."""

from __future__ import annotations

import math
import warnings
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

import fercore
from ferpy.events import Event
from ferpy.results import Frame
from ferpy.tracker import Tracker
from ferpy.video.opening import VideoSource, open_source
from ferpy.video.source import Picture, Source

if TYPE_CHECKING:
    import pandas


_ROUNDING = 1e-6  # a frame this near a bound is on it


class Stream(Iterator[Frame]):
    """Yields a Frame for every decoded frame, with or without faces. Made by `Analyzer.stream`.

    A cut-off or damaged source yields what can be read, then sets `damage` and, with `warn`, warns.
    The last frame of a finite source also has the events that close its tracks.
    """

    def __init__(
        self,
        tracker: Tracker,
        source: VideoSource,
        every: float | None = None,
        *,
        start: float = 0,
        end: float | None = None,
        rate: float | None = None,
        threads: int = 1,
        warn: bool = True,
    ) -> None:
        check_timing(every, start, end, rate)
        self.tracker, self.start = tracker, start
        self.source = open_source(source, rate, threads)
        self.name, self.rate, self.is_live = self.source.name, self.source.rate, self.source.is_live
        pictures = _between(self.source.pictures(start), start, math.inf if end is None else end)
        pictures = _middles(pictures, start, every) if every else pictures
        # It holds no reference to the stream, so that dropping the stream closes the source.
        self._frames = _frames(tracker, self.source, pictures, warn)

    @property
    def damage(self) -> str | None:
        return self.source.damage

    def finish(self) -> list[Event]:
        """Stop, and give the closing events that no frame has carried: those of a live source, or
        of a loop that was left early."""
        self.close()
        return self.tracker.finish()

    def events(self) -> Iterator[Event]:
        """Analyse the rest for its events alone, the closing ones included."""
        for frame in self:
            yield from frame.events
        yield from self.finish()

    def to_pandas(self) -> pandas.DataFrame:
        """Analyse the rest, as a row for each face in each frame."""
        layout = self.tracker.layout
        per_frame = (layout.rows(self.name, f.faces, f.index, f.time) for f in self)
        return layout.to_pandas(chain.from_iterable(per_frame))

    def close(self) -> None:
        self._frames.close()
        self.source.close()

    def __next__(self) -> Frame:
        return next(self._frames)

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def check_timing(
    every: float | None = None,
    start: float = 0,
    end: float | None = None,
    rate: float | None = None,
) -> None:
    if every is not None and not 0 < every < math.inf:
        raise ValueError(f"every must be a positive number of seconds, not {every}")
    if not 0 <= start < math.inf:
        raise ValueError(f"start must be 0 or more seconds, not {start}")
    if end is not None and not end > start:
        raise ValueError(f"end must come after start, which is {start:g} s, not at {end}")
    if rate is not None and not 1e-6 <= rate <= 1e6:
        raise ValueError(f"rate must be a positive number of frames a second, not {rate}")


def _frames(
    tracker: Tracker, source: Source, pictures: Iterator[Picture], warn: bool
) -> Generator[Frame]:
    # Waiting to see whether another picture follows would delay a live one.
    marked = ((picture, False) for picture in pictures) if source.is_live else _marked(pictures)
    estimate = 0
    try:
        for picture, is_last in marked:
            pixels, bit_depth, scale = picture.view(tracker.uses_colour, True)
            if pixels.itemsize == 2 and not (bit_depth := bit_depth or tracker.bit_depth):
                bit_depth = estimate = fercore.estimate_bit_depth(pixels, previous=estimate)
            faces = tracker.update(pixels, picture.time, bit_depth=bit_depth)
            events = tracker.events
            if is_last:
                events = [*events, *tracker.finish()]
            faces = faces if scale == 1 else faces.scaled(scale)
            image = partial(_image, picture, bit_depth)
            yield Frame(picture.number, picture.time, faces, image, events)
    finally:
        source.close()
    if warn and source.damage:
        warnings.warn(source.damage, stacklevel=3)


def _image(picture: Picture, bit_depth: int | None) -> np.ndarray:
    return fercore.to_bgr(picture.view(True, False).pixels, "bgr", bit_depth or 0)


def _marked(pictures: Iterator[Picture]) -> Iterator[tuple[Picture, bool]]:
    """Each picture, and whether it is the last."""
    picture = next(pictures, None)
    while picture is not None:
        following = next(pictures, None)
        yield picture, following is None
        picture = following


def _between(pictures: Iterable[Picture], start: float, end: float) -> Iterator[Picture]:
    for picture in pictures:
        if picture.time >= end - _ROUNDING:
            return
        if picture.time >= start - _ROUNDING:
            yield picture


def _middles(pictures: Iterable[Picture], start: float, every: float) -> Iterator[Picture]:
    """The first picture at or after the middle of each stretch; the last, if the clip has none."""
    taken, picture = -1, None
    for picture in pictures:
        stretch = math.floor((picture.time - start) / every - 0.5 + _ROUNDING)
        if stretch != taken and stretch >= 0:
            taken = stretch
            yield picture
    if taken < 0 and picture is not None:
        yield picture
