"""Each feature through C++, C, `fercore`, `ferpy` and the command line, at three sizes."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import fercore
import ferpy
from bench import inputs, native
from bench.frames import lap_clock, peer_steps, tracking
from bench.timing import Clock, Effort, Table, duration, figure, race, seconds_of
from ferpy.baseline import core_of
from tests.support import run

INTERFACES = ["C++", "C", "`fercore`", "`ferpy`", "Command line"]
FEATURES = {
    "analyze": "`analyze`",
    "regions": "`analyze` with regions",
    "baseline": "`analyze` against a baseline",
    "align": "`align`",
    "track": "Tracking, with events",
    "read": "`read` of a crop",
}
CROP_SIDES = [48, 128, 512]
MOST_MESH_SHARE = 0.2

Step = Callable[[np.ndarray], object]


def python_steps(crop: np.ndarray) -> dict[str, tuple[Step, Step]]:
    """For each feature, through `fercore` and through `ferpy`."""
    analyzer = ferpy.Analyzer()
    core, face = analyzer.core, analyzer.read([crop])
    baseline = ferpy.Baseline.of(face)
    core_baseline = core_of(baseline)
    return {
        "analyze": (core.analyze, analyzer.analyze),
        "regions": (partial(core.analyze, regions=True), partial(analyzer.analyze, regions=True)),
        "baseline": (
            partial(core.analyze, baseline=core_baseline),
            partial(analyzer.analyze, baseline=baseline),
        ),
        "align": (lambda frame: core.align(frame, core.locate(frame)["landmarks"]), analyzer.align),
        "track": (
            tracking(fercore.Tracker(core).update, inputs.FRAME_RATE),
            tracking(analyzer.tracker().update, inputs.FRAME_RATE),
        ),
        "read": (lambda _: core.read([crop]), lambda _: analyzer.read([crop])),
        # A result keeps its mesh, so each time a new one is sliced off, and that is counted too.
        "mesh": (lambda _: core.model.meshes(face.records), lambda _: face[:].meshes),
    }


class Bench:
    """The clocks for one size. The command line reads uncompressed files from `folder`."""

    def __init__(self, size: inputs.Size, crop_side: int, effort: Effort, folder: Path) -> None:
        self.effort, self.folder = effort, folder
        self.frames = inputs.clip(size, effort.clip_frames // 2)
        crop = cv2.resize(ferpy.Analyzer().align(self.frames[0])[0], (crop_side, crop_side))
        self.steps = python_steps(crop)
        files = [str(folder / f"{index}.ppm") for index in range(1 + len(self.frames))]
        for file, picture in zip(files, [crop, *self.frames], strict=True):
            cv2.imwrite(file, picture)
        self.program = subprocess.Popen(
            [native.build(), "features", *files],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        # The cost of a frame is what more laps add, which leaves out that of starting a job.
        self.laps = 2, 2 + max(2, 2_000_000 // (size[0] * size[1]))
        for laps in self.laps:
            inputs.uncompressed(folder / f"{laps}.y4m", self.frames * laps)
            (album := folder / str(laps)).mkdir()
            for index, file in enumerate(files[1:] * laps):
                os.link(file, album / f"{index}.ppm")

    def close(self) -> None:
        self.program.communicate()

    def native_seconds(self, interface: str, feature: str) -> float:
        assert self.program.stdin and self.program.stdout
        print(interface, feature, self.effort.burst_seconds, file=self.program.stdin, flush=True)
        return float(self.program.stdout.readline())

    def command_seconds(self, suffix: str, *options: str) -> float:
        def analyze(laps: int) -> None:
            (table := self.folder / "rows.csv").unlink(missing_ok=True)
            result = run(
                "analyze", self.folder / f"{laps}{suffix}", "-o", table, "--workers", 1, *options
            )
            if result.status:
                raise RuntimeError(result.err)

        few, many = (seconds_of(partial(analyze, laps)) for laps in self.laps)
        return (many - few) / (self.laps[1] - self.laps[0]) / len(self.frames)

    def clocks(self, feature: str) -> list[Clock | None]:
        """In the order of INTERFACES; None where one lacks the feature."""
        command = {"analyze": [""], "regions": ["", "--regions"], "track": [".y4m"]}.get(feature)
        return [
            partial(self.native_seconds, "C++", feature),
            None if feature == "align" else partial(self.native_seconds, "C", feature),
            *(lap_clock(step, self.frames, self.effort) for step in self.steps[feature]),
            partial(self.command_seconds, *command) if command else None,
        ]


def mesh_table(bench: Bench) -> Table:
    seconds = race(bench.clocks("mesh")[:4] + bench.clocks("read")[:4], bench.effort.rounds)
    rows = []
    for name, mesh, face in zip(INTERFACES, seconds[:4], seconds[4:], strict=False):
        share = figure(100 * mesh / face, "%", mesh / face < MOST_MESH_SHARE)
        rows.append([name, duration(mesh), duration(face), share, f"{MOST_MESH_SHARE:.0%}"])
    return Table(
        "mesh", ["Through", "One mesh", "`read` of its crop", "Share", "Target, under"], rows
    )


def tables(effort: Effort) -> Iterator[Table]:
    rows: dict[str, list[list[str]]] = {feature: [] for feature in FEATURES}
    for size, side in zip(inputs.SIZES, CROP_SIDES, strict=True):
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.closing(Bench(size, side, effort, Path(folder))) as bench,
        ):
            for feature, name in FEATURES.items():
                clocks = bench.clocks(feature)
                has_peers = feature in ("analyze", "track")
                for step in peer_steps(feature == "track") if has_peers else [None, None]:
                    clocks.append(lap_clock(step, bench.frames, effort))
                shape = inputs.size_name((side, side) if feature == "read" else size)
                rows[feature].append([name, shape, *map(duration, race(clocks, effort.rounds))])
            if side == fercore.ALIGNED_SIDE:
                yield mesh_table(bench)
    header = ["Feature", "Size", *INTERFACES, "Full peer", "Baseline"]
    yield Table("features", header, [row for group in rows.values() for row in group])
