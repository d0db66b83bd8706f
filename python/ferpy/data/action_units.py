"""Action units from CK+ FACS files, OpenFace, py-feat, or a table that lists those present."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ferpy.collection.inputs import walk
from ferpy.data import labels
from ferpy.data.tables import Table, number, read_lines

UNGRADED = -1.0  # present, but of no stated intensity
REGION_UNITS = {
    "eyes": (1, 2, 4, 5, 6, 7, 9),
    "mouth": (9, 10, 12, 14, 15, 16, 17, 20, 23, 24, 25, 26, 27),
}
_LIST_HEADING = "action_units"


def unit_number(column: str) -> int | None:
    match = re.fullmatch(r"\s*au_?(\d+)(_[rc])?\s*", column, re.I)
    return int(match[1]) if match else None


def regions_of_units(columns: Sequence[str]) -> dict[str, list[int]]:
    """The positions of the eyes', the mouth's and all units among named columns."""
    units = {index: unit for index, name in enumerate(columns) if (unit := unit_number(name))}
    regions = {
        name: [i for i in units if units[i] in wanted] for name, wanted in REGION_UNITS.items()
    }
    return regions | {"face": list(units)}


@dataclass
class ActionUnits:
    """`table` has a row for each face and a column for each unit: its intensity, 0 if absent, -1 if
    present but ungraded, or NaN if not measured. A frame without a face is all NaN."""

    table: np.ndarray
    columns: list[str]  # "AU01", "AU02"...
    names: list[str]  # where each row came from
    labels: list[str | None]
    people: list[str | None]

    @property
    def regions(self) -> dict[str, list[int]]:
        """For `RegionVotingClassifier`."""
        return regions_of_units(self.columns)


class _Row(NamedTuple):
    name: str
    units: dict[int, float]
    others: float  # the value of a unit that it does not list
    label: str | None
    person: str | None


def read_action_units(path: str | os.PathLike[str]) -> ActionUnits:
    """Read one CSV or FACS file, a CK+ tree, or a folder for each label that holds CSV files.

    A CSV may have `label` and `person` columns. Without the latter, each file in a folder counts
    as one person, since its frames are too alike to be split between training and test.
    """
    path = Path(path)
    files = [Path(file) for file in walk(str(path))] if path.is_dir() else [path]
    if coded := [file for file in files if file.name.lower().endswith("_facs.txt")]:
        beside = files if path.is_dir() else path.parent.iterdir()
        emotions = {
            f.name[:8].upper(): f for f in beside if f.name.lower().endswith("_emotion.txt")
        }
        rows = [_read_facs(file, emotions.get(file.name[:8].upper())) for file in coded]
    elif path.is_dir():
        rows = []
        for file in (file for file in files if file.suffix.lower() == ".csv"):
            *folders, _ = file.relative_to(path).parts
            rows += _read_table(
                file, folders[0] if folders else None, labels.person_in(file.name) or file.stem
            )
    else:
        rows = list(_read_table(path, None, None))
    if not rows:
        raise ValueError(
            f"{path}: has no action units; give CK+ FACS files, or OpenFace or py-feat CSV"
        )

    units = sorted({unit for row in rows for unit in row.units})
    return ActionUnits(
        np.array([[row.units.get(unit, row.others) for unit in units] for row in rows], float),
        [f"AU{unit:02}" for unit in units],
        [row.name for row in rows],
        [label or None for label in labels.one_spelling(row.label or "" for row in rows)],
        labels.one_name_each(row.person for row in rows),
    )


def has_action_units(path: Path) -> bool:
    """Whether `read_action_units` recognises this file, or anything in this folder."""
    for file in map(Path, walk(str(path))) if path.is_dir() else [path]:
        if file.name.lower().endswith("_facs.txt"):
            return True
        if file.suffix.lower() == ".csv" or file == path:
            try:
                _open_table(file)
                return True
            except ValueError:
                pass
    return False


def _unit(text: str, place: str) -> int:
    unit = number(re.sub(r"^AU", "", text, flags=re.I), place)
    if unit == 1.7:  # a slip in one of CK+'s files
        return 17
    if not (unit.is_integer() and 1 <= unit <= 99):
        raise ValueError(f"{place}: {text!r} is not an action unit's number")
    return int(unit)


def _read_facs(path: Path, emotion: Path | None) -> _Row:
    units = {}
    for index, line in enumerate(read_lines(path), 1):
        words, place = line.split(), f"{path}, line {index}"
        if len(words) == 2:
            units[_unit(words[0], place)] = number(words[1], place) or UNGRADED
        elif words:
            raise ValueError(f"{place}: needs an action unit and an intensity")
    return _Row(
        str(path),
        units,
        0,
        labels.ck_plus_label(emotion) if emotion else None,
        labels.person_in(path.name),
    )


def _open_table(path: Path) -> Table:
    def is_header(headings: list[str]) -> bool:
        return _LIST_HEADING in headings or any(map(unit_number, headings))

    return Table(path, is_header, "columns such as AU01 or AU01_r, or one named action_units")


def _read_table(path: Path, label: str | None, person: str | None) -> Iterator[_Row]:
    table = _open_table(path)
    label_column, person_column = (
        table.column(*labels.LABEL_HEADINGS),
        table.column(*labels.PERSON_HEADINGS),
    )
    # OpenFace gives most units twice: an intensity (_r) wins over presence (_c).
    by_preference = sorted(table.headings, key=lambda heading: not heading.endswith("_c"))
    columns = {
        unit: heading
        for heading in by_preference
        if (unit := unit_number(heading)) and table.column(heading)
    }
    # A frame without a face is a row of empty values, which nothing may tell from an empty row.
    keep_blank = not (label_column or "frame" in table.headings)
    for place, cells in table.rows(columns.values() or [_LIST_HEADING], keep_blank):
        if not columns:
            listed = re.findall(r"[^\s+,;]+", cells[_LIST_HEADING])
            units = {_unit(word, place): UNGRADED for word in listed}
        elif number(cells.get("success", "1"), place) == 0:
            units = dict.fromkeys(columns, np.nan)
        else:
            # Early OpenFace versions give small negative intensities.
            units = {
                unit: max(number(cells[heading], place), 0) for unit, heading in columns.items()
            }
        its_label, its_person = cells.get(label_column or ""), cells.get(person_column or "")
        yield _Row(place, units, np.nan if columns else 0, its_label or label, its_person or person)
