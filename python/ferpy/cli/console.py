"""Messages and progress. They go to standard error, which leaves standard output to results."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ferpy.files import one_line
from ferpy.progress import Progress

_QUIET_SECONDS = 10


def tell(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def complain(message: str) -> None:
    tell(f"ferpy: {message}")


@contextmanager
def progress(bar: bool = True) -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(what: str, done: int, total: int | None) -> None:
            nonlocal last
            if time.monotonic() - last > _QUIET_SECONDS:
                last = time.monotonic()
                tell(f"{what}: {done}" + (f" of {total}" if total else ""))

        yield log
        return

    from rich import progress as rich
    from rich.console import Console

    columns = rich.TextColumn("{task.description}", markup=False), rich.BarColumn()
    with rich.Progress(
        *columns,
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not bar,
    ) as display:
        task = display.add_task("", total=None)
        yield lambda what, done, total: display.update(
            task, description=one_line(what), completed=done, total=total
        )
