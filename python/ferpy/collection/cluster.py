"""Runs a job's files on a Dask cluster, and gives their pieces back in order."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from ferpy.collection.inputs import Task
from ferpy.collection.job import Job
from ferpy.collection.pieces import Piece, Spool
from ferpy.collection.reading import failure, pieces_of
from ferpy.collection.workers import Outcomes, ahead
from ferpy.names import public_name

_BYTES_PER_FETCH = 2**22
_MOST_ATTEMPTS = 3
_CONNECT_SECONDS = 10
_WATCH_SECONDS = 2
_LEAST_AHEAD = 4  # batches' worth of workers to plan for, since more may join


def require_dask() -> None:
    try:
        import distributed  # noqa: F401
    except ImportError:
        raise ImportError("a scheduler needs Dask: pip install 'dask[distributed]'") from None


def run_on_cluster(
    job: Job, tasks: Sequence[Task], scheduler: str, tell: Callable[[str], None]
) -> Outcomes:
    from distributed import Client

    name = public_name(scheduler)
    try:
        client = Client(scheduler, set_as_default=False, timeout=_CONNECT_SECONDS)
    except OSError:
        raise ConnectionError(f"{name}: no Dask scheduler answers there") from None
    log = logging.getLogger("distributed.client")
    log.addFilter(_is_no_error)  # such as its failures to reconnect; ours says it all
    try:
        cluster = _Cluster(client, replace(job, folder=os.getcwd()), tell)
        threads = max(sum(client.nthreads().values()), _LEAST_AHEAD)
        for batch, future in ahead(tasks, threads, cluster.submit):
            yield from cluster.collect(batch, future)
    except Exception as error:
        if client.status == "running" and not _is_lost_connection(error):
            raise
        raise ConnectionError(f"{name}: the Dask scheduler was lost") from None
    finally:
        client.close()
        log.removeFilter(_is_no_error)


def _is_no_error(record: logging.LogRecord) -> bool:
    return record.levelno < logging.ERROR


def _is_lost_connection(error: BaseException) -> bool:
    from distributed.comm import CommClosedError

    return isinstance(error, CancelledError | CommClosedError)


class _Cluster:
    def __init__(self, client: Any, job: Job, tell: Callable[[str], None]) -> None:
        self._client, self._job, self._tell = client, job, tell

    def submit(self, batch: list[Task]) -> Any:
        work = _park_video if batch[0].is_video else _read_photos
        return self._client.submit(work, self._job, batch, pure=False)

    def collect(self, batch: list[Task], future: Any) -> list[Iterable[Piece]]:
        from distributed import KilledWorker

        try:
            for _ in range(_MOST_ATTEMPTS):
                result = self._wait(future)
                if not isinstance(result, _Parked):
                    return list(result)
                if spool := self._fetch(result):
                    return [spool.drain()]
                future = self.submit(batch)
            reason = "its results could not be fetched from the workers"
        except KilledWorker:  # Dask has already retried it; find the file at fault
            if len(batch) > 1:
                return [self.collect([task], self.submit([task]))[0] for task in batch]
            reason = "kills each worker that reads it"
        return [list(failure(self._job, batch[0], reason))]

    def _wait(self, future: Any) -> Any:
        from distributed import TimeoutError, wait

        told = False
        while not future.done():
            try:
                with self._client.as_current():
                    wait(future, _WATCH_SECONDS)
            except TimeoutError:
                deserted = not self._client.nthreads()
                if deserted and not told:
                    self._tell("The cluster has no workers; waiting for one to join.")
                told = deserted
        return future.result()

    def _fetch(self, parked: _Parked) -> Spool | None:
        """None if the worker went away, or Dask made it drop the file."""
        spool = Spool()
        for offset in range(0, parked.size, _BYTES_PER_FETCH):
            # `run` does not queue behind the videos that keep the worker's threads busy.
            replies = self._client.run(
                _read_part, parked.path, offset, workers=[parked.worker], on_error="ignore"
            )
            if parked.worker not in replies:
                return None
            spool.file.write(replies[parked.worker])
        return spool


class _Parked:
    """A video's pieces on its worker's disk, for as long as the worker holds this object."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        from distributed import get_worker

        worker = get_worker()
        file = tempfile.NamedTemporaryFile(dir=worker.local_directory)  # noqa: SIM115
        self._spool = Spool(file)
        self._spool.add_pieces(pieces)
        file.flush()
        self.worker, self.path, self.size = worker.address, file.name, file.tell()

    def __getstate__(self) -> dict[str, Any]:
        return {"worker": self.worker, "path": self.path, "size": self.size}


def _park_video(job: Job, batch: list[Task]) -> _Parked:
    return _Parked(pieces_of(job, batch[0]))


def _read_photos(job: Job, batch: list[Task]) -> list[list[Piece]]:
    return [list(pieces_of(job, task)) for task in batch]


def _read_part(path: str, offset: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset)
        return file.read(_BYTES_PER_FETCH)
