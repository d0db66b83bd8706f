"""Tables of stimuli, and which video each row belongs to."""

import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ferpy.data.tables import Table, is_missing, number

type MarkerSource = str | os.PathLike[str] | Iterable[Sequence[Any]]

_NAMES = "name stimulus marker stimulus_name marker_name label event trial_type condition".split()
_FILES = "file filename file_name video path recording participant participant_id subject".split()
_STARTS = "start onset begin from".split()
_ENDS = "end offset stop to".split()
_TIME_HEADING = re.compile(
    r"([a-z]+?)_?(?:time)?_?[(\[]?(?:in_)?(s|secs?|seconds|ms|msec|milliseconds)?[)\]]?"
)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_NEEDS = "name, start and end (or duration), in seconds, and optionally file"


class Marker(NamedTuple):
    """A stimulus, from `start` until before `end`, in seconds of the video."""

    name: str
    start: float
    end: float


class Markers:
    """From a table's path, or from rows of name, start, end and optionally file."""

    def __init__(self, source: MarkerSource) -> None:
        self.path = Path(source) if isinstance(source, str | os.PathLike) else None
        if isinstance(source, str | os.PathLike):
            rows = _read(Path(source))
        else:
            rows = [_given(row) for row in source]
        if not rows:
            raise ValueError(f"{self.path or 'markers'}: has no marker")
        self._by_file: dict[str, list[Marker]] = defaultdict(list)
        for file, marker in dict.fromkeys(rows):
            self._by_file[file].append(marker)

    def assign(self, videos: Sequence[str]) -> tuple[dict[str, list[Marker]], list[str]]:
        """Each video's markers in order of time, and the table's files that name no video."""
        assigned = {video: set(self._by_file.get("", ())) for video in videos}
        named = [file for file in self._by_file if file]
        index, unknown = _Index(videos, named), []
        for file in named:
            found = index.find(file)
            unknown += [] if found else [file]
            for video in found:
                assigned[video].update(self._by_file[file])
        if not any(assigned.values()):
            raise ValueError(
                f"{self.path or 'markers'}: names none of the videos; it has {named[0]!r}, and "
                f"the first video is {videos[0]!r}"
            )
        in_order = {
            video: sorted(markers, key=lambda marker: (marker.start, marker.end, marker.name))
            for video, markers in assigned.items()
        }
        return in_order, unknown


class _Index:
    """Finds videos by the end of their path, with or without the suffix, or by their folder."""

    def __init__(self, videos: Sequence[str], names: Sequence[str]) -> None:
        self._by_end: list[dict[tuple[str, ...], list[str]]] = [{}, {}, {}]
        for video in videos:
            parts = _parts(os.path.abspath(video))
            forms = parts, (*parts[:-1], os.path.splitext(parts[-1])[0]), parts[:-1]
            for by_end, form in zip(self._by_end, forms, strict=True):
                for first in range(len(form)):
                    by_end.setdefault(form[first:], []).append(video)
        self._names = {_parts(name) for name in names}

    def find(self, name: str) -> list[str]:
        parts = _parts(name)
        for by_end in self._by_end:
            if parts in by_end:
                return by_end[parts]
        # A path on another machine: its shortest end that no other name shares may name one video.
        for first in reversed(range(1, len(parts))):
            end = parts[first:]
            if sum(other[-len(end) :] == end for other in self._names) == 1:
                found = self._by_end[0].get(end, [])
                if len(found) <= 1:
                    return found
        return []


def _parts(path: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path).casefold())
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _time_column(headings: Sequence[str], words: Sequence[str]) -> tuple[str, float] | None:
    """The heading for one of `words`, such as "start_time_(ms)", and the seconds in its unit."""
    matches = [match for match in map(_TIME_HEADING.fullmatch, headings) if match]
    for word in words:
        for match in matches:
            if match[1] == word:
                return match[0], 1e-3 if (match[2] or "s").startswith("m") else 1.0
    return None


def _is_header(headings: list[str]) -> bool:
    has_times = _time_column(headings, _STARTS) and _time_column(headings, [*_ENDS, "duration"])
    return bool(has_times) and any(name in headings for name in _NAMES)


def _read(path: Path) -> list[tuple[str, Marker]]:
    table = Table(path, _is_header, _NEEDS)
    name, file = table.column(*_NAMES), table.column(*_FILES)
    starts, ends = _time_column(table.headings, _STARTS), _time_column(table.headings, _ENDS)
    lasts = ends or _time_column(table.headings, ["duration"])
    assert name and starts and lasts
    needed = [name, *filter(None, (table.column(heading) for heading, _ in (starts, lasts)))]
    lines, rows = list(table.rows(needed)), []
    if len(lines) > 2 and lines[-1][1][name].casefold() in ("total", "sum"):
        raise ValueError(f"{lines[-1][0]}: looks like a row of totals; remove it, or rename it")
    _check_separators([(place, cells[h]) for place, cells in lines for h in needed[1:]])
    for place, cells in lines:
        start, last = (_seconds(cells[heading], unit, place) for heading, unit in (starts, lasts))
        marker = _marker(cells[name], start, last if ends else start + last, place)
        rows.append(("" if not file or is_missing(cells[file]) else cells[file], marker))
    return rows


def _check_separators(times: Sequence[tuple[str, str]]) -> None:
    """Beside decimal points, 1,200 may well mean twelve hundred; and the other way round."""
    ungrouped = "".join(text for _, text in times if not _GROUPED.fullmatch(text))
    for place, text in times:
        if (grouped := _GROUPED.fullmatch(text)) and {",": ".", ".": ","}[grouped[1]] in ungrouped:
            raise _ambiguous(text, place)


def _ambiguous(text: str, place: str) -> ValueError:
    return ValueError(f"{place}: {text!r} could be thousands or a decimal; use no thousands' mark")


def _seconds(text: str, unit: float, place: str) -> float:
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + number(clock[3], place)
    if unit < 1 and _GROUPED.fullmatch(text) and "," in text:
        raise _ambiguous(text, place)
    if with_unit := re.fullmatch(r"(.*\d)\s*(ms|s)", text):
        text, unit = with_unit[1], 1e-3 if with_unit[2] == "ms" else 1.0
    return unit * number(text, place)


def _given(row: Sequence[Any]) -> tuple[str, Marker]:
    if isinstance(row, str) or len(row) not in (3, 4):
        raise TypeError("markers are a table's path, or rows of name, start, end and maybe file")
    name, start, end, *file = row
    marker = _marker(str(name), float(start), float(end), f"marker {name!r}")
    return os.fspath(file[0] or "") if file else "", marker


def _marker(name: str, start: float, end: float, place: str) -> Marker:
    if not name:
        raise ValueError(f"{place}: has no name")
    if not (math.isfinite(start) and math.isfinite(end)):
        raise ValueError(f"{place}: needs a start and an end, in seconds")
    if end <= start:
        raise ValueError(f"{place}: ends at {end:g} s, which is not after its start at {start:g} s")
    return Marker(name, round(start, 6), round(end, 6))
