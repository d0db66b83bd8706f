"""The tables that a job can give, and where each goes."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

from ferpy.collection import formats
from ferpy.collection.formats import Columns, Format, Write
from ferpy.collection.job import Job
from ferpy.collection.pieces import TableName
from ferpy.files import Output, is_stream
from ferpy.recordings.episodes import EPISODE_COLUMNS
from ferpy.recordings.summary import summary_columns

STANDARD_OUTPUT = "-"
EVENT_COLUMNS: dict[str, type] = {
    "file": str,
    "kind": str,
    "track_id": int,
    "time": float,
    "expression": str,
    **dict.fromkeys(("onset", "peak", "confidence"), float),
}
_SUMMARY = formats.table_kind(
    "summary", ("file", "track_id", "(?:first_time|marker)"), "quality|has_baseline"
)
_KINDS = {
    "rows": formats.table_kind("table of faces", ("file", "frame", "time", "faces"), "error"),
    "summary": _SUMMARY,
    "marker_summary": _SUMMARY,
    "episodes": formats.table_kind("table of episodes", list(EPISODE_COLUMNS)[:6], "confidence"),
    "events": formats.table_kind("table of events", list(EVENT_COLUMNS)[:4], "confidence"),
}


def columns_of(job: Job, table: TableName) -> Columns:
    if table in ("summary", "marker_summary"):
        return summary_columns(job.layout, table != "summary", job.settings.resting is not None)
    return {"rows": job.layout.types, "episodes": EPISODE_COLUMNS, "events": EVENT_COLUMNS}[table]


class Target:
    """A table and its place, which is checked at once."""

    def __init__(
        self,
        job: Job,
        table: TableName,
        place: str | os.PathLike[str],
        format: Format | None,
        overwrite: bool,
    ) -> None:
        self.table, self._columns = table, columns_of(job, table)
        path, usual = Path(place), Format.jsonl if table == "events" else Format.csv
        is_standard = os.fspath(place) == STANDARD_OUTPUT
        if table == "rows" and (is_standard or path.suffix.lower() == ".txt"):
            usual = Format.table
        self.format = formats.format_for(path, format, usual)
        self.output = None if is_standard else Output(path, _KINDS[table], overwrite)
        self.is_stream = is_standard or is_stream(path)
        if self.format is Format.parquet:
            if self.is_stream:
                raise ValueError("Parquet needs a file: add -o FILE.parquet")
            formats.require_parquet()

    def open_direct(self, stack: ExitStack) -> Write:
        """Rows go out as they are written."""
        out = sys.stdout if self.output is None else _open_text(self.output.path, "a", stack)
        stack.callback(out.flush)
        write = formats.text_writer(self.format, self._columns, out, stack)

        def write_and_flush(rows: Sequence[Sequence[Any]]) -> None:
            write(rows)
            out.flush()

        return write_and_flush

    def open_draft(self, draft: Path, provenance: Mapping[str, Any], stack: ExitStack) -> Write:
        if self.format is Format.parquet:
            metadata = {"software": _KINDS[self.table].stamp, "ferpy": json.dumps(provenance)}
            return formats.parquet_writer(self._columns, draft, metadata, stack)
        return formats.text_writer(self.format, self._columns, _open_text(draft, "w", stack), stack)


def _open_text(path: Path, mode: str, stack: ExitStack) -> TextIO:
    return stack.enter_context(open(path, mode, encoding="utf-8", newline=""))  # type: ignore[return-value]
