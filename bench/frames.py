"""Whole frames from Python, beside the full peer and the expression-only baseline."""

import itertools
import json
import sys
from collections.abc import Callable, Iterator, Sized
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

import fercore
import ferpy
from bench import inputs, peers
from bench.timing import NOT_MEASURED, Clock, Effort, Table, clock, duration, output_of, race, times

PHOTOS = 8  # of a clip's frames, which is enough where each is searched afresh
AVX2_TARGET = 12
HELD_TO_AVX2 = {
    "FERCORE_SIMD": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
}
VIDEOS = {"two": "two_people_head_tilt", "three": "three_people_walking"}

Step = Callable[[np.ndarray], Sized]  # from a frame to its faces


class Job(NamedTuple):
    name: str
    frames: list[np.ndarray]
    tracked: bool
    target: float = 0  # times as fast as the full peer
    baseline_target: float = 0
    rate: float = inputs.FRAME_RATE


class Result(NamedTuple):
    name: str
    target: float
    baseline_target: float
    seconds: list[float]  # of ferpy, the full peer and the baseline
    faces: list[float]  # found in a frame by each


def jobs(effort: Effort) -> Iterator[Job]:
    count = effort.clip_frames
    for size, faces in [*((size, 1) for size in inputs.SIZES), ((1280, 720), 5)]:
        name = f"{inputs.size_name(size)}, {'one face' if faces == 1 else 'five faces'}"
        frames, usual = inputs.clip(size, count, faces), size == (640, 480)
        photos = frames[:: max(1, count // PHOTOS)]
        yield Job(name, photos, False, 14 if usual else 22 * (faces > 1), 4 * usual)
        yield Job(f"Tracked {name}, panning", frames, True, 22 * (usual or faces > 1))
        if usual:
            still = inputs.clip(size, count, panning=False)
            yield Job(f"Tracked {name}, still camera", still, True)
    for people, name in VIDEOS.items() if peers.available() else ():
        frames = inputs.recording(name)[: 3 * count]
        yield Job(f"Tracked video of {people} people, 480×270", frames, True, 22, rate=12.5)


def tracking(update: Callable[[np.ndarray, float], Sized], rate: float) -> Step:
    seconds = itertools.count(0, 1 / rate)
    return lambda frame: update(frame, next(seconds))


def our_step(job: Job) -> Step:
    analyzer = ferpy.Analyzer()
    return tracking(analyzer.tracker().update, job.rate) if job.tracked else analyzer.analyze


def peer_steps(tracked: bool) -> list[Step | None]:
    """The full peer's and the baseline's. The baseline cannot track, and searches every frame."""
    if not (found := peers.load()):
        return [None, None]
    found.full.track(np.zeros((240, 320, 3), np.uint8))  # so that it loses the last job's faces
    return [found.full.track if tracked else found.full.analyze, found.baseline.analyze]


def lap_clock(step: Step | None, frames: list[np.ndarray], effort: Effort) -> Clock | None:
    return step and clock(lambda: [step(frame) for frame in frames], effort, len(frames))


def measure(job: Job, effort: Effort) -> Result:
    steps = [our_step(job), *peer_steps(job.tracked)]
    faces = [float(np.mean([len(step(f)) for f in job.frames])) if step else 0 for step in steps]
    seconds = race([lap_clock(step, job.frames, effort) for step in steps], effort.rounds)
    return Result(job.name, job.target, job.baseline_target, seconds, faces)


def held_to_avx2(effort: Effort) -> list[Result]:
    """In a process of its own, since the peers choose their instructions as they load."""
    if "avx2" not in fercore.instruction_sets() or not peers.available():
        return []
    output = output_of(sys.executable, "-m", __name__, json.dumps(asdict(effort)), **HELD_TO_AVX2)
    return [Result(*fields) for fields in json.loads(output)]


def tables(effort: Effort) -> Iterator[Table]:
    results = [measure(job, effort) for job in jobs(effort)]
    avx2 = {result.name: result.seconds for result in held_to_avx2(effort)}
    rows, headline = [], []
    for name, target, baseline_target, (ours, full, baseline), faces in results:
        against_full = [duration(ours), duration(full), times(full / ours, target)]
        against_baseline = times(baseline / ours, baseline_target)
        on_avx2 = NOT_MEASURED
        if name in avx2:
            on_avx2 = times(avx2[name][1] / avx2[name][0], AVX2_TARGET)
        targets = "; ".join(f"{value}×" for value in (target, baseline_target) if value)
        found = f"{faces[0]:.1f}; {faces[1]:.1f}"
        rows.append(
            [name, found, *against_full, duration(baseline), against_baseline, on_avx2, targets]
        )
        if target:
            headline.append([name, *against_full, against_baseline])
    columns = ["ferpy", "Full peer", "Times as fast"]
    yield Table(
        "frames",
        ["Frame", "Faces", *columns, "Baseline", "Times as fast", "On AVX2", "Target"],
        rows,
    )
    yield Table("speed", ["Frame, one thread", *columns, "Against expressions alone"], headline)


if __name__ == "__main__":
    asked = Effort(**json.loads(sys.argv[1]))
    print(json.dumps([measure(job, asked) for job in jobs(asked) if job.target]))
