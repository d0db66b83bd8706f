"""What every source of frames gives to a Stream."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from ferpy.video.sound import Sound


class View(NamedTuple):
    """A picture's pixels, upright and square: gray or BGR, in uint8 or uint16."""

    pixels: np.ndarray
    bit_depth: int | None = None  # of uint16 pixels, where the source knows it
    scale: float = 1.0  # from these pixels to those of the source's first picture


# view(colour, enlarged) converts a picture. Only `enlarged` lets it be larger than the first one.
type Viewer = Callable[[bool, bool], View]


class Picture(NamedTuple):
    number: int  # among all the source's frames, from 0
    time: float  # seconds from the first
    view: Viewer


class Source(ABC):
    rate: Fraction  # frames a second; nominal, since each picture has its own time
    is_live = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.damage: str | None = None  # what could not be read

    @abstractmethod
    def pictures(self, start: float = 0) -> Iterator[Picture]:
        """In order, with rising times; once. Those before `start` seconds may be left out."""

    @abstractmethod
    def close(self) -> None: ...

    def sound(self) -> Sound | None:
        """A reader of its own for the sound, if there is any. Ask after the first picture."""
        return None

    def note_damage(self, fault: str) -> None:
        self.damage = self.damage or f"{self.name}: {fault}"
