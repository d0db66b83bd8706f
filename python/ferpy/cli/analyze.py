"""`ferpy analyze`."""

import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from ferpy.cli.console import complain, progress
from ferpy.cli.options import MODEL, OVERWRITE, SENSITIVITY, finding_faces, option, section
from ferpy.collection.analysis import Analysis
from ferpy.collection.api import analyze_files
from ferpy.collection.formats import Format
from ferpy.collection.settings import MIN_QUALITY
from ferpy.collection.tables import STANDARD_OUTPUT
from ferpy.files import one_line
from ferpy.video.live import Live

_FOR_WRITING = "output format summary episodes events report report_faces timeline annotate draw"
_FOR_WRITING += " show overwrite restart"


def _seconds(names: str, help: str, default: float | None = None) -> dict[str, Any]:
    return option(names, float, help, default, metavar="SECONDS")


def _file(names: str, help: str) -> dict[str, Any]:
    return option(names, str, help, metavar="FILE")


@click.argument("inputs", nargs=-1)
@section(
    "Live sources",
    option("--camera", int, "Read this camera until Ctrl-C."),
    option("--live", bool, "Skip stale frames of a pipe or address, as of a camera."),
    _seconds("--timeout", "A source that is silent for this long is lost.", Live.timeout),
    _seconds("--reconnect", "Try a lost one again for this long; may be inf.", Live.reconnect),
)
@section(
    "Outputs",
    _file("--output -o", "A row for each face in each frame."),
    option(
        "--format",
        click.Choice([each.value for each in Format]),
        "Of those rows; by default, as named.",
    ),
    _file("--summary", "A row for each track, or track and marker."),
    _file("--episodes", "A row for each spell of an expression."),
    _file("--events", "Events as JSON Lines; - prints them at once."),
    option("--report", Path, "One HTML page about all the videos."),
    option("--report-faces", bool, "Show faces in the report."),
    option("--timeline", Path, "A picture of one video's scores."),
    option("--annotate", Path, "Draw the faces: to a file for one input, else to a folder."),
    option("--draw", str, "Also draw these.", metavar="pose,mesh"),
    option("--show", bool, "Show a video in a window; Q closes it."),
    OVERWRITE,
)
@section(
    "More columns",
    option("--raw", bool, "The scores before smoothing."),
    option("--regions", bool, "The eyes', mouth's and whole face's scores and vote."),
    option("--blendshapes", bool, "By MediaPipe's names."),
    option("--mesh", bool, "x, y and z of 478 points."),
)
@finding_faces(MODEL, SENSITIVITY)
@section(
    "Video",
    _seconds("--start", "Begin here.", 0.0),
    _seconds("--end", "Stop here."),
    _seconds("--every", "Take the middle frame of each stretch."),
    option("--rate", float, "Read each folder of photos as a video.", metavar="PER_SECOND"),
    _seconds("--smoothing", "How far a track's scores are averaged.", 0.2),
    _seconds("--max-gap", "How long an unseen face keeps its id.", 1.0),
    option("--max-faces", int, "The most faces to follow at once.", 256),
)
@section(
    "Studies",
    option("--single", bool, "One participant a video; ignore passers-by."),
    option("--baseline", str, "Read faces against these seconds at rest.", metavar="FROM:TO|FILE"),
    option("--markers", Path, "A table of stimuli: name, start, end, and maybe file."),
    _seconds("--min-duration", "A shorter spell is no episode or event.", 0.25),
    option("--min-quality", float, "Poorer faces count in no summary or episode.", MIN_QUALITY),
)
@section(
    "Running",
    option("--workers", int, "Files at a time; by default, one a core."),
    option("--threads", int, "That share one file's work."),
    option("--scheduler", str, "Run on this Dask cluster.", metavar="ADDRESS"),
    option("--restart", bool, "Discard an unfinished job."),
)
def analyze(
    inputs: tuple[str, ...],
    camera: int | None,
    live: bool,
    timeout: float,
    reconnect: float,
    **options: Any,
) -> None:
    """Find faces and their expressions. A bad file is reported, and stops nothing else.

    INPUTS are photos, videos, folders, globs, addresses, devices, or - for a pipe. After an
    interruption, run the same command again to resume.
    """
    if bool(inputs) == (camera is not None):
        raise click.UsageError("give photos, videos or folders, or else --camera N")
    opened = partial(Live, timeout=timeout, reconnect=reconnect, finite=False if live else None)
    sources = [opened(name) if live or Live.accepts(name) else name for name in inputs]
    outputs = {name: options.pop(name) for name in _FOR_WRITING.split()}
    analysis = analyze_files(
        sources if camera is None else opened(camera), tell=complain, **options
    )
    _write(analysis, **outputs)


def _write(analysis: Analysis, output: str | None, draw: str | None, **options: Any) -> None:
    format, summary, episodes, events, report = (
        options[name] for name in ("format", "summary", "episodes", "events", "report")
    )
    if output is None and (format or not (report or episodes or events or summary == "-")):
        output = STANDARD_OUTPUT
    prints = STANDARD_OUTPUT in (output, summary, episodes, events)
    drawn = [name.strip() for name in (draw or "").split(",") if name.strip()]
    with progress(bar=not (prints and sys.stdout.isatty())) as show_progress:
        outcome = analysis.write(output, draw=drawn, progress=show_progress, **options)
    is_for_reading = output == STANDARD_OUTPUT and format in (None, Format.table.value)
    for row in () if summary or report else outcome.summary:
        print(one_line(_summary_line(row)), file=sys.stdout if is_for_reading else sys.stderr)
    if outcome.errors and outcome.files > 1:
        complain(f"{len(outcome.errors)} of {outcome.files} files had an error")
    sys.exit(1 if outcome.errors else 0)


def _summary_line(row: Mapping[str, Any]) -> str:
    place = f"{row['file']}, {row['marker']}" if "marker" in row else row["file"]
    if not row["frames"]:
        return f"{place}: no face"
    seen = "track {track_id}, {first_time:.2f} to {last_time:.2f} s, {frames} frames".format_map(
        row
    )
    if not row["usable_frames"]:
        return f"{place}: {seen}, none usable"
    leading = "mostly {expression} ({confidence:.0%})".format_map(row)
    return f"{place}: {seen}, {row['usable_share']:.0%} usable, {leading}"
