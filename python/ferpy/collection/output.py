"""Where a job's rows go: a terminal or pipe, or a file that survives an interruption."""

from __future__ import annotations

import fcntl
import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple, TextIO, cast

from ferpy.collection.formats import Format, JsonArray, line_writer, require_parquet, write_parquet
from ferpy.files import replacing
from ferpy.rows import RowFormat

_SAVE_SECONDS = 0.25


class Finished(NamedTuple):
    """What is remembered of a file once all its rows are written."""

    name: str
    error: str | None
    tracks: list[dict[str, Any]]


class StreamOutput:
    def __init__(self, out: TextIO, kind: Format, layout: RowFormat) -> None:
        if kind is Format.parquet:
            raise ValueError("Parquet needs a file: add -o FILE.parquet")
        self.earlier: list[Finished] = []
        self._out, self._array = out, JsonArray(out) if kind is Format.json else None
        self.write = line_writer(kind, layout, cast(TextIO, self._array or out), header=True)

    def finish_file(self, finished: Finished) -> None:
        self._out.flush()

    def close(self, complete: bool) -> None:
        if self._array:
            self._array.close()
        self._out.flush()


class FileOutput:
    """Rows are appended as they come, and FILE.progress records how far they are whole.

    That record stays until the job is complete; while it does, the same job takes up from it.
    JSON and Parquet cannot be appended to, so their rows wait in FILE.partial as JSON Lines.
    """

    def __init__(
        self, path: Path, kind: Format, layout: RowFormat, settings: Any, restart: bool
    ) -> None:
        if kind is Format.parquet:
            require_parquet()
        self._path, self._kind, self._layout = path, kind, layout
        self._rows_path = Path(f"{path}.partial") if kind in (Format.json, Format.parquet) else path
        self._record_path = Path(f"{path}.progress")
        self._record = open(self._record_path, "a+", encoding="ascii")  # noqa: SIM115
        try:
            fcntl.flock(self._record, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.earlier, self._whole = self._take_up(
                json.dumps([kind.value, settings]) + "\n", restart
            )
            self._rows = open(self._rows_path, "a", encoding="utf-8", newline="")  # noqa: SIM115
        except BaseException as error:
            self._record.close()
            if isinstance(error, BlockingIOError):
                raise OSError(f"{path}: another ferpy is writing it") from None
            raise
        self._rows.truncate(self._whole)
        self._rows.seek(self._whole)
        self.write = line_writer(kind, layout, self._rows, header=self._whole == 0)
        self._unsaved: list[Finished] = []
        self._saved_at = time.monotonic()

    def _take_up(self, heading: str, restart: bool) -> tuple[list[Finished], int]:
        """The files that an earlier run finished, and the length of their rows."""
        self._record.seek(0)
        lines = [] if restart else [line for line in self._record if line.endswith("\n")]
        if not self._rows_path.exists() or len(lines) < 2:
            lines = [heading]
        if lines[0] != heading:
            raise ValueError(
                f"{self._path}: holds an unfinished job with other inputs or settings; run that "
                "job again, choose another name, or add --restart to discard it"
            )
        saves = [json.loads(line) for line in lines[1:]]
        # After a power cut the record may be ahead of the rows.
        saves = [save for save in saves if save[0] <= self._rows_path.stat().st_size]
        self._record.truncate(sum(map(len, lines[: len(saves) + 1])) if saves else 0)
        self._record.write("" if saves else heading)
        return [Finished(*file) for _, files in saves for file in files], saves[-1][
            0
        ] if saves else 0

    def finish_file(self, finished: Finished) -> None:
        # One assignment, so that Ctrl-C cannot part a file from its rows.
        self._unsaved, self._whole = [*self._unsaved, finished], self._rows.tell()
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save()

    def _save(self) -> None:
        files, self._unsaved, self._saved_at = self._unsaved, [], time.monotonic()
        self._rows.flush()
        if files:
            self._record.write(json.dumps([self._whole, files]) + "\n")
        self._record.flush()

    def close(self, complete: bool) -> None:
        with self._record:
            with self._rows:
                self._save()
            if complete:
                if self._rows_path != self._path:
                    self._convert()
                os.remove(self._record_path)

    def _convert(self) -> None:
        with open(self._rows_path, encoding="utf-8") as lines, replacing(self._path) as draft:
            if self._kind is Format.parquet:
                write_parquet(lines, self._layout, draft)
            else:
                with open(draft, "w", encoding="utf-8") as out:
                    array = JsonArray(out)
                    for line in lines:
                        array.write(line)
                    array.close()
        os.remove(self._rows_path)
