"""A live camera that always gives its newest picture."""

import threading
import time
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import cv2
import numpy as np


class CameraPicture(NamedTuple):
    index: int  # type: ignore[assignment]  # counts dropped pictures too
    time: float
    pixels: np.ndarray

    def bgr(self) -> np.ndarray:
        return self.pixels

    def luma(self) -> np.ndarray:
        return self.pixels  # the core converts faster than OpenCV would


class Camera:
    """A thread drains the camera, so a slow reader skips stale pictures instead of lagging."""

    def __init__(self, number: int) -> None:
        self.name = f"camera {number}"
        self.damage: str | None = None
        level = cv2.utils.logging.getLogLevel()
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        self._capture = cv2.VideoCapture(number)
        cv2.utils.logging.setLogLevel(level)
        if not self._capture.isOpened():
            raise OSError(f"{self.name}: cannot be opened; is it plugged in, and free?")
        self.rate = Fraction(30)
        self._newest: CameraPicture | None = None
        self._running = True
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._drain, daemon=True)

    def _drain(self) -> None:
        index, start = 0, None
        try:
            while self._running:
                received, pixels = self._capture.read()
                if not received:
                    self.damage = f"{self.name}: stopped giving pictures"
                    break
                now = time.monotonic()
                start = start or now
                with self._changed:
                    self._newest = CameraPicture(index, now - start, pixels)
                    self._changed.notify()
                index += 1
        finally:
            with self._changed:
                self._running = False
                self._changed.notify()

    def __iter__(self) -> Iterator[CameraPicture]:
        self._thread.start()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._newest is not None or not self._running)
                picture, self._newest = self._newest, None
            if picture is None:
                return
            yield picture

    def close(self) -> None:
        self._running = False
        if self._thread.is_alive():
            self._thread.join()
        self._capture.release()
