"""The core alone, through the program in cpp/bench, and its builds."""

import functools
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2

import fercore
from bench import inputs
from bench.tables import ROOT
from bench.timing import Effort, Table, duration, figure, output_of, process_clock, race, times
from tests.support import scene

PANNED_SIZE = (720, 520)  # a window of 640x480 slides over it


@functools.cache
def build(name: str = "native", *settings: str) -> Path:
    """Build the benchmark program, or bring it up to date, in build/NAME."""
    folder = ROOT / "build" / name
    output_of("cmake", "-GNinja", "-S", ROOT / "cpp", "-B", folder, "-DFERCORE_TESTS=ON", *settings)
    output_of("cmake", "--build", folder, "--target", "fercore_bench")
    return folder / "bench" / "fercore_bench"


def run(*arguments: object, **environment: str) -> Any:
    return json.loads(output_of(build(), *arguments, **environment))


def library_megabytes(folder: Path) -> float:
    """The shared library is linked from the very objects of the static one."""
    library, archive = folder / "libfercore.so", build().parents[1] / "libfercore.a"
    linking = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive", "-pthread"]
    exports = f"-Wl,--version-script={ROOT / 'cpp/cmake/exports.map'}"
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, "-shared", "-s", *linking, exports, "-o", library], check=True)
    return library.stat().st_size / 1e6


def footprint(effort: Effort, folder: Path) -> Table:
    frame, wide = folder / "frame.ppm", folder / "wide.ppm"
    cv2.imwrite(str(frame), inputs.clip((640, 480), 1)[0])
    cv2.imwrite(str(wide), scene((inputs.clip(PANNED_SIZE, 1)[0], 60, 0), size=PANNED_SIZE))
    if run("analyze", frame, 1)["faces"] != 1:
        raise RuntimeError("the frame's face was not found")
    size = library_megabytes(folder)
    (start,) = race([process_clock(build(), "analyze", frame, 1)], 10 * effort.rounds)
    long = run("pan", wide, effort.tracked_frames)
    peak, growth = long["peak_bytes"] / 1e6, long["late_bytes"] / long["early_bytes"]
    found = long["faces"] / effort.tracked_frames
    rows = [
        ["Stripped shared library, with its models", figure(size, " MB", size <= 3.5), "3.5 MB"],
        ["Process start to first result, 640×480", duration(start, 0.01), "10 ms"],
        [f"{effort.tracked_frames:,} tracked frames: median", duration(long["median"]), ""],
        [
            "Their 99th percentile, over the median",
            times(long["p99"] / long["median"], most=1.5),
            "1.5×",
        ],
        ["Faces found in each", figure(found), ""],
        ["The process's peak memory", figure(peak, " MB", peak <= 12), "12 MB"],
        ["Its memory at the end, over that near the start", times(growth, most=1.02), "1.02×"],
    ]
    return Table("core", ["Measure", "Result", "Target, at most"], rows)


def convolutions() -> Table:
    rows = []
    for name in fercore.instruction_sets()[:-1]:  # the portable build has no dot product to reach
        rates = run("convolutions", FERCORE_SIMD=name)
        peak = rates.pop("peak")
        cells = [
            f"{duration(count / rate)}: {count / 1e6:.1f} MMAC at {rate / peak:.0%}"
            for rate, count in rates.values()
        ]
        rows.append([name, figure(peak / 1e9, " GMAC/s"), *cells])
    header = ["Instructions", "Peak", "Face network", "Proposer, 320×240", "Screener", "Refiner"]
    return Table("convolutions", header, rows)


def tables(effort: Effort) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as folder:
        yield footprint(effort, Path(folder))
    yield convolutions()
