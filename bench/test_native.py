"""The core from C++, through the program that `make native` builds."""

import json
import statistics
import subprocess
from pathlib import Path

import cv2
import pytest

from bench import inputs
from bench.conftest import duration, record, seconds_of

PROGRAM = Path(__file__).parents[1] / "build" / "native" / "bench" / "fercore_bench"


@pytest.fixture
def native(tmp_path):
    def run(*arguments, size=(720, 520)):
        photo = tmp_path / f"{size[0]}.ppm"
        if not photo.exists():
            cv2.imwrite(str(photo), inputs.frame(size, shift=60))
        return json.loads(subprocess.check_output([PROGRAM, photo, *map(str, arguments)]))

    return run


def test_process_start_to_first_result(native):
    assert native("first", size=(640, 480)) == {"faces": 1}
    seconds = statistics.median(
        seconds_of(lambda: native("first", size=(640, 480))) for _ in range(50)
    )
    record("C++: process start to first result", duration(seconds), "target 10 ms", seconds < 0.01)


def test_analyze(native):
    record("C++: analyze 640x480", f"{native('analyze', 1000)['median_us']} us")


def test_a_long_run(native, request):
    frames = request.config.getoption("--frames")
    run = native("track", frames)
    assert run["faces"] == frames
    figure = "median {median_us} us, 99th percentile {p99_us} us".format_map(run)
    record(
        f"C++: {frames} tracked frames",
        figure,
        "target within 2x",
        run["p99_us"] <= 2 * run["median_us"],
    )
    figure = "{early_kb} kB early, {late_kb} late, {peak_kb} at most".format_map(run)
    record(
        "  memory",
        figure,
        "target flat, under 12 MB",
        run["late_kb"] < 1.02 * run["early_kb"] and run["peak_kb"] < 11_700,
    )


def test_convolutions(native):
    rates = native("convolutions")
    peak = rates.pop("peak")
    for name, (rate, with_padding) in rates.items():
        record(
            f"C++: convolutions of the {name}",
            f"{rate:.0f} of {peak:.0f} GMAC/s: {rate / peak:.0%}; "
            f"{with_padding / peak:.0%} counting padding",
            "target 75%",
            rate >= 0.75 * peak,
        )
