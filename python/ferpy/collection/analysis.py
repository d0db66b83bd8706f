"""A job that is ready to run, and the three forms that its results take."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fercore import __version__
from ferpy.collection.annotation import with_annotations
from ferpy.collection.formats import Format
from ferpy.collection.inputs import Task, require_videos
from ferpy.collection.job import Job, Products
from ferpy.collection.pieces import TableName
from ferpy.collection.plan import Plan, report_output, timeline_output
from ferpy.collection.results import RECORDING_TABLES, Outcome, Tables, recording_of
from ferpy.collection.runner import Runner
from ferpy.collection.tables import Target, columns_of
from ferpy.collection.writing import Writing
from ferpy.progress import Progress
from ferpy.rows import Row, to_pandas

if TYPE_CHECKING:
    import pandas

    from ferpy.report.page import Report

type Place = str | os.PathLike[str] | None


class Analysis(Iterator[dict[str, Any]]):
    """Made by `analyze_files`. It yields rows as they are computed, each a dict by column; a bad
    file is a row whose "error" says why. `tables`, `plot` and `write` each run the whole job."""

    def __init__(
        self,
        job: Job,
        tasks: Sequence[Task],
        passed_over: int,
        other_inputs: Sequence[str | os.PathLike[str]],
        runner: Runner,
    ) -> None:
        self._job, self._tasks, self._other_inputs = job, tasks, other_inputs
        self._runner = runner
        self.passed_over = passed_over  # files in folders that are neither photos nor videos
        has_markers = any(task.markers for task in tasks)
        self._summary: TableName = "marker_summary" if has_markers else "summary"
        self._rows = runner.rows(job, tasks)

    @property
    def provenance(self) -> dict[str, Any]:
        """ferpy's version, the model, and every setting that changes a result."""
        job = self._job
        return {"version": __version__, **job.analyzer.settings, **job.settings.to_dict()}

    def __next__(self) -> dict[str, Any]:
        return dict(zip(self._job.layout.columns, next(self._rows), strict=True))

    def close(self) -> None:
        """Stop computing rows."""
        self._rows.close()

    def to_pandas(self) -> pandas.DataFrame:
        """Compute the rest of the rows, as a table."""
        return self._data_frame("rows", self._rows)

    def tables(self, *, report_faces: bool = False) -> Tables:
        """The videos' summary and episodes, and what their plots need."""
        require_videos(self._tasks, "summaries and episodes")
        products = Products(frozenset(RECORDING_TABLES), recording=True, portraits=report_faces)
        job = replace(self._job, products=products, ends_on_interrupt=self._job.takes_live)
        videos = [task for task in self._tasks if task.is_video or not os.path.isfile(task.key)]
        with closing(self._runner.run(job, videos)) as outcomes:
            recordings = [
                recording_of(job, task.name, self._runner.telling(task, pieces))
                for task, pieces in zip(videos, outcomes, strict=True)
            ]
        summary, episodes = (
            self._data_frame(
                table, (tuple(row.values()) for each in recordings for row in getattr(each, table))
            )
            for table in (self._summary, "episodes")
        )
        errors = {each.file: each.error for each in recordings if each.error}
        return Tables(summary, episodes, recordings, errors, self.provenance)

    def plot(self, *, report_faces: bool = False) -> Report:
        """The report, which a notebook shows as it is."""
        return self.tables(report_faces=report_faces).plot()

    def write(
        self,
        output: Place = None,
        *,
        format: str | None = None,
        summary: Place = None,
        episodes: Place = None,
        events: Place = None,
        report: Place = None,
        report_faces: bool = False,
        timeline: Place = None,
        annotate: Place = None,
        draw: Collection[str] = (),
        show: bool = False,
        overwrite: bool = False,
        restart: bool = False,
        progress: Progress = lambda *_: None,
    ) -> Outcome:
        """Write the rows to `output`, and whatever else is named, as `ferpy analyze` does.

        A table's format follows its name; "-" is standard output. `draw` may hold "pose" and
        "mesh". Every output is checked before any work, and replaces only ferpy's own file of its
        kind unless `overwrite`. After an interruption the same call resumes, unless `restart`.
        """
        job, tasks = self._job, self._tasks
        if not tasks:
            raise ValueError("there are no inputs")
        if any(place is not None for place in (episodes, events, report)):
            require_videos(tasks, "episodes, events and reports")
        if events is not None and job.settings.needs_whole_video:
            raise ValueError("events cannot wait for single or a baseline's span; use episodes")
        if show and (self._runner.scheduler or len(tasks) > 1 or not tasks[0].is_video):
            raise ValueError("show needs one video or live source, and no cluster")
        places: dict[TableName, Place] = {
            "rows": output,
            self._summary: summary,
            "episodes": episodes,
            "events": events,
        }
        asked = None if format is None else Format(format)
        targets = [
            Target(job, table, place, asked if table == "rows" else None, overwrite)
            for table, place in places.items()
            if place is not None
        ]
        plan = Plan(targets, report_output(report, overwrite), timeline_output(timeline, overwrite))
        if annotate is not None:
            tasks = with_annotations(tasks, Path(annotate))
        plan.check(tasks, self._other_inputs, overwrite)
        products = plan.products(report_faces, draw, show, overwrite)
        job = replace(job, products=products, ends_on_interrupt=self._job.takes_live)
        if count := self.passed_over:
            files = "1 file that is" if count == 1 else f"{count} files that are"
            self._runner.tell(f"Passed over {files} no photo or video.")
        writing = Writing(job, tasks, plan, self.provenance, self._runner.tell)
        rows = writing.run(
            lambda some: self._runner.run(job, some), self._summary, progress, restart
        )
        return Outcome(len(tasks), writing.errors, self.passed_over, rows)

    def _data_frame(self, table: TableName, rows: Iterable[Row]) -> pandas.DataFrame:
        frame = to_pandas(columns_of(self._job, table), rows)
        frame.attrs["ferpy"] = self.provenance
        return frame
