"""A job from its first file to its finished outputs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

from ferpy.collection import resuming
from ferpy.collection.formats import Format, Write
from ferpy.collection.inputs import Task
from ferpy.collection.job import Job
from ferpy.collection.journal import Entry, Journal
from ferpy.collection.pieces import Ending, Piece, TableName
from ferpy.collection.plan import Plan
from ferpy.collection.results import RECORDING_TABLES, recording_of, records
from ferpy.collection.workers import Outcomes
from ferpy.files import Output, discard_drafts
from ferpy.progress import Progress, Tell
from ferpy.report.recording import Recording


class Writing:
    """Pipes and terminals get their rows at once. The others' wait in a journal, and replace the
    earlier files only when all are there."""

    def __init__(
        self, job: Job, tasks: Sequence[Task], plan: Plan, provenance: Mapping[str, Any], tell: Tell
    ) -> None:
        self._job, self._tasks, self._plan = job, tasks, plan
        self._provenance, self._tell = provenance, tell
        self._direct: dict[str, Write] = {}
        self._stack = ExitStack()
        self._journal = Journal(plan.journal_path)
        self.errors: dict[str, str] = {}

    def run(
        self,
        work: Callable[[Sequence[Task]], Outcomes],
        summary: TableName,
        progress: Progress,
        restart: bool,
    ) -> list[dict[str, Any]]:
        """Returns the rows of the table `summary`."""
        complete = False
        try:
            with self._stack:
                resuming.take_up(self._journal, self._provenance, self._tasks, restart)
                drawn = (task.annotate for task in self._tasks if task.annotate)
                if self._journal.path:  # whose lock shows that no other job is writing these
                    discard_drafts([*(output.path for output in self._plan.files), *drawn])
                self._gather(work, progress)
            self._publish()
            complete = True
            return records(self._job, summary, self._rows(summary))
        except KeyboardInterrupt:
            if self._journal.path:
                self._tell("Interrupted. Run the same command again to resume.")
            raise
        finally:
            self._journal.close(keep=not complete)

    def _gather(self, work: Callable[[Sequence[Task]], Outcomes], progress: Progress) -> None:
        journal, tasks = self._journal, self._tasks
        prints = list(resuming.fingerprints(self._job, tasks))
        done = [resuming.is_done(journal, *pair) for pair in zip(tasks, prints, strict=True)]
        if any(done):
            self._tell(f"Resuming: {sum(done)} of {len(tasks)} files are done.")
        for name in (task.name for task in tasks if task.key in journal.takes):
            self._tell(f"{name}: what it recorded before it was cut short is kept.")
        for target in self._plan.targets:
            if target.is_stream:
                self._direct[target.table] = target.open_direct(self._stack)
        remaining = [task for task, is_done in zip(tasks, done, strict=True) if not is_done]
        with closing(work(remaining)) as outcomes:
            for count, (task, fingerprint) in enumerate(zip(tasks, prints, strict=True)):
                if done[count]:
                    entry = journal.finished[task.key]
                    for piece in self._replay(task.name, entry, {*self._direct, "end"}):
                        self._pass_on(task, piece)
                    continue
                journal.begin(task.key, fingerprint)
                for piece in next(outcomes):
                    if piece.kind == "progress":
                        progress(f"{task.name}, at {piece.content:.0f} s", count, len(tasks))
                        continue
                    if piece.kind != "rows" or journal.path or "rows" not in self._direct:
                        journal.add(piece)
                    self._pass_on(task, piece)
                progress("files", count + 1, len(tasks))

    def _pass_on(self, task: Task, piece: Piece) -> None:
        if piece.kind in self._direct:
            self._direct[piece.kind](piece.content)
        elif piece.kind == "unrepeatable":
            self._write_new_files_at_once()
        elif piece.kind == "end":
            ending = Ending(*piece.content)
            for message in filter(None, [*ending.notes, ending.error]):
                self._tell(f"{task.name}: {message}")
            if ending.error:
                self.errors[task.name] = ending.error

    def _write_new_files_at_once(self) -> None:
        """So that what cannot be recorded again can be read during the job, and after a crash."""
        for target in self._plan.targets if len(self._tasks) == 1 else ():
            grows = target.format not in (Format.json, Format.parquet)
            if grows and target.output and not target.output.path.exists():
                self._direct[target.table] = target.open_direct(self._stack)

    def _entries(self, tasks: Iterable[Task]) -> Iterator[tuple[str, Entry]]:
        """With their names. Each take of a live source has its own, since its clock starts anew."""
        for task in tasks:
            for take, entry in enumerate(self._journal.entries(task.key), 1):
                yield task.name if take == 1 else f"{task.name} ({take})", entry

    def _replay(self, name: str, entry: Entry, kinds: Collection[str]) -> Iterator[Piece]:
        """Under the name that the file has now, which an earlier run may have spelled otherwise."""
        for piece in self._journal.pieces(entry, kinds):
            for row in piece.content if piece.kind in self._job.products.tables else ():
                row[0] = name
            yield piece

    def _rows(self, table: TableName) -> Iterator[list[Any]]:
        for name, entry in self._entries(task for task in self._tasks if task.is_video):
            for piece in self._replay(name, entry, {table}):
                yield from piece.content

    def _recordings(self) -> Iterator[Recording]:
        kinds = {*RECORDING_TABLES, "recording", "end"}
        for name, entry in self._entries(task for task in self._tasks if task.is_video):
            if entry.ending:
                yield recording_of(self._job, name, self._journal.pieces(entry, kinds))

    def _publish(self) -> None:
        plan, endings = self._plan, (entry.ending for _, entry in self._entries(self._tasks))
        if not any(ending is None or ending.has_results for ending in endings):
            kept = [str(output.path) for output in plan.files if _holds_something(output)]
            if kept:
                self._tell(f"Nothing could be analysed, so {', '.join(kept)} stays as it was.")
                return
        with ExitStack() as drafts, ExitStack() as files:
            writers: dict[str, Write] = {
                target.table: target.open_draft(
                    drafts.enter_context(target.output.writing()), self._provenance, files
                )
                for target in plan.targets
                if target.output and not target.is_stream
            }
            for name, entry in self._entries(self._tasks) if writers else ():
                for kind, rows in self._replay(name, entry, writers):
                    writers[kind](rows)
        if plan.timeline:
            from ferpy.report.picture import write_timeline

            write_timeline(plan.timeline, list(self._recordings())[-1], self._provenance)
        if plan.report:
            from ferpy.report.page import Report

            Report(self._recordings(), self._provenance).write(plan.report)


def _holds_something(output: Output) -> bool:
    return output.path.exists() and output.path.stat().st_size > 0
