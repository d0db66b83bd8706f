"""Video from standard input or a named pipe."""

import select
import weakref
from collections.abc import Generator, Iterator
from contextlib import contextmanager

from av.container import InputContainer

from ferpy import ffmpeg
from ferpy.video.decoder import QUICK_START, Decoder, Packet
from ferpy.video.live import Live

_HEAD_BYTES = 4096


class Pipe(Decoder):
    """It is read from Python, since Ctrl-C does not end FFmpeg's own wait."""

    def __init__(self, live: Live) -> None:
        # A finite pipe waits for its writer, as any reader of a pipe does.
        self._reader = _Reader(live.text, live.timeout if live.finite is False else None)
        with self._reader.interruptible():
            container = self._open()
        super().__init__(container, live.name)

    def _open(self) -> InputContainer:
        head = self._reader.head
        if head[4:8] == b"ftyp" and b"moov" not in head:
            return ffmpeg.open_spooled(iter(self._reader.read, b""))
        return ffmpeg.open_container(self._reader, "none", QUICK_START)

    def _demux(self) -> Generator[Packet]:
        with self._reader.interruptible():
            yield from super()._demux()

    def close(self) -> None:
        super().close()
        self._reader.release()
        self.timed_out = self._reader.timed_out


class _Reader:
    def __init__(self, path: str, timeout: float | None) -> None:
        self._file = open(0 if path == "-" else path, "rb", 0, closefd=path != "-")  # noqa: SIM115
        self.release = weakref.finalize(self, self._file.close)
        self._timeout, self.timed_out, self.head = timeout, False, b""
        self._interruption: BaseException | None = None
        while len(self.head) < _HEAD_BYTES and (more := self._receive(_HEAD_BYTES)):
            self.head += more

    def read(self, size: int = _HEAD_BYTES) -> bytes:
        try:
            given, self.head = self.head[:size], self.head[size:]
            return b"" if self._interruption else given or self._receive(size)
        except (KeyboardInterrupt, SystemExit) as interruption:  # PyAV would drop it, and read on
            self._interruption = interruption
            return b""

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        try:
            yield
        finally:
            interruption, self._interruption = self._interruption, None
            if interruption:
                raise interruption from None

    def _receive(self, size: int) -> bytes:
        self.timed_out = self.timed_out or not select.select([self._file], [], [], self._timeout)[0]
        return b"" if self.timed_out else self._file.read(size)
