"""Video files as upright, timed pictures."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import av
import numpy as np

if TYPE_CHECKING:
    from av.container import InputContainer

# Formats whose first plane is luma alone; the group marks those with 16-bit samples.
_LUMA_FIRST = re.compile(r"(?:yuv[aj]?4\d\dp|gray|nv12|nv21)((?:10|12|14|16)le)?")
_MISSING_SECONDS = 0.25  # a file that ends this much before its stated length is cut off


class VideoPicture:
    def __init__(self, index: int, time: float, frame: av.VideoFrame) -> None:
        self.index, self.time, self._frame = index, time, frame

    def luma(self) -> np.ndarray:
        """The decoder's own luma plane, where it has one."""
        match = _LUMA_FIRST.fullmatch(self._frame.format.name)
        plane = self._frame.planes[0]
        if not match or plane.line_size < 0:
            return self.bgr()
        dtype = np.dtype("<u2" if match[1] else "u1")
        strides = (plane.line_size, dtype.itemsize)
        return self._upright(np.ndarray((plane.height, plane.width), dtype, plane, 0, strides))  # type: ignore[arg-type]

    def bgr(self) -> np.ndarray:
        return self._upright(self._frame.to_ndarray(format="bgr24"))

    def _upright(self, pixels: np.ndarray) -> np.ndarray:
        turns = round(self._frame.rotation / 90) % 4  # anticlockwise; PyAV never applies it
        if turns == 0:
            return pixels
        import cv2

        codes = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
        return cv2.rotate(pixels, codes[turns])


class VideoFile:
    """Iterates over every frame that can be decoded. Afterwards, `damage` says what could not."""

    def __init__(self, path: str | os.PathLike[str], threads: int = 1) -> None:
        self.name = os.fsdecode(path)
        self.damage: str | None = None
        os.stat(path)  # a missing file is the usual OSError
        try:
            # The prefix and the list keep a name or a playlist from reaching the network.
            self._container: InputContainer = av.open(
                f"file:{self.name}", container_options={"protocol_whitelist": "file"}
            )
        except av.FFmpegError as error:
            raise ValueError(f"{self.name}: cannot read the video: {error.strerror}") from None
        stream = self._container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            self.close()
            raise ValueError(f"{self.name}: has no video that can be decoded")
        self._stream = stream
        stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", threads
        rate = stream.guessed_rate or stream.average_rate or 25
        self.rate = Fraction(rate.numerator, rate.denominator)

    def close(self) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[VideoPicture]:
        start, time, period = None, 0.0, float(1 / self.rate)
        for index, frame in enumerate(self._decode()):
            if frame.is_corrupt:
                self._note(f"damaged near {time:.2f} s")
            if frame.time is None:
                time += period if index else 0
            else:
                start = frame.time - time if start is None else start
                time = frame.time - start
            yield VideoPicture(index, time, frame)

    def _decode(self) -> Iterator[av.VideoFrame]:
        decoder, decoded = self._stream.codec_context, 0
        for packet in self._packets():
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                self._note(f"damaged after frame {decoded}")
                continue
            decoded += len(frames)
            yield from frames
        if decoded == 0:
            raise ValueError(f"{self.name}: no frame of the video can be decoded")

    def _packets(self) -> Iterator[av.Packet[Any]]:
        """The video's packets, then what flushes the decoder."""
        ends: dict[av.stream.Stream, int] = {}
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.stream is not None:
                    end = packet.pts + (packet.duration or 0)
                    ends[packet.stream] = max(end, ends.get(packet.stream, end))
                if packet.stream is self._stream and packet.size:
                    if packet.is_corrupt:
                        self._note("cut off or damaged")
                    yield packet
        except av.FFmpegError as error:
            self._note(f"cut off or damaged ({error.strerror})")
        flush: av.Packet[Any] = av.Packet()
        flush.time_base = self._stream.time_base or 1 / self.rate
        yield flush
        reached = max((float(end * (s.time_base or 0)) for s, end in ends.items()), default=None)
        stated = (self._container.duration or 0) / av.time_base
        if reached is not None and stated - reached > max(_MISSING_SECONDS, 1.5 / self.rate):
            self.damage = f"{self.name}: cut off at {reached:.2f} s of {stated:.2f} s"

    def _note(self, fault: str) -> None:
        self.damage = self.damage or f"{self.name}: {fault}"
