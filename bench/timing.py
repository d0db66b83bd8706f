"""Clocks that take turns, and how their readings are written."""

import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Work = Callable[[], object]
Clock = Callable[[], float]  # does some work, and says how many seconds each item of it took

NOT_MEASURED = "–"


@dataclass(frozen=True)
class Effort:
    """The sizes of a run. The defaults are the published ones."""

    rounds: int = 5
    burst_seconds: float = 0.02
    clip_frames: int = 40
    video_frames: int = 1000
    photos: int = 1000
    tracked_frames: int = 1_000_000
    mlp_samples: int = 10_000


QUICK = Effort(1, 0.001, 4, 100, 10, 300, 200)


class Table(NamedTuple):
    name: str  # of its block in the manual
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def seconds_of(work: Work, calls: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - started) / calls


def clock(work: Work, effort: Effort, items: int = 1) -> Clock:
    """For work in this process, repeated in short bursts. Each starts with warm caches."""
    work()
    calls = max(1, int(effort.burst_seconds / seconds_of(work)))

    def burst() -> float:
        work()
        return seconds_of(work, calls) / items

    return burst


def output_of(*command: object, **environment: str) -> str:
    """Run a program; its errors are shown, and end the benchmark."""
    arguments = ["env", *(f"{name}={value}" for name, value in environment.items()), *command]
    return subprocess.check_output(list(map(str, arguments)), text=True)


def process_clock(*command: object) -> Clock:
    """For a whole process, whose messages are shown only if it fails."""

    def run() -> None:
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(f"{result.args} failed:\n{result.stderr}")

    return lambda: seconds_of(run)


def race(clocks: Sequence[Clock | None], rounds: int) -> list[float]:
    """Each clock's median. They take turns, so that a busy moment slows all alike. None is NaN."""
    turns = [[one() if one else float("nan") for one in clocks] for _ in range(rounds)]
    return [statistics.median(readings) for readings in zip(*turns, strict=True)]


def figure(value: float, unit: str = "", met: bool = True) -> str:
    """Three digits, in bold if a target was missed."""
    if value != value:
        return NOT_MEASURED
    text = (f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}") + unit
    return text if met else f"**{text}**"


def duration(seconds: float, most: float = float("inf")) -> str:
    scale, unit = (1, " s") if seconds >= 1 else (1e3, " ms") if seconds >= 1e-3 else (1e6, " µs")
    return figure(seconds * scale, unit, seconds <= most)


def times(ratio: float, least: float = 0, most: float = float("inf")) -> str:
    return figure(ratio, "×", least <= ratio <= most)
