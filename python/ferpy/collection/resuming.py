"""Which of an earlier run's results still hold."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ferpy.collection.inputs import Task
from ferpy.collection.job import Job
from ferpy.collection.journal import Journal


def take_up(journal: Journal, settings: Any, tasks: Sequence[Task], restart: bool) -> None:
    """Go on with the job in `journal` if it is this one. Never drop another's work unasked."""
    earlier = journal.load()
    keys = journal.finished.keys() | journal.takes.keys()
    if restart or not keys:
        journal.restart(settings)
    elif earlier == json.loads(json.dumps(settings)) and any(task.key in keys for task in tasks):
        journal.resume()
    else:
        raise ValueError(
            f"{journal.path}: holds an unfinished job with other inputs or settings; run that job "
            "again, choose another name, or add --restart to discard it"
        )


def fingerprints(job: Job, tasks: Sequence[Task]) -> Iterator[str]:
    """For each task, a text that changes with its file, or with what is wanted of it."""
    products = replace(job.products, tables=frozenset(), show=False, overwrite=False)
    wanted = repr((sorted(job.products.tables), products))
    for task in tasks:
        drawn = task.annotate and os.path.realpath(task.annotate)
        asked = wanted if task.is_video or drawn else "rows" in job.products.tables
        text = repr((asked, task.markers, drawn, [_state(file) for file in task.files()]))
        yield hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def _state(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_done(journal: Journal, task: Task, fingerprint: str) -> bool:
    """A file that failed is tried again, since the cause may have been elsewhere."""
    entry = journal.finished.get(task.key)
    return (
        entry is not None
        and entry.fingerprint == fingerprint
        and not (entry.ending and entry.ending.error)
        and (task.annotate is None or task.annotate.exists())
    )
