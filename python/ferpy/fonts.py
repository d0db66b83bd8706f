"""Fonts for users' own names, which may be in any script."""

import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple


class Lettering(NamedTuple):
    text: str  # with "?" for each letter that the font lacks
    font: Path


@lru_cache(maxsize=1024)
def lettering(text: str) -> Lettering:
    """The installed font that has most of the letters of `text`, and what it can show of them."""
    text = unicodedata.normalize("NFC", text)
    best, missing = _fonts()[0], set(text)
    for font in _fonts():
        if len(lacked := _lacked(font, text)) < len(missing):
            best, missing = font, lacked
        if not missing:
            break
    return Lettering("".join("?" if letter in missing else letter for letter in text), best)


@cache
def _fonts() -> list[Path]:
    """Matplotlib's own font, then the system's, with plain sans-serif ones first."""
    from matplotlib import font_manager, get_data_path

    def rank(font: Path) -> tuple[bool, bool, Path]:
        name = font.stem.lower()
        styled = any(style in name for style in ("bold", "italic", "oblique", "light", "thin"))
        return styled, "sans" not in name, font

    installed = sorted(map(Path, font_manager.findSystemFonts()), key=rank)
    return [Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), *installed]


def _lacked(path: Path, text: str) -> set[str]:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):  # one damaged font must not stop a drawing
        font = FT2Font(str(path))
        if font.scalable:
            return {letter for letter in text if not font.get_char_index(ord(letter))}
    return set(text)
