"""What is done to each file of a collection."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from ferpy.analyzer import Analyzer
from ferpy.collection.inputs import is_video
from ferpy.files import Output, as_text, describe
from ferpy.images import read_image
from ferpy.rows import Row, RowFormat
from ferpy.stream import check_timing


class Task(NamedTuple):
    source: str | int  # as the user named it; a number is a camera
    annotate: Path | None = None

    @property
    def name(self) -> str:
        return f"camera {self.source}" if isinstance(self.source, int) else as_text(self.source)

    @property
    def is_video(self) -> bool:
        return isinstance(self.source, int) or is_video(self.source)


class Job:
    """The settings that all files share. It travels to other machines by pickle."""

    def __init__(
        self,
        analyzer: Analyzer,
        every: float | None = None,
        smoothing: float = 0.2,
        regions: bool = False,
        show: bool = False,
    ) -> None:
        check_timing(every)
        if regions and not analyzer.has_regions:
            raise ValueError("regions need the built-in network, not a model from `ferpy train`")
        self.analyzer, self.every, self.smoothing = analyzer, every, smoothing
        self.regions, self.show = regions, show
        self.layout = RowFormat(analyzer.schema, regions=regions)
        self.folder = ""  # that relative names start from, if not the current one

    def rows(self, task: Task) -> Iterator[Row]:
        """The file's rows. Whatever goes wrong with it is a last row, and stops nothing else."""
        source = (
            task.source if isinstance(task.source, int) else os.path.join(self.folder, task.source)
        )
        try:
            if isinstance(source, int) or task.is_video:
                yield from self._video_rows(task, source)
            else:
                yield from self._photo_rows(task, source)
        except Exception as error:
            message = describe(error).removeprefix(f"{as_text(str(source))}: ")
            yield self.layout.error_row(task.name, message.removeprefix(f"{task.name}: "))

    def _photo_rows(self, task: Task, path: str) -> Iterator[Row]:
        try:
            pixels, order = read_image(path, colour=self.analyzer.uses_colour)
        except IsADirectoryError:
            raise ValueError("this folder has no photo or video that can be read") from None
        faces = self.analyzer.analyze(pixels, order, regions=self.regions)
        yield from self.layout.rows(task.name, faces)
        if task.annotate:
            from ferpy.drawing import PICTURE, annotate, save_picture

            save_picture(Output(self._prepared(task.annotate), PICTURE), annotate(path, faces))

    def _video_rows(self, task: Task, source: str | int) -> Iterator[Row]:
        with ExitStack() as stack:
            stream = self.analyzer.stream(
                source, self.every, self.smoothing, regions=self.regions, warn=False
            )
            frames: Any = stack.enter_context(stream)
            if task.annotate:
                from ferpy.drawing import annotate
                from ferpy.video.writer import VIDEO, AnnotatedVideo

                output = Output(self._prepared(task.annotate), VIDEO)
                video = AnnotatedVideo(output, stream, lambda f: annotate(f.image, f.faces))
                stack.enter_context(video)
            if self.show:
                from ferpy.window import shown

                frames = shown(frames, task.name)
                stack.enter_context(closing(frames))
            name = task.name
            for frame in frames:
                if task.annotate:
                    video.add(frame)
                yield from self.layout.rows(name, frame.faces, frame.index, frame.time)
        if stream.damage:
            raise ValueError(stream.damage)

    def _prepared(self, output: Path) -> Path:
        output = self.folder / output
        output.parent.mkdir(parents=True, exist_ok=True)
        return output
