"""The `ferpy` command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from fercore import __version__
from ferpy.cli import analyze, info, study
from ferpy.cli.console import complain
from ferpy.cli.options import Command
from ferpy.files import describe


@click.group(context_settings={"max_content_width": 100})
@click.version_option(__version__, message="ferpy %(version)s", help="Print the version.")
def app() -> None:
    """Reads facial expressions: what faces show, not what people feel."""


for command in (
    info.demo,
    analyze.analyze,
    study.train,
    study.evaluate,
    study.compare,
    study.stages,
    info.info,
):
    app.command(cls=Command, short_help=str(command.__doc__).partition("\n")[0])(command)


@contextmanager
def _stopping_tidily() -> Iterator[None]:
    """SIGTERM and SIGHUP act as Ctrl-C does, so that no draft is left, but keep their status."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    # One that is ignored, as under nohup, stays so.
    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    except SystemExit, KeyboardInterrupt:
        if received:
            sys.exit(128 + received[0])
        raise
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _run() -> int:
    try:
        return int(app(prog_name="ferpy", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:  # Click would exit with 1
        return 128 + signal.SIGINT


def main() -> None:
    """Exits with 0 if all went well, 1 if anything failed, 2 for bad usage, 130 if interrupted."""
    try:
        with _stopping_tidily():
            sys.exit(_run())
    except (OSError, ValueError, ImportError) as error:
        complain(describe(error))
        sys.exit(1)
