"""From the files, folders, globs and live sources that a user names to a stable list of tasks."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ferpy.files import as_text
from ferpy.folders import matches, walk
from ferpy.kinds import kind_by_name, kind_of
from ferpy.names import public_name
from ferpy.recordings.markers import Marker
from ferpy.video.live import Live

type Input = str | os.PathLike[str] | Live
ANNOTATED = ".annotated"  # in the names of our own pictures, which a later job must not take up


class Task(NamedTuple):
    source: str | Live
    name: str  # for rows and messages
    key: str  # the same however the source is spelled
    is_video: bool
    is_folder: bool = False  # of numbered frames
    markers: Sequence[Marker] = ()
    annotate: Path | None = None

    def files(self) -> Iterable[str]:
        """Those that it reads."""
        if not isinstance(self.source, str):
            return ()
        return walk(self.source) if self.is_folder else [self.source]


class Found(NamedTuple):
    tasks: list[Task]
    passed_over: int  # files in folders and globs that are neither photos nor videos


def find_tasks(inputs: Input | Iterable[Input], frames: bool = False) -> Found:
    """Each file once, in the order named. What matches nothing stays, to be reported.

    With `frames`, each folder that holds photos is one video.
    """
    tasks: dict[str, Task] = {}
    passed_over: set[str] = set()
    addresses: dict[str, dict[str, int]] = {}
    real_folder: Callable[[str], str] = cache(os.path.realpath)

    def key_of(path: str) -> str:
        folder, name = os.path.split(path)
        return os.path.join(real_folder(folder), name)

    for item in [inputs] if isinstance(inputs, str | os.PathLike | Live) else inputs:
        if isinstance(item, Live):
            shown = "stdin" if item.text == "-" else item.name
            # Addresses that differ only in their secrets have one name.
            texts = addresses.setdefault(item.name, {})
            key = f"{item.name} {texts.setdefault(item.text, len(texts))}"
            tasks.setdefault(key, Task(item, shown, key, is_video=True))
            continue
        name = os.fsdecode(item)
        paths, others = _expand(name)
        passed_over.update(map(key_of, others))
        for path in paths:
            if frames and kind_by_name(path) == "photo" and kind_of(path) == "photo":
                folder = os.path.dirname(path) or os.curdir
                if _is_one_of_its_folder(path, name):
                    raise ValueError(f"{path}: with a rate, name the folder of frames, not each")
                key = real_folder(folder)
                tasks.setdefault(key, Task(folder, as_text(folder), key, True, True))
            elif (key := key_of(shown := public_name(path))) not in tasks:
                is_video = kind_of(path) == "video" and not os.path.isdir(path)
                tasks[key] = Task(path, as_text(shown), key, is_video)
    return Found(list(tasks.values()), len(passed_over - tasks.keys()))


def _is_one_of_its_folder(path: str, name: str) -> bool:
    return path == name or kind_by_name(name) == "photo"


def _expand(name: str) -> tuple[list[str], list[str]]:
    """The files that `name` stands for, and those passed over."""
    if os.path.lexists(name) and not os.path.isdir(name):
        return [name], []
    wanted: list[str] = []
    others: list[str] = []
    for path in _files([name] if os.path.isdir(name) else matches(name)):
        if not os.path.splitext(path)[0].endswith(ANNOTATED):
            (wanted if kind_by_name(path) or path.endswith(os.sep) else others).append(path)
    return wanted or [name], others


def _files(places: Iterable[str]) -> Iterator[str]:
    for place in places:
        yield from walk(place) if os.path.isdir(place) else [place]


def require_videos(tasks: Sequence[Task], what: str) -> None:
    photos = (
        task for task in tasks if isinstance(task.source, str) and os.path.isfile(task.source)
    )
    if not any(task.is_video for task in tasks) and any(photos):
        raise ValueError(f"{what} need a video; to read a folder of frames as one, give its rate")
