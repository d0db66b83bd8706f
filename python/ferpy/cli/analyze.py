"""`ferpy analyze`."""

import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ferpy.cli import options
from ferpy.cli.console import complain, progress
from ferpy.collection.api import analyze_files
from ferpy.collection.formats import Format
from ferpy.collection.settings import MIN_QUALITY
from ferpy.collection.tables import STANDARD_OUTPUT
from ferpy.files import one_line
from ferpy.video.live import Live


def _in(panel: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


_OUT, _COLUMNS, _VIDEO, _STUDY, _RUN = "Outputs", "More columns", "Video", "Studies", "Running"
_LIVE, _FILE, _SECONDS = "Live sources", "FILE", "SECONDS"


def analyze(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(help="Photos, videos, folders, globs, addresses, devices, or - for a pipe."),
    ] = None,
    camera: Annotated[int | None, _in(_LIVE, "Read this camera until Ctrl-C.")] = None,
    live: Annotated[
        bool, _in(_LIVE, "Skip stale frames of a pipe or address, as of a camera.", "--live")
    ] = False,
    timeout: Annotated[
        float, _in(_LIVE, "A source that is silent for this long is lost.", metavar=_SECONDS)
    ] = Live.timeout,
    reconnect: Annotated[
        float, _in(_LIVE, "Try a lost one again for this long; may be inf.", metavar=_SECONDS)
    ] = Live.reconnect,
    output: Annotated[
        str | None, _in(_OUT, "A row for each face in each frame.", "--output", "-o", metavar=_FILE)
    ] = None,
    format: Annotated[Format | None, _in(_OUT, "Of those rows; by default, as named.")] = None,
    summary: Annotated[
        str | None, _in(_OUT, "A row for each track, or track and marker.", metavar=_FILE)
    ] = None,
    episodes: Annotated[
        str | None, _in(_OUT, "A row for each spell of an expression.", metavar=_FILE)
    ] = None,
    events: Annotated[
        str | None, _in(_OUT, "Events as JSON Lines; - prints them at once.", metavar=_FILE)
    ] = None,
    report: Annotated[Path | None, _in(_OUT, "One HTML page about all the videos.")] = None,
    report_faces: Annotated[bool, _in(_OUT, "Show faces in the report.", "--report-faces")] = False,
    timeline: Annotated[Path | None, _in(_OUT, "A picture of one video's scores.")] = None,
    annotate: Annotated[
        Path | None, _in(_OUT, "Draw the faces: to a file for one input, else to a folder.")
    ] = None,
    draw: Annotated[str, _in(_OUT, "Also draw these.", metavar="pose,mesh")] = "",
    show: Annotated[bool, _in(_OUT, "Show a video in a window; Q closes it.", "--show")] = False,
    raw: Annotated[bool, _in(_COLUMNS, "The scores before smoothing.", "--raw")] = False,
    regions: Annotated[
        bool, _in(_COLUMNS, "The eyes', mouth's and whole face's scores and vote.", "--regions")
    ] = False,
    blendshapes: Annotated[bool, _in(_COLUMNS, "By MediaPipe's names.", "--blendshapes")] = False,
    mesh: Annotated[bool, _in(_COLUMNS, "x, y and z of 478 points.", "--mesh")] = False,
    model: options.Model = None,
    detector: options.Detector = None,
    min_face: options.MinFace = 32,
    threshold: options.Threshold = None,
    sensitivity: options.Sensitivity = 1.0,
    rotate: options.Rotate = "0",
    bit_depth: options.BitDepth = None,
    start: Annotated[float, _in(_VIDEO, "Begin here.", metavar=_SECONDS)] = 0,
    end: Annotated[float | None, _in(_VIDEO, "Stop here.", metavar=_SECONDS)] = None,
    every: Annotated[
        float | None, _in(_VIDEO, "Take the middle frame of each stretch.", metavar=_SECONDS)
    ] = None,
    rate: Annotated[
        float | None, _in(_VIDEO, "Read each folder of photos as a video.", metavar="PER_SECOND")
    ] = None,
    smoothing: Annotated[
        float, _in(_VIDEO, "How far a track's scores are averaged.", metavar=_SECONDS)
    ] = 0.2,
    max_gap: Annotated[
        float, _in(_VIDEO, "How long an unseen face keeps its id.", metavar=_SECONDS)
    ] = 1.0,
    max_faces: Annotated[int, _in(_VIDEO, "The most faces to follow at once.")] = 256,
    single: Annotated[
        bool, _in(_STUDY, "One participant a video; ignore passers-by.", "--single")
    ] = False,
    baseline: Annotated[
        str | None,
        _in(_STUDY, "Read faces against these seconds at rest.", metavar="FROM:TO|FILE"),
    ] = None,
    markers: Annotated[
        Path | None, _in(_STUDY, "A table of stimuli: name, start, end, and maybe file.")
    ] = None,
    min_duration: Annotated[
        float, _in(_STUDY, "A shorter spell is no episode or event.", metavar=_SECONDS)
    ] = 0.25,
    min_quality: Annotated[
        float, _in(_STUDY, "Poorer faces count in no summary or episode.")
    ] = MIN_QUALITY,
    workers: Annotated[int | None, _in(_RUN, "Files at a time; by default, one a core.")] = None,
    threads: Annotated[int | None, _in(_RUN, "That share one file's work.")] = None,
    scheduler: Annotated[
        str | None, _in(_RUN, "Run on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    restart: Annotated[bool, _in(_RUN, "Discard an unfinished job.", "--restart")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Find faces and their expressions. A bad file is reported, and stops nothing else.

    After an interruption, run the same command again to resume.
    """
    if bool(inputs) == (camera is not None):
        raise typer.BadParameter("give photos, videos or folders, or else --camera N")
    opened = partial(Live, timeout=timeout, reconnect=reconnect, finite=False if live else None)
    sources = [opened(name) if live or Live.accepts(name) else name for name in inputs or []]
    analysis = analyze_files(
        sources if camera is None else opened(camera),
        every=every,
        start=start,
        end=end,
        rate=rate,
        smoothing=smoothing,
        max_gap=max_gap,
        max_faces=max_faces,
        min_duration=min_duration,
        min_quality=min_quality,
        single=single,
        baseline=baseline,
        markers=markers,
        regions=regions,
        raw=raw,
        blendshapes=blendshapes,
        mesh=mesh,
        workers=workers,
        scheduler=scheduler,
        tell=complain,
        model=model,
        detector=detector,
        min_face=min_face,
        threshold=threshold,
        sensitivity=sensitivity,
        rotate=options.rotation(rotate),
        bit_depth=bit_depth,
        threads=threads,
    )
    if output is None and (format or not (report or episodes or events or summary == "-")):
        output = STANDARD_OUTPUT
    prints = STANDARD_OUTPUT in (output, summary, episodes, events)
    with progress(bar=not (prints and sys.stdout.isatty())) as show_progress:
        outcome = analysis.write(
            output,
            format=format,
            summary=summary,
            episodes=episodes,
            events=events,
            report=report,
            report_faces=report_faces,
            timeline=timeline,
            annotate=annotate,
            draw=[name.strip() for name in draw.split(",") if name.strip()],
            show=show,
            overwrite=overwrite,
            restart=restart,
            progress=show_progress,
        )
    is_for_reading = output == STANDARD_OUTPUT and format in (None, Format.table)
    for row in () if summary or report else outcome.summary:
        print(one_line(_summary_line(row)), file=sys.stdout if is_for_reading else sys.stderr)
    if outcome.errors and outcome.files > 1:
        complain(f"{len(outcome.errors)} of {outcome.files} files had an error")
    raise typer.Exit(1 if outcome.errors else 0)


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
