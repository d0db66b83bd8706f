"""What the work on one file gives, piece by piece, and where pieces wait for their turn."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, Literal, NamedTuple

# The tables, whose content is a list of rows that begin with the file's name.
type TableName = Literal["rows", "episodes", "events", "summary", "marker_summary"]
# progress: the seconds reached. recording: what a report needs beside the tables.
# unrepeatable: the source cannot be read again. end: an Ending's fields.
type PieceKind = TableName | Literal["progress", "recording", "unrepeatable", "end"]


class Piece(NamedTuple):
    """Its content is plain data, as JSON can hold. A file's last piece is its "end"."""

    kind: PieceKind
    content: Any


class Ending(NamedTuple):
    """How a file went."""

    error: str | None = None
    has_results: bool = False  # a cut-off video has both
    notes: Sequence[str] = ()


class Spool:
    """Keeps objects on disk, so that a long video takes no more memory than a short one."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self.file = file or tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`

    def add(self, item: object) -> None:
        pickle.dump(item, self.file, pickle.HIGHEST_PROTOCOL)

    def add_pieces(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if piece.kind != "progress":
                self.add(piece)

    def __iter__(self) -> Iterator[Any]:
        size = self.file.seek(0, 2)
        self.file.seek(0)
        while self.file.tell() < size:
            yield pickle.load(self.file)

    def drain(self) -> Iterator[Any]:
        with self.file:
            yield from self

    def close(self) -> None:
        self.file.close()

    __del__ = close
