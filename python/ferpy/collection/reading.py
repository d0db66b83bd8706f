"""One photo or video as pieces. Whatever goes wrong with it stops nothing else."""

import os
from collections.abc import Generator, Iterator
from contextlib import closing

from ferpy.collection.inputs import Task
from ferpy.collection.job import Job
from ferpy.collection.pieces import Ending, Piece
from ferpy.collection.video import video_pieces
from ferpy.files import as_text, describe, is_descriptor
from ferpy.images import read_image


def pieces_of(job: Job, task: Task) -> Generator[Piece]:
    source = os.path.join(job.folder, task.source) if isinstance(task.source, str) else task.source
    ending = Ending()
    try:
        if isinstance(source, str):
            _check_readable(source, task)
        if task.is_video or not isinstance(source, str):
            pieces = video_pieces(job, task, source)
        else:
            pieces = _photo_pieces(job, task, source)
        with closing(pieces):
            for piece in pieces:
                if piece.kind == "end":
                    ending = piece.content
                    continue
                if piece.kind == "rows":
                    ending = Ending(has_results=True)
                yield piece
    except Exception as error:
        ending = ending._replace(error=describe(error))
    if ending.error is None:
        yield Piece("end", ending)
        return
    opened = as_text(source) if isinstance(source, str) else source.name
    reason = ending.error.removeprefix(f"{opened}: ").removeprefix(f"{task.name}: ")
    yield from failure(job, task, reason, ending)


def failure(job: Job, task: Task, reason: str, so_far: Ending | None = None) -> Iterator[Piece]:
    """The last pieces of a file that failed."""
    if "rows" in job.products.tables:
        yield Piece("rows", [job.layout.error_row(task.name, reason)])
    yield Piece("end", (so_far or Ending())._replace(error=reason))


def _check_readable(path: str, task: Task) -> None:
    if os.path.isfile(path) or is_descriptor(path):
        return
    if not os.path.lexists(path):
        raise ValueError("no such file, and nothing matches it")
    os.stat(path)  # says what is wrong with a link
    if not os.path.isdir(path):
        # Opening it could wait for ever.
        raise ValueError("is a pipe or a device, not a file; to read it, use --live or ferpy.Live")
    os.scandir(path).close()
    if not task.is_video:
        raise ValueError("this folder has no photo or video")


def _photo_pieces(job: Job, task: Task, path: str) -> Generator[Piece]:
    analyzer, settings, products = job.analyzer, job.settings, job.products
    pixels, order = read_image(path, colour=analyzer.uses_colour or task.annotate is not None)
    faces = analyzer.analyze(
        pixels, order, regions="regions" in settings.extras, baseline=settings.saved_baseline
    )
    if "rows" in products.tables:
        yield Piece("rows", job.layout.rows(task.name, faces))
    if task.annotate:
        from ferpy.drawing import PICTURE, annotate, save_picture

        drawn = annotate(pixels, faces, order, pose=products.draw_pose, mesh=products.draw_mesh)
        save_picture(job.annotation(task.annotate, PICTURE), drawn)
    yield Piece("end", Ending(has_results=True))
