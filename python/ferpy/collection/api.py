"""Collections from Python."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ferpy.analyzer import Analyzer, default_analyzer
from ferpy.collection.inputs import find_files
from ferpy.collection.job import Job, Task
from ferpy.collection.workers import Outcomes, run
from ferpy.rows import RowFormat

if TYPE_CHECKING:
    import pandas


class Rows(Iterator[dict[str, Any]]):
    """A collection's rows as they are computed, each a dict from column to value."""

    def __init__(self, layout: RowFormat, outcomes: Outcomes) -> None:
        self._layout, self._rows = layout, (row for _, rows in outcomes for row in rows)

    def __next__(self) -> dict[str, Any]:
        return dict(zip(self._layout.columns, next(self._rows), strict=True))

    def to_pandas(self) -> pandas.DataFrame:
        """Compute the rest, as a table."""
        return self._layout.to_pandas(self._rows)


def analyze_files(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    analyzer: Analyzer | None = None,
    *,
    every: float | None = None,
    regions: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Rows:
    """Analyse photos and videos, named as files, folders or globs, in a stable order.

    The work runs on `workers` threads (all cores by default), or on the Dask cluster at
    `scheduler`. A bad file is a row whose "error" says why.
    """
    files = find_files([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    job = Job(analyzer or default_analyzer(), every, regions=regions)
    return Rows(job.layout, run(job, [Task(file) for file in files], workers, scheduler))
