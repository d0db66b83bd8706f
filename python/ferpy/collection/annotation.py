"""Where each file's annotated copy goes."""

import os
from collections.abc import Sequence
from pathlib import Path

from ferpy.collection.inputs import ANNOTATED, Task
from ferpy.files import Kind, Output
from ferpy.kinds import kind_by_name
from ferpy.video.writer import VIDEO


def with_annotations(tasks: Sequence[Task], place: Path) -> list[Task]:
    """`place` is a file for one task, or a folder in which the inputs' own are mirrored."""
    names_a_file = kind_by_name(str(place)) is not None or (len(tasks) == 1 and place.suffix)
    if names_a_file and not place.is_dir():
        if len(tasks) > 1:
            raise ValueError(f"{place}: annotating {len(tasks)} files needs a folder")
        if not place.parent.is_dir():
            raise ValueError(f"{place}: its folder does not exist")
        return [tasks[0]._replace(annotate=place)]
    paths = [os.path.abspath(_file_name(task)) for task in tasks]
    root = os.path.commonpath([os.path.dirname(path) for path in paths])
    suffixes = (".mp4" if task.is_video else ".jpg" for task in tasks)
    return [
        task._replace(annotate=place / f"{os.path.relpath(path, root)}{ANNOTATED}{suffix}")
        for task, path, suffix in zip(tasks, paths, suffixes, strict=True)
    ]


def _file_name(task: Task) -> str:
    return task.source if isinstance(task.source, str) else task.name.replace(os.sep, "_")


def check_annotation(task: Task, overwrite: bool) -> Output | None:
    """The task's annotated copy, checked; None if its folder can be made, and is yet to be."""
    assert task.annotate is not None
    nearest = next(folder for folder in task.annotate.parents if os.path.lexists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"{nearest}: is no folder in which annotated copies can be written")
    if nearest != task.annotate.parent:
        return None
    return Output(task.annotate, _kind(task), overwrite)


def _kind(task: Task) -> Kind:
    if task.is_video:
        return VIDEO
    from ferpy.drawing import PICTURE

    return PICTURE
