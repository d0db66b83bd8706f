"""Videos that Pillow reads: animations, the pages of a TIFF, and folders of numbered frames."""

import math
import os
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ferpy import photos
from ferpy.files import describe, natural_key
from ferpy.images import read_image
from ferpy.kinds import kind_by_name
from ferpy.video.screen import Screen, Turn
from ferpy.video.source import Picture, Source, View

_PAGES_A_SECOND = 1
# Browsers and players show a frame of at most the first many milliseconds for the second.
_TOO_SHORT, _USUAL_DELAY = 10, 100


class Animation(Source):
    """A GIF, WebP, PNG or AVIF at its own times, or a TIFF's pages at `rate`."""

    def __init__(self, path: str, rate: Fraction | None) -> None:
        super().__init__(path)
        self._file = open(path, "rb")  # noqa: SIM115  `close` closes it
        try:
            with photos.reading(path):
                self._image = photos.open_image(self._file)
                if self._image.format in ("AVIF", "WEBP"):
                    self._image.load()  # only then are their delays known
        except ValueError:
            self._file.close()
            raise
        self._is_timed = self._image.format != "TIFF"
        self.rate = 1 / self._delay() if self._is_timed else rate or Fraction(_PAGES_A_SECOND)

    def close(self) -> None:
        self._file.close()

    def pictures(self, start: float = 0) -> Iterator[Picture]:
        screen, numbers = Screen(), photos.frame_numbers(self._image)
        number, time = 0, Fraction(0)
        while True:
            try:
                with photos.reading(self.name):
                    if next(numbers, None) is None:
                        return
                    is_wanted = self._is_timed or number == 0 or float(time) >= start
                    if is_wanted:
                        pixels = photos.decode(self._image, self._file, colour=True)
            except ValueError:
                if number == 0:
                    raise
                return self.note_damage(f"cut off or damaged after frame {number - 1}")
            if is_wanted:
                yield _picture(number, float(time), pixels, screen)
            number += 1
            time += self._delay() if self._is_timed else 1 / self.rate

    def _delay(self) -> Fraction:
        milliseconds = self._image.info.get("duration") or 0
        milliseconds = milliseconds if milliseconds > _TOO_SHORT else _USUAL_DELAY
        return Fraction(milliseconds).limit_denominator(1000) / 1000


class Folder(Source):
    """The photos in a folder, in natural order. One that cannot be read leaves a gap."""

    def __init__(self, path: str, rate: Fraction | None) -> None:
        super().__init__(path)
        if rate is None:
            raise ValueError(
                f"{path}: is a folder; give the rate of its frames to read it as video"
            )
        names = (name for name in os.listdir(path) if not name.startswith("."))
        self._names = sorted((n for n in names if kind_by_name(n) == "photo"), key=natural_key)
        if not self._names:
            raise ValueError(f"{path}: this folder has no frames")
        self.rate = rate

    def close(self) -> None:
        self._names = []

    def pictures(self, start: float = 0) -> Iterator[Picture]:
        screen, first_wanted, has_size = Screen(), math.floor(start * self.rate), False
        for number, name in enumerate(self._names):
            if number < first_wanted and has_size:
                continue
            path = os.path.join(self.name, name)
            try:
                if not os.path.isfile(path):
                    raise ValueError(f"{path}: is not a file")
                pixels, _ = read_image(path)
            except (ValueError, OSError) as error:
                self.note_damage(describe(error).removeprefix(os.path.join(self.name, "")))
                continue
            has_size = True
            yield _picture(number, float(number / self.rate), pixels, screen)


def _picture(number: int, time: float, rgb: np.ndarray, screen: Screen) -> Picture:
    placement = screen.placement(rgb.shape[1], rgb.shape[0], 1, Turn())

    def view(colour: bool, enlarged: bool) -> View:
        is_gray = rgb.ndim == 2 or rgb.shape[2] == 1
        pixels = rgb.reshape(rgb.shape[:2]) if is_gray else rgb[..., 2::-1]
        return placement.view(pixels, None, enlarged)

    return Picture(number, time, view)
