"""`ferpy analyze`."""

import csv
import os
import sys
import zlib
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ferpy.analyzer import Analyzer
from ferpy.cli.console import complain, progress, tell
from ferpy.collection import workers as running
from ferpy.collection.formats import Format, as_cell
from ferpy.collection.inputs import ANNOTATED, find_files, is_photo, is_video
from ferpy.collection.job import Job, Task
from ferpy.collection.output import FileOutput, Finished, StreamOutput
from ferpy.collection.tracks import Tracks
from ferpy.files import check_outputs, is_stream, one_line, replacing


def analyze(
    inputs: Annotated[
        list[str] | None, typer.Argument(help="Photos, videos, folders or globs.")
    ] = None,
    kind: Annotated[
        Format | None, Option("--format", help="By default, from the name after -o.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Write rows here. Run the same command again to resume."),
    ] = None,
    annotate: Annotated[
        Path | None, Option(help="Draw the faces: to a file for one input, else to a folder.")
    ] = None,
    model: Annotated[Path | None, Option(help="A file from `ferpy train`.")] = None,
    min_face: Annotated[int, Option(help="The smallest face to look for, in pixels.")] = 32,
    regions: Annotated[
        bool, Option("--regions", help="Add the eyes', mouth's and whole face's scores and vote.")
    ] = False,
    every: Annotated[
        float | None, Option(metavar="SECONDS", help="Take the middle frame of each stretch.")
    ] = None,
    smoothing: Annotated[
        float, Option(metavar="SECONDS", min=0, help="Time constant of a track's scores.")
    ] = 0.2,
    summary: Annotated[Path | None, Option(help="Write a CSV row for each track here.")] = None,
    timeline: Annotated[Path | None, Option(help="Plot one video's scores over time here.")] = None,
    camera: Annotated[int | None, Option(min=0, help="Read this camera until Ctrl-C.")] = None,
    show: Annotated[
        bool, Option("--show", help="Show a camera or video in a window; Q closes it.")
    ] = False,
    workers: Annotated[int | None, Option(min=1, help="Cores to use; all by default.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    restart: Annotated[bool, Option("--restart", help="Discard an unfinished job's rows.")] = False,
) -> None:
    """Find faces and their expressions. A bad file is reported, and stops nothing else."""
    if bool(inputs) == (camera is not None):
        raise typer.BadParameter("give photos, videos or folders, or else --camera N")
    files = find_files(inputs or [])
    tasks = _tasks([*files] if camera is None else [camera], annotate)
    if (show or timeline) and not (len(tasks) == 1 and tasks[0].is_video):
        raise typer.BadParameter("--show and --timeline need one video or a camera")
    if scheduler and (show or camera is not None):
        raise typer.BadParameter("--show and --camera cannot run on a cluster")
    if output and (is_photo(str(output)) or is_video(str(output))):
        raise typer.BadParameter(
            f"-o takes a table's name, not {output}; --annotate draws pictures"
        )
    if files and not any(map(os.path.exists, files)):  # a slip must not empty earlier results
        for file in files:
            complain(f"{file}: no such file, and nothing matches it")
        raise typer.Exit(1)
    drawn = [task.annotate for task in tasks if task.annotate and task.annotate.parent.is_dir()]
    check_outputs([output, summary, timeline, *drawn], [*files, *([model] if model else [])])

    workers = workers or running.available_cores()
    analyzer = Analyzer(model, min_face, threads=min(workers, 8) if len(tasks) == 1 else 1)
    job = Job(analyzer, every, smoothing, regions, show)
    kind = kind or Format.for_file(output)
    with ExitStack() as stack:
        destination: FileOutput | StreamOutput
        if output and not is_stream(output):
            places = [os.path.abspath(name) for name in inputs or []]
            settings = [
                places,
                camera,
                zlib.crc32(analyzer.model_file or b""),
                min_face,
                regions,
                every,
                smoothing,
                str(annotate),
            ]
            destination = FileOutput(output, kind, job.layout, settings, restart)
        else:
            out = (
                stack.enter_context(open(output, "w", encoding="utf-8", newline=""))
                if output
                else sys.stdout
            )
            destination = StreamOutput(out, kind, job.layout)
        finished = _run(job, tasks, destination, workers, scheduler, timeline)

    _report_tracks(
        [track for file in finished for track in file.tracks],
        summary,
        kind is Format.table and not output,
    )
    failed = sum(file.error is not None for file in finished)
    if failed and len(tasks) > 1:
        complain(f"{failed} of {len(tasks)} files had an error")
    raise typer.Exit(1 if failed else 0)


def _tasks(sources: list[str | int], annotate: Path | None) -> list[Task]:
    tasks = [Task(source) for source in sources]
    if annotate is None:
        return tasks
    if len(tasks) == 1 and annotate.suffix and not annotate.is_dir():
        if tasks[0].is_video != is_video(str(annotate)):
            raise typer.BadParameter(
                f"--annotate needs a name such as out.{'mp4' if tasks[0].is_video else 'jpg'}"
            )
        return [Task(sources[0], annotate)]
    if is_photo(str(annotate)) or is_video(str(annotate)):
        raise typer.BadParameter(
            f"--annotate needs a folder for {len(tasks)} files, not {annotate}"
        )
    paths = [os.path.abspath(str(source)) for source in sources]
    root = os.path.commonpath([os.path.dirname(path) for path in paths])
    return [
        Task(
            task.source,
            annotate
            / f"{os.path.relpath(path, root)}{ANNOTATED}.{'mp4' if task.is_video else 'jpg'}",
        )
        for task, path in zip(tasks, paths, strict=True)
    ]


def _run(
    job: Job,
    tasks: list[Task],
    destination: FileOutput | StreamOutput,
    workers: int,
    scheduler: str | None,
    timeline: Path | None,
) -> list[Finished]:
    """Write every task's rows, and return the files that have tracks or an error."""
    earlier = {file.name for file in destination.earlier}
    notable = [file for file in destination.earlier if file.error or file.tracks]
    remaining = [task for task in tasks if task.name not in earlier]
    if earlier:
        tell(f"Resuming: {len(tasks) - len(remaining)} of {len(tasks)} files are done.")
    rows_on_terminal = isinstance(destination, StreamOutput) and sys.stdout.isatty()
    complete = False
    try:
        with (
            progress(bar=not rows_on_terminal) as report,
            closing(running.run(job, remaining, workers, scheduler)) as outcomes,
        ):
            for done, (task, rows) in enumerate(outcomes, len(tasks) - len(remaining)):
                tracks, error = Tracks(job.layout, timeline is not None), None
                try:
                    for row in rows:
                        destination.write(row)
                        tracks.add(row)
                        error = row[-1]
                        if row[1] and row[1] % 16 == 0:
                            report(f"{task.name}, frame {row[1]}", done, len(tasks))
                except KeyboardInterrupt:
                    if not isinstance(task.source, int):  # it is how a camera's job ends
                        raise
                finished = Finished(task.name, error, tracks.summary(task.name))
                destination.finish_file(finished)
                report("files", done + 1, len(tasks))
                if error:
                    complain(f"{task.name}: {error}")
                if error or finished.tracks:
                    notable.append(finished)
                if timeline:
                    tracks.plot(timeline, task.name)
        complete = True
    except KeyboardInterrupt:
        if isinstance(destination, FileOutput):
            tell("Interrupted. Run the same command again to resume.")
        raise typer.Exit(130) from None
    finally:
        destination.close(complete)
    return notable


def _report_tracks(tracks: list[dict[str, Any]], path: Path | None, with_rows: bool) -> None:
    if path:
        with replacing(path) as draft, open(draft, "w", encoding="utf-8", newline="") as file:
            lines = [
                tracks[0].keys() if tracks else ("file", "track_id"),
                *(track.values() for track in tracks),
            ]
            csv.writer(file).writerows(map(as_cell, line) for line in lines)
        return
    line = "{file}: track {track_id}, {first_time:.2f} to {last_time:.2f} s, "
    line += "{frames} frames, mostly {expression} ({confidence:.0%})"
    for track in tracks:
        print(one_line(line.format_map(track)), file=sys.stdout if with_rows else sys.stderr)
