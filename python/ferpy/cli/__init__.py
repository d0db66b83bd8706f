"""The `ferpy` command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from fercore import __version__
from ferpy.cli import analyze, info, study
from ferpy.cli.console import complain
from ferpy.files import describe

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    info.demo,
    analyze.analyze,
    study.train,
    study.evaluate,
    study.compare,
    study.stages,
    info.info,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ferpy {__version__}")
        raise typer.Exit


@app.callback()
def _ferpy(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Reads facial expressions: what faces show, not what people feel."""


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
    except (SystemExit, KeyboardInterrupt):
        if received:
            sys.exit(128 + received[0])
        raise
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def main() -> None:
    """Exits with 0 if all went well, 1 if anything failed, 2 for bad usage, 130 if interrupted."""
    try:
        with _stopping_tidily():
            app(prog_name="ferpy")
    except (OSError, ValueError, ImportError) as error:
        complain(describe(error))
        sys.exit(1)
