"""Rows as text or Parquet."""

from __future__ import annotations

import csv
import json
from collections.abc import Callable, Iterable
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from ferpy.files import one_line
from ferpy.results import covered_parts
from ferpy.rows import Row, RowFormat

_ROWS_PER_GROUP = 20_000


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    jsonl = "jsonl"
    parquet = "parquet"

    @classmethod
    def for_file(cls, path: Path | None) -> Format:
        suffix = path.suffix.lower()[1:] if path else "txt"
        return cls.__members__.get({"txt": "table", "ndjson": "jsonl"}.get(suffix, suffix), cls.csv)


def as_cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets a quote in front."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def line_writer(
    kind: Format, layout: RowFormat, out: TextIO, header: bool
) -> Callable[[Row], object]:
    """A function that writes one row of a table, CSV or JSON Lines."""
    if kind is Format.csv:
        writer = csv.writer(out)
        if header:
            writer.writerow(map(as_cell, layout.columns))
        texts = [index for index, kind in enumerate(layout.types.values()) if kind is str]

        def write_csv(row: Row) -> None:
            cells = list(row)
            for index in texts:
                cells[index] = as_cell(cells[index])
            writer.writerow(cells)

        return write_csv
    if kind is Format.table:
        if header:
            out.write(_TABLE_LINE.format("face", "expression", "score", "box", "file"))
        return lambda row: out.write(_table_line(layout, row))
    return lambda row: out.write(_json_object(layout, row) + "\n")


def _json_object(layout: RowFormat, row: Row) -> str:
    return json.dumps(dict(zip(layout.columns, row, strict=True)))


_TABLE_LINE = "{:>4}  {:<12} {:>5}  {:<22}  {}\n"


def _table_line(layout: RowFormat, row: Row) -> str:
    cell = dict(zip(layout.columns, row, strict=True))
    place = cell["file"]
    if cell["frame"] is not None:
        place += f", frame {cell['frame']} at {cell['time']:.2f} s"
    if not cell["faces"]:
        return _TABLE_LINE.format(
            "-", "error" if cell["error"] else "no face", "", "", one_line(place)
        )
    if covered := covered_parts(cell["eyes_visible"], cell["mouth_visible"]):
        place += f" ({covered})"
    return _TABLE_LINE.format(
        cell["face"] if cell["track_id"] is None else f"#{cell['track_id']}",
        one_line(cell["expression"] or "-"),
        f"{cell['confidence']:.0%}" if cell["expression"] else "",
        "{:.0f}, {:.0f}, {:.0f}, {:.0f}".format(cell["x0"], cell["y0"], cell["x1"], cell["y1"]),
        one_line(place),
    )


class JsonArray:
    """Takes JSON Lines, as a text file would, and writes them as one array."""

    def __init__(self, out: TextIO) -> None:
        self._out, self._separator = out, "\n"
        out.write("[")

    def write(self, line: str) -> None:
        self._out.write(self._separator + line.rstrip("\n"))
        self._separator = ",\n"

    def close(self) -> None:
        self._out.write("\n]\n")


def require_parquet() -> None:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError:
        raise ImportError("Parquet needs pyarrow: pip install pyarrow") from None


def write_parquet(json_lines: Iterable[str], layout: RowFormat, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    names = {str: "string", int: "int64", float: "float64", bool: "bool"}
    schema = pyarrow.schema([(name, names[kind]) for name, kind in layout.types.items()])
    records = map(json.loads, json_lines)
    with open(path, "wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(records, _ROWS_PER_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
