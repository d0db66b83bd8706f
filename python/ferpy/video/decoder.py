"""The video in an FFmpeg container."""

import bisect
import errno
from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

import av
from av.container import InputContainer

from ferpy import ffmpeg
from ferpy.video.clock import Clock
from ferpy.video.screen import Screen, Turn
from ferpy.video.sound import Sound
from ferpy.video.source import Picture, Source, Viewer

type Packet = av.Packet[Any]

QUICK_START = {"analyzeduration": "500000"}  # microseconds; FFmpeg would watch for five seconds

_USUAL_RATE = 25
_MISSING_SECONDS = 0.25  # a file that ends this much before its stated length is cut off
_STATE_THEIR_LENGTH = ("asf", "avi", "flv", "matroska", "mov", "mxf")  # others' is a guess
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_HELD_BYTES = 32 * 2**20  # of packets read ahead of the decoder
_NEAR_A_JOINT = 3  # packets
_WIDEST_PIXEL = 8  # a shape beyond this is a damaged header


class Decoder(Source):
    """Gives every frame that can be decoded. Afterwards, `damage` says what could not."""

    def __init__(
        self, container: InputContainer, name: str, threads: int = 1, screen: Screen | None = None
    ) -> None:
        super().__init__(name)
        self.container, self.threads, self.screen = container, threads, screen or Screen()
        self.format = container.format.name.partition(",")[0]
        self.has_size, self.timed_out = (container.size or 0) > 0, False
        stream = ffmpeg.video_stream(container)
        if stream is None:
            container.close()
            raise ValueError(f"{name}: has no video that can be decoded")
        self._stream, self._codec = stream, stream.codec_context
        restarts = ffmpeg.restarts(container)
        # Where frames can lack stamps, FFmpeg's guess from the stamps can be far out.
        coded_rate = self._codec.framerate if restarts else None
        self.rate = ffmpeg.as_fraction(coded_rate or stream.guessed_rate or _USUAL_RATE)
        self._tick = ffmpeg.as_fraction(stream.time_base or 1 / self.rate)
        self._clock = Clock(self._tick, float(1 / self.rate), restarts)
        self._packets = self._demux()
        self._held: deque[Packet] = deque()
        self._held_bytes = 0
        self._read = 0  # packets of the video, up to the last one held
        self._joint_at = -_NEAR_A_JOINT
        self._corrupt_at: int | None = None

    @property
    def has_length(self) -> bool:
        """An MP4 in fragments, as cameras send, states only that of the fragments so far."""
        is_fragmented = self.format == "mov" and not self._stream.frames
        return (self.container.duration or 0) > 0 and not is_fragmented

    def close(self) -> None:
        self._packets.close()
        self.container.close()

    def read_ahead(self) -> float | None:
        """Hold one more packet for the decoder, and give the seconds of video that are held; None
        if there is no more, or no more room."""
        if self._held_bytes > _HELD_BYTES or (packet := next(self._packets, None)) is None:
            return None
        self._held.append(packet)
        self._held_bytes += packet.size
        if packet.pts is None or self._held[0].pts is None:
            return float(len(self._held) / self.rate)
        return self._clock.seconds(packet.pts - self._held[0].pts)

    def pictures(self, start: float = 0) -> Iterator[Picture]:
        codec, clock = self._codec, self._clock
        codec.thread_type, codec.thread_count = "AUTO", self.threads
        frames = self._frames()
        if (first := next(frames, None)) is None:
            raise ValueError(f"{self.name}: no frame of the video can be decoded")
        view_of = self._viewer(first)
        yield Picture(0, clock.time(first), view_of(first))

        number, time, before_first = 0, 0.0, clock.passed
        if skipped := start > 0 and first.pts is not None and self._skip_to(start):
            codec.flush_buffers()
            frames = self._frames()
        for frame in frames:
            time = clock.time(frame)
            is_catching_up = skipped and (number == 0 or time <= start)
            number = clock.passed - before_first if is_catching_up else number + 1
            if frame.is_corrupt and time >= start:
                self.note_damage(f"damaged near {time:.2f} s")
            yield Picture(number, time, view_of(frame))

    def _viewer(self, first: av.VideoFrame) -> Callable[[av.VideoFrame], Viewer]:
        """Turns each frame into a Picture's `view`."""
        turn, first_coded = Turn.of(first), self._codec.sample_aspect_ratio
        stated = self._stream.sample_aspect_ratio  # the container's word outranks the codec's
        aspect = 1.0

        def view_of(frame: av.VideoFrame) -> Viewer:
            nonlocal aspect
            if frame.key_frame or frame is first:
                coded = self._codec.sample_aspect_ratio
                aspect = float((stated if coded == first_coded else coded) or coded or 1)
                aspect = aspect if 1 / _WIDEST_PIXEL <= aspect <= _WIDEST_PIXEL else 1
            placement = self.screen.placement(frame.width, frame.height, aspect, turn)
            return partial(placement.frame_view, frame)

        return view_of

    def _skip_to(self, start: float) -> bool:
        """Pass over packets, up to the last key frame before `start`; say whether there was one.

        Counting them keeps frame numbers true at any rate, and costs far less than decoding.
        """
        target = self._clock.origin + self._clock.ticks(start)
        skipped = self._jump_towards(target)
        while self.read_ahead() is not None:
            packet = self._held[-1]
            if packet.pts is None or packet.pts > target:
                break
            if packet.is_keyframe:
                self._held, self._held_bytes, skipped = deque([packet]), packet.size, True
                self._clock.skip_to(self._read - 1)
        return skipped

    def _jump_towards(self, target: float) -> bool:
        """Where the container lists its packets, get near `target` without reading them."""
        return False

    def _frames(self) -> Iterator[av.VideoFrame]:
        while (packet := self._next_packet()) is not None:
            self._clock.expect(packet)
            yield from self._decode(packet)
        yield from self._last_frames()

    def _next_packet(self) -> Packet | None:
        if not self._held:
            return next(self._packets, None)
        self._held_bytes -= self._held[0].size
        return self._held.popleft()

    def _last_frames(self) -> Iterator[av.VideoFrame]:
        """H.264's threads can hand over a delayed frame before the one that decodes it has marked
        it as damaged. So they first get packets with no picture, until every real one is done."""
        flush: Packet = av.Packet()
        blank: Packet = av.Packet(b"\0")
        flush.time_base = blank.time_base = self._tick
        if self._codec.name == "h264":
            self._codec.skip_frame = "NONREF"  # else such a packet is an error
            for _ in range(self._codec.thread_count - 1):
                yield from self._decode(blank)
        yield from self._decode(flush)

    def _decode(self, packet: Packet) -> list[av.VideoFrame]:
        try:
            return self._codec.decode(packet)
        except av.FFmpegError:
            self.note_damage(f"damaged after frame {self._clock.passed}")
            return []

    def _count(self, packet: Packet) -> None:
        """FFmpeg also calls packets corrupt where two recordings meet, which is no damage."""
        self._read += 1
        if self._clock.join(packet):
            self._joint_at, self._corrupt_at = self._read, None
        elif packet.is_corrupt and self._read > self._joint_at + _NEAR_A_JOINT:
            self._corrupt_at = self._corrupt_at or self._read
        if self._corrupt_at is not None and self._read >= self._corrupt_at + _NEAR_A_JOINT:
            self.note_damage("cut off or damaged")

    def _ends_within_a_packet(self) -> bool:
        """MPEG-TS states no length, and FFmpeg drops half a packet without a word."""
        size = (self.container.size or 0) if self.format == "mpegts" and self.has_size else 0
        return all(size % length for length in _TRANSPORT_PACKET_BYTES)

    def _demux(self) -> Generator[Packet]:
        ends: dict[av.stream.Stream, int] = {}
        try:
            for packet in self.container.demux():
                stream, stamp = packet.stream, packet.dts if packet.pts is None else packet.pts
                if stream is not None and stamp is not None:
                    ends[stream] = max(stamp + (packet.duration or 0), ends.get(stream, 0))
                if stream is self._stream and packet.size:
                    self._count(packet)
                    yield packet
        except av.ExitError:  # how PyAV ends a wait
            self.timed_out = True
            self.note_damage("timed out")
        except av.FFmpegError as error:
            # A server that states no length marks the end by hanging up.
            if error.errno != errno.EIO or self.has_size:
                self.note_damage(f"cut off or damaged ({error.strerror})")
        if self._corrupt_at is not None or self._ends_within_a_packet():
            self.note_damage("cut off or damaged")
        if ends and self.format in _STATE_THEIR_LENGTH:
            reached = max(float(end * (s.time_base or 0)) for s, end in ends.items())
            stated = (self.container.duration or 0) / av.time_base
            if stated - reached > max(_MISSING_SECONDS, 1.5 / self.rate):
                self.damage = f"{self.name}: cut off at {reached:.2f} s of {stated:.2f} s"


class VideoFile(Decoder):
    """A file can also be sought in, and opened again for its sound."""

    def __init__(self, path: str, threads: int = 1) -> None:
        try:
            container = ffmpeg.open_file(path)
        except av.FFmpegError as error:
            raise ValueError(f"{path}: cannot read the video: {error.strerror}") from None
        super().__init__(container, path, threads)
        self._has_sound = bool(container.streams.audio)

    def sound(self) -> Sound | None:
        if not self._has_sound:
            return None
        return Sound(ffmpeg.open_file(self.name), self._clock.seconds(self._clock.origin))

    def _jump_towards(self, target: float) -> bool:
        entries = self._stream.index_entries
        if self.format not in ("mov", "avi") or len(entries) != self._stream.frames:
            return False
        # The list has times of decoding, so its last key frame before `target` may be shown after.
        last = entries.search_timestamp(int(min(target, entries[-1].timestamp)))
        key = entries.search_timestamp(entries[last].timestamp - 1) if last > 0 else -1
        if key <= self._read:
            return False
        self.container.seek(entries[key].timestamp, stream=self._stream)
        if self.read_ahead() is not None:
            self._read = bisect.bisect(
                entries, self._held[-1].pos or 0, key=lambda entry: entry.pos
            )
            self._clock.skip_to(self._read - 1)
        return True
