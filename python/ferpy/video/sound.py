"""A video's sound, in step with its frames."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer

from ferpy.ffmpeg import as_fraction, restarts
from ferpy.video.clock import Clock

RATE = 48000  # samples a second, which both AAC and Opus take
_DRIFT = RATE // 25  # samples by which the sound may stray from its stamps before it is put right
_PACKET_SAMPLES = 1024  # or near enough, in any codec
_LEAD_IN = 1  # seconds decoded before the first that is wanted, which depends on them


class Sound:
    """Reads the main track of a container as mono or stereo, with silence in its gaps."""

    def __init__(self, container: InputContainer, origin: float) -> None:
        """`origin` is the container's time for the first frame of the video."""
        self._container, self._origin = container, origin
        best = container.streams.best("audio")
        self._stream = best if isinstance(best, av.AudioStream) and best.codec_context else None
        self._channels = 1 if self._stream and self._stream.codec_context.channels == 1 else 2
        self.layout = "mono" if self._channels == 1 else "stereo"

    def close(self) -> None:
        self._container.close()

    def pieces(self, start: float) -> Iterator[av.AudioFrame]:
        """From `start` seconds of the video on, without a break. Their stamps count from there."""
        position = 0
        for time, samples in self._timed_samples(start):
            gap = round((time - start) * RATE) - position
            gap = gap if abs(gap) > _DRIFT or position == 0 else 0
            for length in (min(RATE, gap - done) for done in range(0, gap, RATE)):
                yield self._piece(np.zeros((self._channels, length), np.float32), position)
                position += length
            if (samples := samples[:, max(0, -gap) :]).size:
                yield self._piece(samples, position)
                position += samples.shape[1]

    def _piece(self, samples: np.ndarray, position: int) -> av.AudioFrame:
        piece = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", self.layout)
        piece.sample_rate, piece.time_base, piece.pts = RATE, Fraction(1, RATE), position
        return piece

    def _timed_samples(self, start: float) -> Iterator[tuple[float, np.ndarray]]:
        kind, time = None, 0.0
        for frame in self._frames(start):
            if kind != (kind := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("fltp", self.layout, RATE)
            time = time if frame.time is None else frame.time - self._origin
            frame.pts = None
            for resampled in resampler.resample(frame):
                yield time, resampled.to_ndarray()
                time += resampled.samples / RATE

    def _frames(self, start: float) -> Iterator[av.AudioFrame]:
        """Damage gives silence: it is the pictures that are analysed, and reported on."""
        if (stream := self._stream) is None or not stream.time_base:
            return
        period = _PACKET_SAMPLES / (stream.codec_context.sample_rate or RATE)
        clock = Clock(as_fraction(stream.time_base), period, restarts(self._container))
        wanted = clock.ticks(self._origin + start - _LEAD_IN)
        with suppress(av.FFmpegError):
            for packet in self._container.demux(stream):
                clock.join(packet)
                if packet.pts is None or packet.pts >= wanted:
                    with suppress(av.FFmpegError):
                        yield from packet.decode()
