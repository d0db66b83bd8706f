"""Everything that a job will write, checked before any work."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from ferpy.collection.annotation import check_annotation
from ferpy.collection.inputs import Task
from ferpy.collection.job import Products
from ferpy.collection.pieces import TableName
from ferpy.collection.tables import Target
from ferpy.files import Output, check_outputs

_DRAWABLE = ("pose", "mesh")


@dataclass(frozen=True)
class Plan:
    targets: Sequence[Target]
    report: Output | None
    timeline: Output | None

    @property
    def files(self) -> list[Output]:
        """Those that are written once the job is complete."""
        tables = (target.output for target in self.targets if not target.is_stream)
        return list(filter(None, [*tables, self.report, self.timeline]))

    @property
    def journal_path(self) -> Path | None:
        """None for a job that cannot resume, since its rows are gone once they are printed."""
        prints_rows = any(target.table == "rows" and target.is_stream for target in self.targets)
        return None if prints_rows or not self.files else Path(f"{self.files[0].path}.progress")

    def check(
        self,
        tasks: Sequence[Task],
        other_inputs: Iterable[str | os.PathLike[str] | None],
        overwrite: bool,
    ) -> None:
        if sum(target.output is None for target in self.targets) > 1:
            raise ValueError("only one table can go to standard output; give the others a file")
        if self.timeline and not (len(tasks) == 1 and tasks[0].is_video):
            raise ValueError("a timeline shows one video; a report shows any number")
        drawn = [check_annotation(task, overwrite) for task in tasks if task.annotate]
        sources = (file for task in tasks for file in task.files())
        check_outputs([*self.files, *drawn], chain(sources, other_inputs))

    def products(
        self, report_faces: bool, draw: Collection[str], show: bool, overwrite: bool
    ) -> Products:
        if unknown := [name for name in draw if name not in _DRAWABLE]:
            raise ValueError(f"draw takes {' and '.join(_DRAWABLE)}, not {unknown[0]!r}")
        if report_faces and not self.report:
            raise ValueError("there is no report to show the faces in; name one")
        recording = bool(self.report or self.timeline)
        tables: set[TableName] = {"summary", "marker_summary"}
        tables |= {target.table for target in self.targets} | ({"episodes"} if recording else set())
        return Products(
            frozenset(tables),
            recording=recording,
            portraits=report_faces,
            draw_pose="pose" in draw,
            draw_mesh="mesh" in draw,
            show=show,
            writes_files=bool(self.files),
            overwrite=overwrite,
        )


def report_output(path: str | os.PathLike[str] | None, overwrite: bool) -> Output | None:
    if path is None:
        return None
    from ferpy.report.page import REPORT

    return Output(path, REPORT, overwrite)


def timeline_output(path: str | os.PathLike[str] | None, overwrite: bool) -> Output | None:
    if path is None:
        return None
    from ferpy.report.picture import TIMELINE

    return Output(path, TIMELINE, overwrite)
