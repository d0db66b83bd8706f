"""Ending a live source between two frames, so that all it gave is kept."""

import signal
import threading
from collections.abc import Generator, Iterator

from ferpy.results import Frame

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def until_interrupted(frames: Iterator[Frame]) -> Generator[Frame]:
    """`frames`, until Ctrl-C or a like signal that the program handles. A second one raises."""
    asked = waiting = False

    def handle(*_: object) -> None:
        nonlocal asked
        again, asked = asked, True
        if waiting or again:
            raise KeyboardInterrupt

    on_main_thread = threading.current_thread() is threading.main_thread()
    handled = [number for number in STOP_SIGNALS if callable(signal.getsignal(number))]
    handlers = {number: signal.signal(number, handle) for number in handled if on_main_thread}
    try:
        while not asked:
            try:
                waiting = True
                frame = next(frames)
                waiting = False
            except StopIteration, KeyboardInterrupt:
                return
            yield frame
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
