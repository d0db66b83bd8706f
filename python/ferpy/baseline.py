"""One person's face at rest, against which their scores and action units can be read."""

import os
from collections.abc import Iterable
from typing import Any

import fercore
from ferpy.face import Face
from ferpy.files import Kind, Output
from ferpy.results import Faces

BASELINE = Kind("baseline", opening=rb"(?s)FERCORE\0.{12}kind.{12}baseline")
_MOST_BYTES = 2**16


class Baseline:
    """Mean scores and action units at rest, and no picture. Made by `Analyzer.baseline` or `of`.

    Against it the resting face is neutral with its action units at 0, and a faint expression counts
    for more. It suits the model that it was made with, and is best at the same sensitivity.
    """

    def __init__(self, core: fercore.Baseline) -> None:
        self.core = core

    @classmethod
    def of(cls, *faces: Face | Iterable[Face | Faces]) -> Baseline:
        """From faces of one person at rest, which were read without a baseline."""
        parts: list[Face | Faces] = []
        for given in faces:
            if isinstance(given, (Face, Faces)):
                parts.append(given)
            else:
                parts.extend(given)
        if not parts:
            raise ValueError("the baseline holds no readable face")
        joined = Faces.join(parts)
        return cls(fercore.Baseline.of(joined.schema, joined.records))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Baseline:
        with open(os.fspath(path), "rb") as file:
            data = file.read(_MOST_BYTES)
        try:
            return _from_file(data)
        except fercore.ModelError:
            raise ValueError(f"{os.fsdecode(path)}: is no baseline, or is damaged") from None

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Unless `overwrite`, it replaces no file but another baseline."""
        with Output(path, BASELINE, overwrite).writing() as draft:
            draft.write_bytes(self.core.file())

    @property
    def faces(self) -> int:
        """How many readable faces it was made from."""
        return self.core.faces

    def apply(self, faces: Faces) -> Faces:
        """A copy of `faces`, which were read without a baseline, as read against this one."""
        return faces.with_records(self.core.apply(faces.schema, faces.records))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Baseline) and self.core.file() == other.core.file()

    def __hash__(self) -> int:
        return hash(self.core.file())

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_file, (self.core.file(),)

    def __repr__(self) -> str:
        return f"Baseline(faces={self.faces})"


def _from_file(data: bytes) -> Baseline:
    return Baseline(fercore.Baseline(data))


def core_of(baseline: Baseline | None) -> fercore.Baseline | None:
    if baseline is not None and not isinstance(baseline, Baseline):
        raise TypeError(
            "a baseline must come from Analyzer.baseline or Baseline.load, "
            f"and is no {type(baseline).__name__}"
        )
    return None if baseline is None else baseline.core
