"""A video's final results put back on its pictures."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from ferpy.collection.inputs import Task
from ferpy.collection.job import Job
from ferpy.recordings.blocks import Block
from ferpy.report.portraits import Portraits
from ferpy.results import Frame
from ferpy.stream import Stream
from ferpy.video.writer import VIDEO, AnnotatedVideo


class Pictures:
    """Draws the annotated video and takes the portraits, so that both agree with the tables.

    `frames` has the picture of every frame that will be added, and perhaps others.
    """

    def __init__(
        self, job: Job, task: Task, frames: Iterator[Frame], stream: Stream, stack: ExitStack
    ) -> None:
        self._frames = frames
        self.portraits = Portraits() if job.products.portraits else None
        self._video = None
        if task.annotate:
            from ferpy.drawing import annotate

            def draw(frame: Frame) -> np.ndarray:
                pose, mesh = job.products.draw_pose, job.products.draw_mesh
                return annotate(frame.image, frame.faces, pose=pose, mesh=mesh)

            output = job.annotation(task.annotate, VIDEO)
            self._video = stack.enter_context(AnnotatedVideo(output, stream, draw))

    def add(self, block: Block) -> None:
        for index, faces in zip(block.frames["index"], block.faces_by_frame(), strict=True):
            frame = next((frame for frame in self._frames if frame.index == index), None)
            if frame is None:
                raise ValueError("changed while it was being read")
            frame.faces = faces
            if self.portraits:
                self.portraits.add(faces, partial(getattr, frame, "image"))
            if self._video:
                self._video.add(frame)
