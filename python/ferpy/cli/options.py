"""Options that several commands share. Each has the name of the library's argument."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


class _Option(click.Option):
    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


class Command(click.Command):
    """Lists its options under their headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
        for heading, some in groupby(options, lambda each: getattr(each, "heading", "Help")):
            with formatter.section(heading):
                formatter.write_dl([row for each in some if (row := each.get_help_record(ctx))])


def option(
    names: str, kind: Any, help: str, default: Any = None, **settings: Any
) -> dict[str, Any]:
    """`kind` is a type or Click's; `bool` makes a flag."""
    typed = {"is_flag": True} if kind is bool else {"type": kind}
    usual = {} if default is None else {"default": default, "show_default": True}
    return {"names": names.split(), "help": help, **typed, **usual, **settings}


def section(heading: str, *options: dict[str, Any]) -> Decorator:
    def add(command: Any) -> Any:
        for settings in map(dict, reversed(options)):
            names = settings.pop("names")
            command = click.option(*names, cls=_Option, heading=heading, **settings)(command)
        return command

    return add


def _rotation(_context: click.Context, _option: click.Parameter, text: str) -> int | str:
    return text if text == "auto" else int(text)


MODEL = option("--model", Path, "A file from `ferpy train`.")
SENSITIVITY = option("--sensitivity", float, "0 to 2: more finds fainter expressions.", 1.0)
OVERWRITE = option("--overwrite", bool, "Let outputs replace files that ferpy did not write.")
_FINDING = (
    option("--detector", Path, "A detector file, in place of the built-in."),
    option("--min-face", int, "The smallest face to look for, in pixels.", 32),
    option("--threshold", float, "The least detection score; by default the detector's."),
    option(
        "--rotate",
        click.Choice(["0", "90", "180", "270", "auto"]),
        "Degrees clockwise that make the picture upright; auto is for photos.",
        "0",
        callback=_rotation,
    ),
    option("--bit-depth", int, "How many of 16 bits the pixels fill."),
)


def finding_faces(*others: dict[str, Any]) -> Decorator:
    return section("Finding and reading faces", *others, *_FINDING)
