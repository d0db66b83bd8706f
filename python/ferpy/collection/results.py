"""A job's results, put together from its files' pieces."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ferpy.collection.job import Job
from ferpy.collection.pieces import Ending, Piece, TableName
from ferpy.collection.tables import columns_of
from ferpy.report.recording import Recording
from ferpy.report.timeline import Timeline

if TYPE_CHECKING:
    import pandas

    from ferpy.report.page import Report

RECORDING_TABLES: tuple[TableName, ...] = ("summary", "marker_summary", "episodes")


class Outcome(NamedTuple):
    """How a job that wrote its results went."""

    files: int
    errors: dict[str, str]  # why each file that failed did
    passed_over: int  # files in folders that are neither photos nor videos
    summary: list[dict[str, Any]]  # the summary's rows


class Tables(NamedTuple):
    """The findings of a job's videos. `attrs["ferpy"]` of each table is the provenance."""

    summary: pandas.DataFrame  # a row for each track; with markers, for each track and marker
    episodes: pandas.DataFrame
    recordings: list[Recording]
    errors: dict[str, str]  # why each file that failed did
    provenance: Mapping[str, Any]

    def plot(self) -> Report:
        """The report, which a notebook shows as it is and `save` writes."""
        from ferpy.report.page import Report

        return Report(self.recordings, self.provenance)


def records(job: Job, table: TableName, rows: Iterable[Iterable[Any]]) -> list[dict[str, Any]]:
    columns = columns_of(job, table)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def recording_of(job: Job, name: str, pieces: Iterable[Piece]) -> Recording:
    """A video that failed has an empty one, with its error."""
    recording, error = None, None
    tables: dict[str, list[dict[str, Any]]] = {table: [] for table in RECORDING_TABLES}
    for kind, content in pieces:
        if kind == "recording":
            recording = Recording.from_dict(content)
        elif kind == "end":
            error = Ending(*content).error
        elif kind in ("summary", "marker_summary", "episodes"):
            tables[kind] += (row | {"file": name} for row in records(job, kind, content))
    if recording is None:
        recording = Recording(name, Timeline(job.layout.labels, job.analyzer.unit_names), 0, 0)
    return recording._replace(
        file=name,
        summary=tables["summary"],
        marker_summary=tables["marker_summary"],
        episodes=tables["episodes"],
        error=error,
    )
