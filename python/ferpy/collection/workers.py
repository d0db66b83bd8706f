"""Runs a job's files on all cores or on a Dask cluster, and gives their rows back in order."""

from __future__ import annotations

import copy
import os
import pickle
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, islice, takewhile
from typing import Any

from ferpy.collection.job import Job, Task
from ferpy.rows import Row

Outcomes = Generator[tuple[Task, Iterable[Row]], None, None]
_PHOTOS_PER_BATCH = 32


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(
    job: Job, tasks: Sequence[Task], workers: int | None = None, scheduler: str | None = None
) -> Outcomes:
    """Each task with its rows, which must be used up before the next is taken."""
    workers = available_cores() if workers is None else workers
    if workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    if scheduler:
        return _on_cluster(job, tasks, scheduler)
    if workers == 1 or len(tasks) == 1:
        return ((task, job.rows(task)) for task in tasks)
    return _on_threads(job, tasks, workers)


def _on_threads(job: Job, tasks: Sequence[Task], workers: int) -> Outcomes:
    # Threads are enough, since decoding and the core both run without the GIL.
    stopped = threading.Event()

    def work(batch: list[Task]) -> list[Iterable[Row]]:
        if batch[0].is_video:
            return [_spooled(takewhile(lambda _: not stopped.is_set(), job.rows(batch[0])))]
        return [list(job.rows(task)) for task in batch if not stopped.is_set()]

    with ThreadPoolExecutor(workers) as pool:
        try:
            for batch, future in _ahead(tasks, workers, lambda batch: pool.submit(work, batch)):
                yield from zip(batch, future.result(), strict=True)
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)


def _spooled(rows: Iterator[Row]) -> Iterator[Row]:
    """Keep a long video's rows on disk while they wait for their turn."""
    spool = tempfile.TemporaryFile()  # noqa: SIM115 - the reader below closes it
    while part := list(islice(rows, 1000)):
        pickle.dump(part, spool)

    def replay() -> Iterator[Row]:
        with spool:
            spool.seek(0)
            while spool.peek(1):
                yield from pickle.load(spool)

    return replay()


def _on_cluster(job: Job, tasks: Sequence[Task], scheduler: str) -> Outcomes:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'dask[distributed]'") from None

    job = copy.copy(job)
    job.folder = os.getcwd()
    with Client(scheduler, set_as_default=False) as client:

        def submit(batch: list[Task]) -> Any:
            return client.submit(_rows_of, job, batch, pure=False)

        def collect(batch: list[Task], future: Any) -> list[list[Row]]:
            try:
                return list(future.result())
            except KilledWorker:  # Dask has already retried it; find the file at fault
                if len(batch) == 1:
                    return [
                        [job.layout.error_row(batch[0].name, "kills each worker that reads it")]
                    ]
                return [collect([task], submit([task]))[0] for task in batch]

        for batch, future in _ahead(tasks, max(sum(client.nthreads().values()), 4), submit):
            yield from zip(batch, collect(batch, future), strict=True)


def _rows_of(job: Job, batch: list[Task]) -> list[list[Row]]:
    return [list(job.rows(task)) for task in batch]


def _ahead(
    tasks: Sequence[Task], workers: int, submit: Callable[[list[Task]], Any]
) -> Iterator[tuple[list[Task], Any]]:
    """Batches with their futures, submitted only far enough ahead to keep the workers busy."""
    photos = max(1, min(_PHOTOS_PER_BATCH, len(tasks) // (4 * workers)))
    pending: deque[tuple[list[Task], Any]] = deque()
    for is_video, alike in groupby(tasks, lambda task: task.is_video):
        while batch := list(islice(alike, 1 if is_video else photos)):
            pending.append((batch, submit(batch)))
            if len(pending) > 3 * workers:
                yield pending.popleft()
    while pending:
        yield pending.popleft()
