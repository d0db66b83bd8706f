"""Where a job's results wait until it is complete, and from where it resumes."""

import fcntl
import json
import os
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from ferpy.collection.pieces import Ending, Piece, PieceKind

_OPENING = b"ferpy journal 1\n"
_MARKS = ("settings", "begin", "unrepeatable", "end")


class Entry(NamedTuple):
    """The place of one file's pieces."""

    fingerprint: str | None  # of the file as it was read, and of what was made of it
    first: int
    stop: int
    ending: Ending | None  # None for a recording that a crash cut short


class Journal:
    """A line for each piece: a checksum, its kind and its content as JSON.

    It is only ever appended to, so that after a crash it is good up to its first damaged line.
    Without a `path` it is a temporary file.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.finished: dict[str, Entry] = {}  # by the task's key
        self.takes: dict[str, list[Entry]] = defaultdict(list)  # of sources that cannot be repeated
        self._file: IO[bytes] = open(path, "a+b") if path else tempfile.TemporaryFile()  # noqa: SIM115
        self._key, self._fingerprint, self._first = "", None, 0
        self._is_open = self._is_take = False
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._file.seek(0)
            if not _OPENING.startswith(self._file.read(len(_OPENING))):
                raise FileExistsError(f"{path}: is in the way of this job's record; remove it")
        except BaseException as error:
            self._file.close()
            if isinstance(error, BlockingIOError):
                raise OSError(f"{path}: another ferpy is writing it") from None
            raise

    def load(self) -> Any:
        """Take up what an earlier run finished, and return its settings."""
        settings, offset = None, self._file.seek(len(_OPENING))
        for line in self._file:
            checksum, _, body = line.partition(b" ")
            if checksum != _checksum(body):
                break
            kind, _, text = body.decode().partition(" ")
            if kind == "settings":
                settings = json.loads(text)
            elif kind in _MARKS:
                self._mark(kind, json.loads(text), offset, offset + len(line))
            offset += len(line)
        self._cut_short(offset)
        self._good = offset
        return settings

    def resume(self) -> None:
        """Drop the damaged end that `load` found."""
        self._file.truncate(self._good)
        self._file.seek(self._good)

    def restart(self, settings: Any) -> None:
        self.finished.clear()
        self.takes.clear()
        self._file.truncate(0)
        self._file.seek(0)
        self._file.write(_OPENING)
        self._write("settings", settings)

    def begin(self, key: str, fingerprint: str | None) -> None:
        self._write("begin", [key, fingerprint])

    def add(self, piece: Piece) -> None:
        self._write(*piece)

    def _write(self, kind: str, content: Any) -> None:
        body = f"{kind} {json.dumps(content, separators=(',', ':'))}\n".encode()
        first = self._file.seek(0, os.SEEK_END)
        self._file.write(_checksum(body) + b" " + body)
        self._file.flush()
        self._mark(kind, content, first, self._file.tell())

    def _mark(self, kind: str, content: Any, first: int, stop: int) -> None:
        if kind == "begin":
            self._cut_short(first)
            (self._key, self._fingerprint), self._first = content, stop
            self._is_open, self._is_take = True, False
        elif kind == "unrepeatable":
            self._is_take, self._first = True, stop
        elif kind == "end":
            entry = Entry(self._fingerprint, self._first, stop, Ending(*content))
            self._is_open = False
            if self._is_take:
                self.takes[self._key].append(entry)
                self.finished.pop(self._key, None)
            else:
                self.finished[self._key] = entry

    def _cut_short(self, stop: int) -> None:
        if self._is_open and self._is_take and stop > self._first:
            self.takes[self._key].append(Entry(None, self._first, stop, None))
        self._is_open = False

    def entries(self, key: str) -> list[Entry]:
        """All that belongs in the results for one task."""
        return [*self.takes.get(key, ()), *filter(None, [self.finished.get(key)])]

    def pieces(self, entry: Entry, kinds: Collection[str]) -> Iterator[Piece]:
        offset = entry.first
        while offset < entry.stop:
            self._file.seek(offset)
            line = self._file.readline()
            offset += len(line)
            _, kind, text = line.decode().split(" ", 2)
            if kind in kinds:
                yield Piece(cast(PieceKind, kind), json.loads(text))

    def close(self, keep: bool) -> None:
        """A journal with nothing to resume from is not kept in any case."""
        with self._file:
            self._cut_short(self._file.seek(0, os.SEEK_END))
            if self.path and not (keep and (self.finished or self.takes)):
                self.path.unlink(missing_ok=True)


def _checksum(body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body)
