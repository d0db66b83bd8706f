"""Annotated video, with its source's times and sound."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from fractions import Fraction
from types import TracebackType
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ferpy.files import Kind, Output

if TYPE_CHECKING:
    import av

    from ferpy.results import Frame
    from ferpy.video.source import Source

VIDEO = Kind("annotated video", (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"))

_H264 = "libx264", {"preset": "veryfast", "crf": "21"}
_VP9 = "libvpx-vp9", {"deadline": "realtime", "cpu-used": "7", "crf": "30", "b": "0"}
_TICK = Fraction(1, 90000)
_BT709, _LIMITED_RANGE = 1, 1  # as FFmpeg numbers them


class Clip(Protocol):
    """What the writer needs of a Stream."""

    source: Source
    start: float


class AnnotatedVideo:
    """A context in which to `add` the frames of `stream`, each as `draw` shows it in BGR.

    The video begins at the stream's `start`. It takes its place only if the context ends well.
    """

    def __init__(self, output: Output, stream: Clip, draw: Callable[[Frame], np.ndarray]) -> None:
        self._output, self._source, self._start = output, stream.source, stream.start
        self._draw, self._stack = draw, ExitStack()
        self._video: av.VideoStream | None = None
        self._sound: Iterator[av.AudioFrame] = iter(())
        self._sound_seconds, self._pts = 0.0, -1
        # AVI has a place for every tick, whether or not a frame falls on it.
        self._tick = 1 / self._source.rate if output.suffix == ".avi" else _TICK

    def __enter__(self) -> AnnotatedVideo:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if error is not None:
            self._stack.__exit__(kind, error, trace)
        elif self._video is not None:
            with self._stack:
                self._add_sound(float(self._pts * self._tick + 1 / self._source.rate))
                for stream in self._container.streams:
                    self._container.mux(stream.encode())  # type: ignore[attr-defined]

    def add(self, frame: Frame) -> None:
        import av

        canvas = self._draw(frame)
        height, width = (max(2, side - side % 2) for side in canvas.shape[:2])  # as 4:2:0 needs
        video = self._video = self._video or self._begin(width, height)
        picture = av.VideoFrame.from_ndarray(canvas[:height, :width], format="bgr24")
        picture = picture.reformat(format="yuv420p", dst_colorspace="ITU709", threads=1)
        self._pts = max(self._pts + 1, round((frame.time - self._start) / self._tick))
        picture.pts, picture.time_base = self._pts, self._tick
        self._add_sound(frame.time - self._start)
        self._container.mux(video.encode(picture))

    def _begin(self, width: int, height: int) -> av.VideoStream:
        import av

        from ferpy.video.sound import RATE

        draft = self._stack.enter_context(self._output.writing())
        self._container = self._stack.enter_context(av.open(f"file:{draft}", "w"))
        self._container.metadata["comment"] = VIDEO.stamp
        is_webm = self._output.suffix == ".webm"
        name, options = _VP9 if is_webm else _H264
        video = self._container.add_stream(name, self._source.rate, options)
        assert isinstance(video, av.VideoStream)
        codec = video.codec_context
        codec.width, codec.height, codec.time_base = width, height, self._tick
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = _LIMITED_RANGE
        if self._output.suffix == ".avi":
            codec.max_b_frames = 0  # it cannot say when a frame is shown
        if sound := self._source.sound():
            self._stack.enter_context(closing(sound))
            name = "libopus" if is_webm else "aac"
            audio = self._container.add_stream(name, RATE, layout=sound.layout)
            assert isinstance(audio, av.AudioStream)
            self._audio = audio
            self._sound = sound.pieces(self._start)
        return video

    def _add_sound(self, until: float) -> None:
        while self._sound_seconds < until and (piece := next(self._sound, None)):
            self._sound_seconds += piece.samples / piece.sample_rate
            self._container.mux(self._audio.encode(piece))
