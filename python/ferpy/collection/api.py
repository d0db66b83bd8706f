"""Collections and studies from Python. The command line is a thin layer over this."""

import logging
import os
from collections.abc import Iterable, Sequence
from typing import Any

from ferpy.analyzer import Analyzer
from ferpy.collection.analysis import Analysis
from ferpy.collection.inputs import Input, Task, find_tasks, require_videos
from ferpy.collection.job import Job
from ferpy.collection.runner import Runner
from ferpy.collection.settings import MIN_QUALITY, BaselineSource, Settings, read_baseline
from ferpy.collection.workers import available_cores
from ferpy.progress import Tell
from ferpy.recordings.markers import Markers, MarkerSource
from ferpy.rows import RowFormat

_LOG = logging.getLogger("ferpy")
_MOST_THREADS = 8  # that one file can use
_MOST_NAMES = 3  # in a message


def analyze_files(
    inputs: Input | Iterable[Input],
    analyzer: Analyzer | None = None,
    *,
    every: float | None = None,
    start: float = 0,
    end: float | None = None,
    rate: float | None = None,
    smoothing: float = 0.2,
    max_gap: float = 1.0,
    max_faces: int = 256,
    min_duration: float = 0.25,
    min_quality: float = MIN_QUALITY,
    single: bool = False,
    baseline: BaselineSource = None,
    markers: MarkerSource | None = None,
    regions: bool = False,
    raw: bool = False,
    blendshapes: bool = False,
    mesh: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    tell: Tell = _LOG.warning,
    **analyzer_options: Any,
) -> Analysis:
    """Analyse photos and videos, named as files, folders, globs or `Live`, in a stable order.

    Give an `analyzer`, or its options: `model`, `detector`, `min_face`, `threads`, `threshold`,
    `sensitivity`, `rotate` and `bit_depth`. Times are in seconds.

    For videos, `every`, `start`, `end`, `max_gap`, `max_faces` and `min_duration` are as in
    `Analyzer.stream`. With `rate`, each folder of photos is a video of so many frames a second.
    A score is the weighted mean of the raw ones within `smoothing` on either side. Faces under
    `min_quality` count in no summary or episode. `single` keeps one participant a video, under
    one id. `baseline` is a `Baseline`, its file, or (start, end) of each video in which its
    people are at rest. `markers` is a table's path, or rows of name, start, end and maybe file.

    `regions`, `raw`, `blendshapes` and `mesh` add columns. The work runs on `workers` threads (all
    cores by default), or on the Dask cluster at `scheduler`. `tell` takes messages for the user.
    """
    asked = {"regions": regions, "raw": raw, "blendshapes": blendshapes, "mesh": mesh}
    settings = Settings(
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
        baseline=read_baseline(baseline),
        extras=tuple(name for name, wanted in asked.items() if wanted),
    )
    runner = Runner(available_cores() if workers is None else workers, scheduler, tell)
    tasks, passed_over = find_tasks(inputs, frames=rate is not None)
    runner.check(tasks)
    is_alone = len(tasks) == 1 and not scheduler
    if analyzer is None:
        if analyzer_options.get("threads") is None:
            analyzer_options["threads"] = min(runner.workers, _MOST_THREADS) if is_alone else 1
        analyzer = Analyzer(**analyzer_options)
    elif analyzer_options:
        raise TypeError(
            f"give an analyzer or its options ({', '.join(analyzer_options)}), not both"
        )
    job = Job(analyzer, settings, RowFormat(analyzer.schema, settings.extras), takes_live=is_alone)
    job.check(any(task.is_video for task in tasks))
    if settings.needs_whole_video or markers is not None:
        require_videos(tasks, "single, markers and a baseline's span")
    if markers is not None:
        tasks = _with_markers(tasks, Markers(markers), tell)
    named = markers, baseline, analyzer_options.get("model"), analyzer_options.get("detector")
    read = [name for name in named if isinstance(name, str | os.PathLike)]
    return Analysis(job, tasks, passed_over, read, runner)


def _with_markers(tasks: list[Task], markers: Markers, tell: Tell) -> list[Task]:
    videos = [task.name for task in tasks if task.is_video]
    if not videos:
        return tasks
    assigned, unknown = markers.assign(videos)
    if unknown:
        tell(f"The markers name files that are not among the videos: {_some(unknown)}")
    if bare := [video for video in videos if not assigned[video]]:
        tell(f"There is no marker for {_some(bare)}")
    return [task._replace(markers=assigned.get(task.name, ())) for task in tasks]


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
