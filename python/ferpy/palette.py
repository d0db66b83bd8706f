"""Each label's colour, the same in every picture and plot."""

from collections.abc import Iterable
from itertools import cycle

Colour = tuple[int, int, int]  # red, green, blue

UNREADABLE: Colour = (235, 235, 235)

_BY_NAMES: dict[str, Colour] = {
    "neutral": (175, 185, 195),
    "happiness happy joy": (255, 200, 40),
    "surprise surprised": (70, 205, 235),
    "sadness sad": (110, 150, 255),
    "anger angry": (255, 105, 90),
    "disgust disgusted": (120, 205, 90),
    "fear fearful afraid": (195, 140, 255),
    "contempt contemptuous": (255, 150, 195),
}
_KNOWN = {name: colour for names, colour in _BY_NAMES.items() for name in names.split()}
_SPARE: tuple[Colour, ...] = (
    (60, 200, 165),
    (255, 150, 60),
    (225, 115, 220),
    (190, 205, 60),
    (200, 160, 120),
    (150, 195, 255),
    (235, 185, 170),
    (150, 225, 190),
)


def colours(labels: Iterable[str]) -> dict[str, Colour]:
    """A colour for each of a model's labels, whatever their order."""
    names = sorted(labels)
    named = {name: _KNOWN[name.casefold()] for name in names if name.casefold() in _KNOWN}
    unused = [colour for colour in _BY_NAMES.values() if colour not in named.values()]
    spare = cycle([*_SPARE, *unused])
    return {name: named.get(name) or next(spare) for name in names}


def css_colours(labels: Iterable[str]) -> dict[str, str]:
    return {name: f"#{bytes(colour).hex()}" for name, colour in colours(labels).items()}
