"""All that a job wants to know of one video, gathered as its blocks go by."""

from collections.abc import Container, Iterator

from ferpy.collection.inputs import Task
from ferpy.collection.job import Job
from ferpy.collection.pieces import Piece
from ferpy.recordings.blocks import Block
from ferpy.recordings.episodes import Episodes
from ferpy.recordings.participant import PARTICIPANT
from ferpy.recordings.summary import Summary
from ferpy.report.portraits import Portraits
from ferpy.report.recording import Recording
from ferpy.report.timeline import Timeline


class Findings:
    def __init__(self, job: Job, task: Task) -> None:
        settings, layout, tables = job.settings, job.layout, job.products.tables
        self._job, self._name, self._markers = job, task.name, task.markers
        self.frames = 0
        self.baselines: Container[object] | None = None  # the tracks that have one from this video
        self._start = self._end = 0.0
        self._left_out = self._most_left_out = 0
        self._summary = self._episodes = self._timeline = None
        if "summary" in tables:
            participant = PARTICIPANT if settings.single else None
            self._summary = Summary(layout, settings.min_quality, task.markers, participant)
        if "episodes" in tables:
            self._episodes = Episodes(
                task.name, layout.labels, settings.min_duration, settings.min_quality
            )
        if job.products.recording:
            self._timeline = Timeline(layout.labels, job.analyzer.unit_names, task.markers)
        self._without_baseline: set[int] = set()

    def add(self, block: Block) -> Iterator[Piece]:
        frames = block.frames
        self._start = self._start if self.frames else float(block.times[0])
        self._end = float(block.times[-1])
        self.frames += len(block)
        self._left_out += int(frames["left_out"].sum())
        self._most_left_out = max(self._most_left_out, int(frames["left_out"].max()))
        if self.baselines is not None:
            self._without_baseline |= {
                id_ for id_, _ in block.tracks() if id_ not in self.baselines
            }
        if "rows" in self._job.products.tables:
            columns = (frames[name].tolist() for name in ("index", "time", "count", "left_out"))
            yield Piece("rows", self._job.layout.block(self._name, block.faces, *columns))
        if self._summary:
            self._summary.add(block)
        if self._episodes and (ended := self._episodes.add(block)):
            yield Piece("episodes", ended)
        if self._timeline:
            _add_to_timeline(self._timeline, block, self._job.settings.min_quality)

    def finish(self, portraits: Portraits | None) -> Iterator[Piece]:
        if self._episodes:
            yield Piece("episodes", self._episodes.finish())
        if self._summary:
            yield Piece("summary", self._summary.rows(self._name, self.baselines))
            yield Piece("marker_summary", self._summary.marker_rows(self._name, self.baselines))
        if self._timeline:
            jpegs = portraits.jpegs if portraits else None
            recording = Recording(
                self._name, self._timeline, self._start, self._end, portraits=jpegs
            )
            yield Piece("recording", recording.to_dict())

    def notes(self) -> list[str]:
        notes = []
        if self._left_out:
            notes.append(
                f"{self._left_out} faces past the limit of {self._job.settings.max_faces} were "
                f"left out, up to {self._most_left_out} in a frame; raise --max-faces"
            )
        if self._without_baseline:
            notes.append(
                f"{len(self._without_baseline)} of its tracks have no baseline, since they were "
                "not usable during its span; for one participant, add --single"
            )
        late = sum(marker.start > self._end for marker in self._markers)
        if late and self._job.settings.end is None:
            notes.append(f"ends at {self._end:.2f} s, before {late} of its markers start")
        return notes


def _add_to_timeline(timeline: Timeline, block: Block, min_quality: float) -> None:
    usable = block.usable(min_quality)
    for track, places in block.tracks():
        frames, faces = block.frames[block.frame_of_face[places]], block.faces[places]
        timeline.add(
            track,
            frames["step"],
            frames["time"],
            scores=faces.scores,
            valences=faces.valences,
            action_units=faces.action_units,
            poses=faces.poses,
            qualities=faces.qualities,
            usable=usable[places],
        )
