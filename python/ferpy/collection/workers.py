"""Runs a job's files on all cores, and gives their pieces back in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import batched, groupby, takewhile

from ferpy.collection.inputs import Task
from ferpy.collection.job import Job
from ferpy.collection.pieces import Piece, Spool
from ferpy.collection.reading import pieces_of

# For each task in turn, its pieces, which must be used up before the next are taken.
Outcomes = Generator[Iterable[Piece]]
_PHOTOS_PER_BATCH = 32


def available_cores() -> int:
    return os.process_cpu_count() or 1


def run_here(job: Job, tasks: Sequence[Task], workers: int) -> Outcomes:
    if workers > 1 and len(tasks) > 1:
        yield from _on_threads(job, tasks, workers)
        return
    for task in tasks:
        with closing(pieces_of(job, task)) as pieces:
            yield pieces


def _on_threads(job: Job, tasks: Sequence[Task], workers: int) -> Outcomes:
    # Threads are enough, since decoding and the core both run without the GIL.
    stopped = threading.Event()

    def work(batch: list[Task]) -> list[Iterable[Piece]]:
        if not batch[0].is_video:
            return [list(pieces_of(job, task)) for task in batch if not stopped.is_set()]
        spool = Spool()
        with closing(pieces_of(job, batch[0])) as pieces:
            spool.add_pieces(takewhile(lambda _: not stopped.is_set(), pieces))
        return [spool.drain()]

    with ThreadPoolExecutor(workers) as pool:
        try:
            for _, future in ahead(tasks, workers, lambda batch: pool.submit(work, batch)):
                yield from future.result()
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)


def ahead[Future](
    tasks: Sequence[Task], workers: int, submit: Callable[[list[Task]], Future]
) -> Iterator[tuple[list[Task], Future]]:
    """Batches with their futures, submitted only far enough ahead to keep the workers busy.

    A batch is some photos, or one video.
    """
    photos = max(1, min(_PHOTOS_PER_BATCH, len(tasks) // (4 * workers)))
    pending: deque[tuple[list[Task], Future]] = deque()
    for is_video, alike in groupby(tasks, lambda task: task.is_video):
        for batch in map(list, batched(alike, 1 if is_video else photos, strict=False)):
            pending.append((batch, submit(batch)))
            if len(pending) > 3 * workers:
                yield pending.popleft()
    while pending:
        yield pending.popleft()
