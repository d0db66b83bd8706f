"""Rising times for a video's frames, whatever its container makes of them."""

import heapq
from fractions import Fraction
from typing import Any

import av
from av.video.frame import PictureType

_LONGEST_GAP = 10  # seconds; in a broadcast format, a longer one is a restart of the clock
_JITTER = 1  # seconds by which other formats' packets may go back without meaning one
_LEAST_STEP = 1e-3  # seconds, between frames that claim the same time


class Clock:
    """Sees each packet on its way to the decoder, and then times the frames that come out.

    Stamps are in ticks of the stream's time base.
    """

    def __init__(self, tick: Fraction, period: float, restarts: bool) -> None:
        """`period` is the seconds between frames without stamps."""
        self._numerator, self._denominator = tick.numerator, tick.denominator
        self._period = self.ticks(period)
        self._steps = (
            (0, self.ticks(_LONGEST_GAP)) if restarts else (-self.ticks(_JITTER), float("inf"))
        )
        self._shift = 0
        self._last_dts: int | None = None
        self._waiting: list[int] = []  # a heap of the stamps of frames yet to come
        self._last_pts: int | None = None
        self._is_reordered = False
        self._last: float | None = None
        self.origin: float = 0  # the first frame's stamp
        self.passed = 0  # packets whose frames have come out, or never will

    def ticks(self, seconds: float) -> float:
        return seconds * self._denominator / self._numerator

    def seconds(self, ticks: float) -> float:
        return ticks * self._numerator / self._denominator

    def join(self, packet: av.Packet[Any]) -> bool:
        """Shift a packet's stamp, so that time goes on across a restart; say if this is one."""
        shift = self._shift
        if (dts := packet.dts) is not None:
            last, self._last_dts = self._last_dts, dts
            if last is not None and not self._steps[0] <= dts - last <= self._steps[1]:
                self._shift += round(last + self._period - dts)
        if self._shift and packet.pts is not None:
            packet.pts += self._shift
        return self._shift != shift

    def expect(self, packet: av.Packet[Any]) -> None:
        if (pts := packet.pts) is not None:
            self._is_reordered |= self._last_pts is not None and pts < self._last_pts
            self._last_pts = pts
            heapq.heappush(self._waiting, pts)

    def skip_to(self, packets: int) -> None:
        """The decoder starts afresh, after this many packets of the stream."""
        self._waiting.clear()
        self.passed = packets

    def time(self, frame: av.VideoFrame) -> float:
        """Seconds from the first frame."""
        stamp: float | None = self._stamp(frame)
        if self._last is None:
            self.origin = stamp = stamp or 0
        elif stamp is None:
            stamp = self._last + self._period
        elif stamp <= self._last:
            stamp = self._last + self.ticks(_LEAST_STEP)
        self._last = stamp
        return self.seconds(stamp - self.origin)

    def _stamp(self, frame: av.VideoFrame) -> int | None:
        """AVI, ASF and their copies stamp packets in the order of decoding. Where that is not the
        order of showing, the stamps are right as a set, and each frame takes the earliest."""
        pts, waiting = frame.pts, self._waiting
        if pts is None:
            return None
        if self._is_reordered or frame.pict_type != PictureType.B:
            while waiting and waiting[0] < pts:  # their frames were lost
                heapq.heappop(waiting)
                self.passed += 1
        if not waiting or (self._is_reordered and waiting[0] != pts):
            return pts
        self.passed += 1
        return heapq.heappop(waiting)
