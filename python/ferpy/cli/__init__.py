"""The `ferpy` command."""

import sys

import typer

from ferpy.cli import analyze, info, study
from ferpy.cli.console import complain
from ferpy.files import describe

app = typer.Typer(
    help="Reads facial expressions: what faces show, not what people feel.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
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


def main() -> None:
    """Exits with 0 if all went well, 1 if anything failed, 2 for bad usage, 130 if interrupted."""
    try:
        app(prog_name="ferpy")
    except (OSError, ValueError, ImportError) as error:
        complain(describe(error))
        sys.exit(1)
