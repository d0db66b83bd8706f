"""A live source, which always gives its newest picture and outlasts a lost connection."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from time import monotonic

from ferpy.video.decoder import Decoder
from ferpy.video.source import Picture, Source

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0  # seconds between attempts to connect
_CLOSING_SECONDS = 1.0  # a thread that takes longer is waiting for data, and will end by itself
# These have no clock: FFmpeg makes their times up from a rate that it may only have assumed.
_TIMED_ON_ARRIVAL = ("h264", "hevc", "jpeg_pipe", "mjpeg", "mpjpeg")


class Feed(Source):
    """A thread drains the source, so a slow reader skips stale pictures instead of lagging.

    `reconnect` gives a new decoder, raises OSError or ValueError if it cannot yet, and gives None
    if the source is over. Numbers count dropped pictures too, and times run on through an outage.
    """

    is_live = True

    def __init__(
        self,
        decoder: Decoder,
        reconnect: Callable[[], Decoder | None],
        timeout: float,
        patience: float,
    ) -> None:
        super().__init__(decoder.name)
        self.rate, self._first = decoder.rate, decoder
        self._reconnect, self._timeout, self._patience = reconnect, timeout, patience
        self._newest: Picture | None = None
        self._count, self._time = 0, -math.inf
        self._began = monotonic()
        self._failure: Exception | None = None
        self._changed, self._over = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="ferpy feed", daemon=True)

    def pictures(self, start: float = 0) -> Iterator[Picture]:
        self._thread.start()
        # A stalled camera, or a server that sends all but pictures, never lets the thread go.
        longest = min(self._patience + 2 * self._timeout, threading.TIMEOUT_MAX)
        while True:
            with self._changed:
                if not self._changed.wait_for(lambda: self._newest or self._over.is_set(), longest):
                    self.note_damage("stopped giving pictures (timed out)")
                picture, self._newest = self._newest, None
            if picture is None:
                break
            yield picture
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._end()
        if self._thread.ident is None:
            self._first.close()
        else:
            self._thread.join(_CLOSING_SECONDS)

    def _end(self) -> None:
        with self._changed:
            self._over.set()
            self._changed.notify_all()

    def _run(self) -> None:
        try:
            self._drain(self._first)
            while self._resume():
                pass
        except Exception as error:
            self._failure = error
        finally:
            self._end()

    def _resume(self) -> bool:
        """Connect and drain again; say whether any picture came before patience ran out."""
        count, pause, until = self._count, 0.0, monotonic() + self._patience
        while count == self._count and not self._over.wait(pause):
            if monotonic() >= until:
                self.note_damage("stopped giving pictures, and did not come back")
                break
            with suppress(OSError, ValueError):
                if (decoder := self._reconnect()) is None:
                    if self._first.timed_out:
                        self.note_damage("stopped giving pictures (timed out)")
                    break
                self._drain(decoder)
            pause = min(max(2 * pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        return count != self._count

    def _drain(self, decoder: Decoder) -> None:
        offset = None
        with closing(decoder), suppress(ValueError):  # raised if no frame can be decoded
            for picture in decoder.pictures():
                if self._count == 0:
                    self._began = monotonic()
                now = monotonic() - self._began if self._count else 0.0
                if offset is None:
                    offset = max(now, self._time + float(1 / self.rate))
                time = now if decoder.format in _TIMED_ON_ARRIVAL else offset + picture.time
                # HLS brings seconds at once, of which only the last frame would be seen.
                if self._over.wait(time - now if decoder.format == "hls" else 0):
                    return
                with self._changed:
                    self._newest = Picture(self._count, time, picture.view)
                    self._count, self._time = self._count + 1, time
                    self._changed.notify()
