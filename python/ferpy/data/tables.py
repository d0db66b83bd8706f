"""CSV files as people save them: any usual separator and letter case, titles and empty rows."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 50
_MISSING = frozenset(["", *"- \u2013 ? . na n/a n.a. #n/a <na> nan null".split()])


def _key(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


class Table:
    """The rows under the first line whose headings satisfy `is_header`, which `needs` describes.

    Headings are in lower case, with underscores between words.
    """

    def __init__(self, path: Path, is_header: Callable[[list[str]], bool], needs: str) -> None:
        self.path = path
        lines = read_lines(path)
        for self._first, line in enumerate(islice(lines, _MOST_TITLE_LINES), 2):
            for self._separator in _SEPARATORS:
                self.headings = [_key(cell) for cell in next(self._split([line]), [])]
                if is_header(self.headings):
                    self._lines = lines[self._first - 1 :]
                    return
        raise ValueError(f"{path}: found no header line with {needs}")

    def _split(self, lines: list[str]) -> Iterator[list[str]]:
        try:
            yield from csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        except csv.Error as error:
            raise ValueError(f"{self.path}: {error}; is a quote left open?") from None

    def _last_cell_is_open(self) -> bool:
        *_, last = self._split([*self._lines, "end"])
        return last != ["end"] and len(last[-1].splitlines()) > 1

    def _is_header(self, cells: list[str]) -> bool:
        """Files that were joined repeat it."""
        return _key(cells[0]) == self.headings[0] and list(map(_key, cells)) == self.headings

    def column(self, *names: str) -> str | None:
        """The first of `names` that is a heading."""
        name = next((name for name in names if name in self.headings), None)
        if name and self.headings.count(name) > 1:
            raise ValueError(f"{self.path}: has two columns named {name!r}; rename one")
        return name

    def rows(
        self, needed: Iterable[str] = (), keep_blank: bool = False
    ) -> Iterator[tuple[str, dict[str, str]]]:
        """Where each row is, for messages, and its cells by heading.

        A row may end early, but not before the `needed` columns. With `keep_blank`, a row of
        separators alone counts too.
        """
        if sum(line.count('"') for line in self._lines) % 2 and self._last_cell_is_open():
            raise ValueError(f"{self.path}: a quote is left open, and swallows the lines after it")
        width = len(self.headings)
        least = max(map(self.headings.index, needed), default=0) + 1
        for number, cells in enumerate(self._split(self._lines), self._first):
            cells, place = [cell.strip() for cell in cells], f"{self.path}, line {number}"
            if not (any(cells) or (keep_blank and len(cells) > 1)) or self._is_header(cells):
                continue
            if len(cells) < least:
                raise ValueError(f"{place}: is cut short, or is not a row of the table; remove it")
            if any(cells[width:]):
                raise ValueError(
                    f"{place}: has more cells than headings; quote any with {self._separator!r}"
                )
            yield place, dict(zip(self.headings, cells + [""] * width, strict=False))


def read_lines(path: Path) -> list[str]:
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            return [line.replace("\0", "") for line in file]  # some programs pad with NUL
    except UnicodeDecodeError:
        raise ValueError(f"{path}: is not UTF-8 text; save it as 'CSV UTF-8'") from None


def is_missing(text: str) -> bool:
    """Whether a cell is empty, or holds what people and programs write for "no value"."""
    return text.strip().casefold() in _MISSING


def number(text: str, place: str) -> float:
    """A small number, with a decimal point or comma; NaN for an empty cell."""
    if is_missing(text) or text.casefold() == "none":
        return float("nan")
    if text.casefold() in ("true", "false"):
        return float(text.casefold() == "true")
    with suppress(ValueError):
        if math.isfinite(value := float(unicodedata.normalize("NFKC", text).replace(",", "."))):
            return value
    raise ValueError(f"{place}: {text[:40]!r} is not a number")
