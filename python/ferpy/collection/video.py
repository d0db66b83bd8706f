"""One video's way: frames, blocks, participant, baseline, smoothing, findings."""

import math
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain

from ferpy.collection.findings import Findings
from ferpy.collection.inputs import Task
from ferpy.collection.interrupts import until_interrupted
from ferpy.collection.job import Job
from ferpy.collection.pictures import Pictures
from ferpy.collection.pieces import Ending, Piece, Spool
from ferpy.events import Event
from ferpy.recordings.baselines import Baselines
from ferpy.recordings.blocks import Block, Gatherer
from ferpy.recordings.participant import Participant
from ferpy.recordings.smoothing import Smoother, triangular_mean
from ferpy.results import Faces, Frame
from ferpy.stream import Stream
from ferpy.video.live import Live

_FRAMES_PER_BLOCK = 256
_FRAMES_PER_SHORT_BLOCK = 8  # where pictures wait in memory, or someone waits for the rows
_MOST_HELD_SECONDS = 1.0  # of pictures that wait for their smoothed scores
_PROGRESS_SECONDS = 0.25


def video_pieces(job: Job, task: Task, source: str | Live) -> Generator[Piece]:
    with ExitStack() as stack:
        yield from _Video(job, task, source, stack).pieces()


class _Video:
    def __init__(self, job: Job, task: Task, source: str | Live, stack: ExitStack) -> None:
        self._job, self._task, self._source, self._stack = job, task, source, stack
        settings = job.settings
        self._stream = stream = self._open(*settings.span_read)
        self._draws = task.annotate is not None or job.products.portraits
        self._two_passes = settings.needs_whole_video or (
            self._draws and not stream.is_live and settings.smoothing > _MOST_HELD_SECONDS
        )
        self._repeatable = isinstance(source, str) or (bool(source.scheme) and not stream.is_live)
        self._check()
        self._findings = Findings(job, task)
        # A live source cannot wait for the future, and keeps the tracker's smoothing.
        self._smoother = (
            None
            if stream.is_live
            else Smoother(triangular_mean, settings.smoothing, settings.min_quality)
        )
        self._pictures: Pictures | None = None
        self._waiting: deque[Frame] = deque()

    def _open(self, start: float, end: float | None) -> Stream:
        settings = self._job.settings
        stream = self._job.analyzer.stream(
            self._source,
            settings.every,
            settings.smoothing,
            start=start,
            end=end,
            rate=settings.rate,
            max_gap=math.inf if settings.single else settings.max_gap,
            max_faces=settings.max_faces,
            min_duration=settings.min_duration,
            regions="regions" in settings.extras,
            baseline=settings.saved_baseline,
            warn=False,
        )
        return self._stack.enter_context(stream)

    def _check(self) -> None:
        if self._stream.is_live and not self._job.takes_live:
            raise ValueError("is live, and never ends; analyse it on its own, on this machine")
        if self._stream.is_live and self._two_passes:
            raise ValueError("is live, but single and a baseline's span need a whole recording")
        if self._draws and self._two_passes and not self._repeatable:
            raise ValueError("would have to be read twice to draw it with these options; save it")

    def pieces(self) -> Iterator[Piece]:
        if not self._repeatable:
            yield Piece("unrepeatable", None)
        for step in self._corrected_blocks() if self._two_passes else self._blocks():
            if isinstance(step, Block):
                yield from self._use(self._smoother.add(step) if self._smoother else step)
            else:
                yield step
        yield from self._use(self._smoother.finish() if self._smoother else None)
        findings, damage = self._findings, self._stream.damage
        if not findings.frames:
            raise ValueError(damage or "gave no frame in the time that was asked for")
        yield from findings.finish(self._pictures.portraits if self._pictures else None)
        yield Piece("end", Ending(damage, True, findings.notes()))

    def _frames(self) -> Iterator[Frame]:
        products = self._job.products
        frames: Iterator[Frame] = self._stream
        if products.show:
            from ferpy.window import shown

            window = shown(
                frames, self._task.name, pose=products.draw_pose, mesh=products.draw_mesh
            )
            frames = self._stack.enter_context(closing(window))
            if self._repeatable and (products.writes_files or self._task.annotate):
                frames = chain(frames, self._stream)  # half a result must not replace a whole one
        if self._job.ends_on_interrupt and not self._repeatable:
            frames = self._stack.enter_context(closing(until_interrupted(frames)))
        return frames

    def _blocks(self) -> Iterator[Block | Piece]:
        """The frames as tracked, between pieces that must not wait for them."""
        stream, settings = self._stream, self._job.settings
        holds_pictures = self._draws and not self._two_passes
        if holds_pictures:
            self._draw_on(iter(self._waiting.popleft, None), stream)
        is_short = holds_pictures or self._job.products.show or not self._repeatable
        size = _FRAMES_PER_SHORT_BLOCK if is_short else _FRAMES_PER_BLOCK
        period = settings.every or float(1 / stream.rate)
        longest = max(period, settings.max_gap) if stream.is_live else math.inf
        gatherer = Gatherer(size, period, longest, at_once=stream.is_live)
        wants_events, reported = "events" in self._job.products.tables, time.monotonic()
        for frame in self._frames():
            if holds_pictures:
                self._waiting.append(frame)
            if wants_events and frame.events:
                yield self._events(frame.events)
            if block := gatherer.add(frame):
                yield block
            if time.monotonic() - reported > _PROGRESS_SECONDS:
                reported = time.monotonic()
                yield Piece("progress", frame.time)
        if wants_events:
            yield self._events(stream.finish())
        if block := gatherer.finish():
            yield block

    def _corrected_blocks(self) -> Iterator[Block | Piece]:
        """The blocks again, once the whole video has shown its participant and baselines."""
        settings, spool = self._job.settings, self._stack.enter_context(closing(Spool()))
        for step in self._blocks():
            if isinstance(step, Block):
                spool.add(
                    (step.frames, step.faces.records)
                )  # pickled Faces would carry their meshes
            else:
                yield step
        model = self._job.analyzer.core.model

        def tracked() -> Iterator[Block]:
            return (Block(frames, Faces(records, model.schema, model)) for frames, records in spool)

        participant = Participant(tracked()) if settings.single else None

        def chosen() -> Iterator[Block]:
            return map(participant.alone, tracked()) if participant else tracked()

        baselines = None
        if settings.resting:
            baselines = Baselines(chosen(), *settings.resting, settings.min_quality)
            self._findings.baselines = baselines
        if self._draws:
            again = self._open(settings.start, settings.end)
            self._draw_on(again, again)
        for block in chosen():
            if baselines:  # the frames that were read for their sake alone are dropped
                block = baselines.apply(block.between(settings.start, settings.end or math.inf))
            if block:
                yield block
                yield Piece("progress", float(block.times[-1]))

    def _draw_on(self, frames: Iterator[Frame], stream: Stream) -> None:
        self._pictures = Pictures(self._job, self._task, frames, stream, self._stack)

    def _use(self, block: Block | None) -> Iterator[Piece]:
        if block:
            if self._pictures:
                self._pictures.add(block)
            yield from self._findings.add(block)

    def _events(self, events: Iterable[Event]) -> Piece:
        rows = [
            (self._task.name, *(round(v, 6) if isinstance(v, float) else v for v in event))
            for event in events
        ]
        return Piece("events", rows)
