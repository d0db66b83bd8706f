"""Tables as text or Parquet."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Any, TextIO

from ferpy.files import Kind, one_line
from ferpy.results import covered_parts

Columns = Mapping[str, type]
Write = Callable[[Sequence[Sequence[Any]]], object]  # takes some rows

_CELLS_PER_GROUP = 500_000  # of Parquet, which are held in memory


class Format(StrEnum):
    table = "table"
    csv = "csv"
    tsv = "tsv"
    json = "json"
    jsonl = "jsonl"
    parquet = "parquet"


SUFFIXES = {f".{format.value}": format for format in Format if format is not Format.table}
SUFFIXES[".ndjson"] = Format.jsonl
_ANY_TEXT = ("", ".txt", ".out", ".log", ".dat")


def format_for(path: Path, asked: Format | None, usual: Format) -> Format:
    """The format that a file's name says. A name that says nothing gets `asked` or `usual`."""
    suffix = path.suffix.lower()
    named = SUFFIXES.get(suffix)
    if named and asked not in (None, named):
        raise ValueError(f"{path}: its name says {named.value}; drop the format, or rename it")
    if not named and suffix not in _ANY_TEXT:
        raise ValueError(f"{path}: give the table a name that ends in {', '.join(SUFFIXES)}")
    return named or asked or usual


def table_kind(name: str, leading: Sequence[str], last: str) -> Kind:
    """Text has no room for a stamp, so we know our tables by their first and last columns."""
    delimited = "[,\t]".join(leading) + rf"[,\t].*\b(?:{last})\r\n"
    value = r'(?:"(?:[^"\\]|\\.)*"|[^,]*), '
    objects = r"(?:\[\n)?\{" + value.join(f'"{column}": ' for column in leading)
    printed = f"|{re.escape(_HEADING)}" if "frame" in leading else ""
    return Kind(name, opening=rf"{delimited}|{objects}|\[\n\]\n\Z{printed}".encode())


def as_cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets a quote in front."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def text_writer(format: Format, columns: Columns, out: TextIO, stack: ExitStack) -> Write:
    """Writes any header now, and any closing when `stack` ends."""
    if format in (Format.csv, Format.tsv):
        return _delimited_writer("," if format is Format.csv else "\t", columns, out)

    def records(rows: Iterable[Sequence[Any]]) -> Iterable[dict[str, Any]]:
        return (dict(zip(columns, row, strict=True)) for row in rows)

    if format is Format.table:
        out.write(_HEADING)
        return lambda rows: out.writelines(map(_table_line, records(rows)))
    if format is Format.jsonl:
        return lambda rows: out.writelines(f"{json.dumps(record)}\n" for record in records(rows))
    separator = "\n"

    def write_array(rows: Iterable[Sequence[Any]]) -> None:
        nonlocal separator
        for record in records(rows):
            out.write(separator + json.dumps(record))
            separator = ",\n"

    out.write("[")
    stack.callback(out.write, "\n]\n")
    return write_array


def _delimited_writer(delimiter: str, columns: Columns, out: TextIO) -> Write:
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerow(map(as_cell, columns))
    texts = [index for index, kind in enumerate(columns.values()) if kind is str]

    def escaped(row: Sequence[Any]) -> list[Any]:
        cells = list(row)
        for index in texts:
            cells[index] = as_cell(cells[index])
        return cells

    return lambda rows: writer.writerows(map(escaped, rows))


_TABLE_LINE = "{:>4}  {:<12} {:>5}  {:<22}  {}\n"
_HEADING = _TABLE_LINE.format("face", "expression", "score", "box", "file")


def _table_line(row: Mapping[str, Any]) -> str:
    place = row["file"]
    if row["frame"] is not None:
        place += f", frame {row['frame']} at {row['time']:.2f} s"
    if not row["faces"]:
        return _TABLE_LINE.format(
            "-", "error" if row["error"] else "no face", "", "", one_line(place)
        )
    if covered := covered_parts(row["eyes_visible"], row["mouth_visible"]):
        place += f" ({covered})"
    return _TABLE_LINE.format(
        row["face"] if row["track_id"] is None else f"#{row['track_id']}",
        one_line(row["expression"] or "unreadable"),
        "" if row["confidence"] is None else f"{row['confidence']:.0%}",
        "{x0:.0f}, {y0:.0f}, {x1:.0f}, {y1:.0f}".format_map(row),
        one_line(place),
    )


def require_parquet() -> None:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError:
        raise ImportError("Parquet needs pyarrow: pip install pyarrow") from None


def parquet_writer(
    columns: Columns, path: Path, metadata: Mapping[str, str], stack: ExitStack
) -> Write:
    import pyarrow
    import pyarrow.parquet

    names = {str: "string", int: "int64", float: "float64", bool: "bool"}
    schema = pyarrow.schema([(name, names[kind]) for name, kind in columns.items()], metadata)
    file = stack.enter_context(open(path, "wb"))  # noqa: SIM115
    writer = stack.enter_context(pyarrow.parquet.ParquetWriter(file, schema))
    group: list[Sequence[Any]] = []

    def write_group() -> None:
        if group:
            cells = [list(column) for column in zip(*group, strict=True)]
            writer.write_table(pyarrow.table(cells, schema=schema))
            group.clear()

    def write(rows: Sequence[Sequence[Any]]) -> None:
        group.extend(rows)
        if len(group) * len(columns) >= _CELLS_PER_GROUP:
            write_group()

    stack.callback(write_group)
    return write
