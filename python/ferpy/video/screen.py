"""Decoded frames as a player shows them: square pixels, upright, and in the first one's size."""

import math
import re
import threading
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import av
import numpy as np
from av.filter import Graph
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from ferpy.samples import check_size
from ferpy.video.source import View

# Formats whose first plane is luma alone; the group is the depth of those with 16-bit samples.
_LUMA_FIRST = re.compile(r"(?:yuv[aj]?4\d\dp|gray|nv12|nv21)(?:(9|10|12|14|16)le)?")
# Machine vision cameras put 10 or 12 bits into these, and say 16.
_UNKNOWN_DEPTH = re.compile(r"(gray16|rgb48|bgr48|rgba64|bgra64|gbra?p16)[bl]e")
_HDR_TRANSFERS = (16, 18)
_SAME_SHAPE = 0.02  # encoders round sizes, so 426x240 is 640x360 made smaller


class Turn(NamedTuple):
    """One of the eight ways to show a picture; the steps come in this order."""

    transposed: bool = False
    mirrored: bool = False
    flipped: bool = False

    @staticmethod
    def of(frame: av.VideoFrame) -> Turn:
        """The nearest to the frame's display matrix."""
        try:
            # frame.side_data would tie the frame into a cycle, which only a collection frees.
            matrix = SideDataContainer(frame)["DISPLAYMATRIX"]  # type: ignore[call-arg]
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].astype(float).tolist()
        except KeyError:
            return Turn()
        except ValueError:  # beside side data that it does not know, PyAV gives only the angle
            a, c = math.cos(math.radians(frame.rotation)), math.sin(math.radians(frame.rotation))
            b, d = -c, a
        if abs(b * c) > abs(a * d):
            return Turn(True, c < 0, b < 0)
        return Turn(False, a < 0, d < 0) if a * d else Turn()


class Screen:
    """Keeps the size of the first picture, so that coordinates mean the same throughout."""

    def __init__(self) -> None:
        self._size: tuple[int, int] | None = None
        self._shape: tuple[int, int, float, Turn] | None = None

    def placement(self, width: int, height: int, aspect: float, turn: Turn) -> Placement:
        """For stored pictures of this size, whose pixels are `aspect` times as wide as high."""
        if self._shape != (width, height, aspect, turn):
            self._shape = width, height, aspect, turn
            shown = max(1, round(width * aspect)), height
            check_size(*shown)
            shown = shown[::-1] if turn.transposed else shown
            self._size = self._size or shown
            self._placement = Placement(shown, turn, self._size)
        return self._placement


class Placement:
    """Puts pictures of one shape on the screen, with black bars where they do not fill it."""

    def __init__(self, shown: tuple[int, int], turn: Turn, screen: tuple[int, int]) -> None:
        self._shown, self._turn, self._screen = shown, turn, screen
        self._scale = min(screen[0] / shown[0], screen[1] / shown[1])
        self._lock = threading.Lock()  # frames may be converted later, in any thread
        self._converter, self._scaler = VideoReformatter(), VideoReformatter()
        self._transposers: dict[tuple[object, ...], Graph] = {}

    def frame_view(self, frame: av.VideoFrame, colour: bool, enlarged: bool) -> View:
        """Without `colour`, most frames need nothing done, and give the decoder's own memory."""
        with self._lock:
            pixels, bit_depth = self._pixels(frame, colour)
        return self.view(pixels, bit_depth, enlarged)

    def view(self, pixels: np.ndarray, bit_depth: int | None, enlarged: bool) -> View:
        """`enlarged` keeps the detail of a picture that is larger than the screen."""
        if not any(self._turn) and pixels.shape[1::-1] == self._shown == self._screen:
            return View(pixels, bit_depth)
        scale = min(self._scale, 1) if enlarged else 1
        outer = [round(side / scale) for side in self._screen]
        check_size(*outer)
        inner = [max(1, round(side * self._scale / scale)) for side in self._shown]
        if all(a > b * (1 - _SAME_SHAPE) for a, b in zip(inner, outer, strict=True)):
            inner = outer
        with self._lock:
            pixels = self._turned(pixels, *inner)
        if inner != outer:
            bars = [((b - a) // 2, (b - a + 1) // 2) for a, b in zip(inner, outer, strict=True)]
            pixels = np.pad(pixels, [bars[1], bars[0], (0, 0)][: pixels.ndim])
        return View(pixels, bit_depth, scale)

    def _pixels(self, frame: av.VideoFrame, colour: bool) -> tuple[np.ndarray, int | None]:
        name = frame.format.name
        if frame.color_trc in _HDR_TRANSFERS:
            from ferpy.video.hdr import tone_mapped

            signal = self._converted(frame, "bgr24" if colour else "gray")
            return tone_mapped(signal, frame.color_trc), None
        if not colour and (bit_depth := _luma_depth(name)):
            plane, size = frame.planes[0], 1 if bit_depth == 8 else 2
            if plane.line_size > 0:
                shape, strides = (plane.height, plane.width), (plane.line_size, size)
                return np.ndarray(shape, f"<u{size}", plane, 0, strides), bit_depth
        if _UNKNOWN_DEPTH.fullmatch(name):
            return self._converted(frame, "gray16le" if "gray" in name else "bgr48le"), None
        return self._converted(frame, "bgr24"), None

    def _converted(self, frame: av.VideoFrame, format: str) -> np.ndarray:
        if frame.format.name != format:
            frame = self._converter.reformat(
                frame,
                format=format,
                src_color_range=frame.color_range,
                dst_color_range="JPEG",
                threads=1,
            )
        return frame.to_ndarray()

    def _turned(self, pixels: np.ndarray, width: int, height: int) -> np.ndarray:
        transposed, mirrored, flipped = self._turn
        formats = ("gray", "gray16le") if pixels.ndim == 2 else ("bgr24", "bgr48le")
        if pixels.strides[-1] != pixels.itemsize or not pixels.dtype.isnative:
            pixels = pixels.astype(pixels.dtype.newbyteorder("="), "C")
        frame = av.VideoFrame.from_numpy_buffer(pixels, formats[pixels.itemsize - 1])
        size = (height, width) if transposed else (width, height)
        frame = self._scaler.reformat(frame, *size, interpolation="BICUBIC", threads=1)
        if transposed or mirrored:  # FFmpeg does these several times as fast as NumPy
            graph = self._transposer(frame)
            graph.vpush(frame)
            frame = graph.vpull()
        return frame.to_ndarray()[:: -1 if flipped else 1]

    def _transposer(self, frame: av.VideoFrame) -> Graph:
        key = frame.width, frame.height, frame.format.name
        if key not in self._transposers:
            graph = self._transposers[key] = Graph()
            graph.threads = 1
            direction = "clock" if self._turn.mirrored else "cclock_flip"
            graph.link_nodes(
                graph.add_buffer(frame, time_base=Fraction(1)),
                graph.add("transpose", direction) if self._turn.transposed else graph.add("hflip"),
                graph.add("buffersink"),
            ).configure()
        return self._transposers[key]


@cache
def _luma_depth(format: str) -> int | None:
    """The true depth of a format whose first plane can be read as it is."""
    match = _LUMA_FIRST.fullmatch(format)
    return int(match[1] or 8) if match and not _UNKNOWN_DEPTH.fullmatch(format) else None
