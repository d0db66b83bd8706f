"""Action units from CK+ FACS files, OpenFace, py-feat, or a table that lists those present."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ferpy.data import labels, people, splits
from ferpy.data.folders import files_below, label_folders
from ferpy.data.tables import Table, is_missing, number, read_lines

UNGRADED = -1.0  # present, but of no stated intensity
REGION_UNITS = {
    "eyes": (1, 2, 4, 5, 6, 7, 9),
    "mouth": (9, 10, 12, 14, 15, 16, 17, 20, 23, 24, 25, 26, 27),
}
_LIST_HEADING = "action_units"
_Files = Mapping[str, Path]  # by their paths below the root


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
    splits: list[str | None]  # "train", "validation" or "test", where the set says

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
    split: str | None = None
    picture: str = ""  # the path of what was measured, where a table gives it


def read_action_units(path: str | os.PathLike[str], person: str | None = None) -> ActionUnits:
    """Read one CSV or FACS file, a CK+ tree, or a folder for each label that holds CSV files.

    A CSV may have `label` and `person` columns. Without the latter, each file in a folder counts
    as one person, since its frames are too alike to be split between training and test. `person`
    is a regular expression, as for `read_dataset`. It is tried on each file's path below `path`,
    and then on the row's own column of paths, such as py-feat's `input`.
    """
    path = Path(path)
    files = _files(path)
    read = _read_facs_files if any(map(_is_facs, files)) else _read_tables
    rows = []
    for name, row in read(path, files):
        paths = [name, row.picture] if path.is_dir() else [row.picture or name]
        who = people.by_pattern(person, *paths) if person else row.person
        rows.append(row._replace(person=who, split=row.split or splits.split_of_path(name)))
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
        people.one_name_each(row.person for row in rows),
        [row.split for row in rows],
    )


def has_action_units(path: Path) -> bool:
    """Whether this file holds action units, or this folder holds some that can have a label."""
    files = _files(path)
    if any(map(_is_facs, files)):
        return True
    for name, file in _tables_among(path, files).items():
        try:
            table = _open_table(file)
        except ValueError:
            continue
        if file == path or label_folders([name]) or _label_column(table):
            return True
    return False


def _files(path: Path) -> dict[str, Path]:
    if not path.is_dir():
        return {path.name: path}
    return {name: file for name, file in files_below(path).items() if os.path.isfile(file)}


def _is_facs(name: str) -> bool:
    return name.lower().endswith("_facs.txt")


def _tables_among(path: Path, files: _Files) -> _Files:
    return {name: f for name, f in files.items() if f == path or f.suffix.lower() == ".csv"}


def _read_facs_files(path: Path, files: _Files) -> Iterator[tuple[str, _Row]]:
    beside = files.values() if path.is_dir() else path.parent.iterdir()
    emotions = {f.name[:8].upper(): f for f in beside if f.name.lower().endswith("_emotion.txt")}
    coded = list(filter(_is_facs, files))
    folders = label_folders(coded)
    is_sorted_by_user = len(set(folders.values())) > 1
    for name in coded:
        row = _read_facs(files[name], emotions.get(files[name].name[:8].upper()))
        yield name, row._replace(label=folders.get(name)) if is_sorted_by_user else row


def _read_tables(path: Path, files: _Files) -> Iterator[tuple[str, _Row]]:
    tables = _tables_among(path, files)
    folders = label_folders(tables)
    for name, file in tables.items():
        owner = None if file == path else people.in_file_name(file.name) or file.stem
        for row in _read_table(_open_table(file), is_alone=len(tables) == 1):
            label, person = row.label or folders.get(name), row.person or owner
            yield name, row._replace(label=label, person=person)


def _unit(text: str, place: str) -> int:
    unit = number(re.sub(r"^AU", "", text, flags=re.I), place)
    if unit == 1.7:  # a slip in one of CK+'s files
        return 17
    if not (unit.is_integer() and 1 <= unit <= 99):
        raise ValueError(f"{place}: {text[:40]!r} is not an action unit's number")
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
        people.in_file_name(path.name),
    )


def _open_table(path: Path) -> Table:
    def is_header(headings: list[str]) -> bool:
        return _LIST_HEADING in headings or any(map(unit_number, headings))

    return Table(path, is_header, "columns such as AU01 or AU01_r, or one named action_units")


def _label_column(table: Table) -> str | None:
    """In a table from `ferpy analyze`, the expression is a guess and no label."""
    guess = "expression" if "mouth_visible" in table.headings else None
    return table.column(*(name for name in labels.LABEL_HEADINGS if name != guess))


def _read_table(table: Table, is_alone: bool) -> Iterator[_Row]:
    label_column, person_column = _label_column(table), table.column(*people.HEADINGS)
    split_column = table.column(*splits.HEADINGS)
    picture_column = table.column("input", *labels.PATH_HEADINGS)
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
        label, person, split, picture = (
            cells[column] if column else ""
            for column in (label_column, person_column, split_column, picture_column)
        )
        # py-feat numbers identities afresh in each file, so they mean nothing beside another.
        is_renumbered = person_column == "identity" and (
            "facerectx" in cells or re.fullmatch(r"person_\d+", person, re.I)
        )
        yield _Row(
            place,
            units,
            np.nan if columns else 0,
            None if is_missing(label) else label,
            None if is_renumbered and not is_alone else people.in_cell(person),
            splits.split_named(split),
            picture,
        )
