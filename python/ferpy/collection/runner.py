"""Where a job's work is done."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from ferpy.collection.cluster import require_dask, run_on_cluster
from ferpy.collection.inputs import Task
from ferpy.collection.job import Job
from ferpy.collection.pieces import Ending, Piece
from ferpy.collection.workers import Outcomes, run_here
from ferpy.progress import Tell
from ferpy.rows import Row


@dataclass(frozen=True)
class Runner:
    workers: int
    scheduler: str | None
    tell: Tell

    def check(self, tasks: Sequence[Task]) -> None:
        if self.workers < 1:
            raise ValueError(f"workers must be at least 1, not {self.workers}")
        if self.scheduler:
            require_dask()
            for task in tasks:
                if not (isinstance(task.source, str) or task.source.scheme):
                    raise ValueError(f"{task.name}: is on this machine, not on the cluster")

    def run(self, job: Job, tasks: Sequence[Task]) -> Outcomes:
        if self.scheduler:
            return run_on_cluster(job, tasks, self.scheduler, self.tell)
        return run_here(job, tasks, self.workers)

    def rows(self, job: Job, tasks: Sequence[Task]) -> Generator[Row]:
        with closing(self.run(job, tasks)) as outcomes:
            for task, pieces in zip(tasks, outcomes, strict=True):
                for kind, content in self.telling(task, pieces):
                    yield from content if kind == "rows" else ()

    def telling(self, task: Task, pieces: Iterable[Piece]) -> Iterator[Piece]:
        """`pieces`, while the user is told the file's notes."""
        for piece in pieces:
            for note in Ending(*piece.content).notes if piece.kind == "end" else ():
                self.tell(f"{task.name}: {note}")
            yield piece
