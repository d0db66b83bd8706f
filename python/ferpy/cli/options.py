"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option

_PANEL = "Finding and reading faces"

Model = Annotated[Path | None, Option(help="A file from `ferpy train`.", rich_help_panel=_PANEL)]
Detector = Annotated[
    Path | None, Option(help="A detector file, in place of the built-in.", rich_help_panel=_PANEL)
]
MinFace = Annotated[
    int, Option(help="The smallest face to look for, in pixels.", rich_help_panel=_PANEL)
]
Threshold = Annotated[
    float | None,
    Option(help="The least detection score; by default the detector's.", rich_help_panel=_PANEL),
]
Sensitivity = Annotated[
    float, Option(help="0 to 2: more finds fainter expressions.", rich_help_panel=_PANEL)
]
Rotate = Annotated[
    str,
    Option(
        metavar="0|90|180|270|auto",
        help="Degrees clockwise that make the picture upright; auto is for photos.",
        rich_help_panel=_PANEL,
    ),
]
BitDepth = Annotated[
    int | None, Option(help="How many of 16 bits the pixels fill.", rich_help_panel=_PANEL)
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Let outputs replace files that ferpy did not write.")
]


def rotation(text: str) -> int | Literal["auto"]:
    """The analyzer's `rotate` for the text of `--rotate`."""
    if text not in ("0", "90", "180", "270", "auto"):
        raise BadParameter("--rotate takes 0, 90, 180, 270 or auto")
    return "auto" if text == "auto" else int(text)
