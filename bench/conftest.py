"""Times ferpy beside its peers in one run, on one thread, and prints each ratio with its target."""

import os
import statistics
import time

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads
if os.environ.get("FERCORE_SIMD") == "avx2":  # hold the peers to the same instructions
    os.environ |= {"ONEDNN_MAX_CPU_ISA": "AVX2", "OPENCV_CPU_DISABLE": "AVX512-SKX"}

import cv2
import pytest

import fercore
from tests.support import shared
from training.sets import peer

cv2.setNumThreads(1)
HELD_TO_AVX2 = os.environ.get("FERCORE_SIMD") == "avx2"
LINES = []
KERNEL_RATIOS = []


def pytest_addoption(parser):
    parser.addoption("--without-peers", action="store_true", help="time ferpy alone")
    parser.addoption("--frames", type=int, default=20_000, help="length of the long tracking runs")
    parser.addoption("--photos", type=int, default=2000, help="size of the photo collection")


def record(name, figure, target="", met=True):
    LINES.append(f"{name:<52} {figure:<44} {target}{'' if met else '  MISSED'}".rstrip())


def duration(seconds):
    return (
        f"{seconds:.2f} s"
        if seconds > 1
        else f"{1e3 * seconds:.2f} ms"
        if seconds > 1e-3
        else f"{1e6 * seconds:.1f} us"
    )


def seconds_of(work, calls=1):
    started = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - started) / calls


@pytest.fixture
def race(benchmark, request):
    """race(ours, peer, target): how many times faster `ours` is. Several peers: the fastest counts.

    Short bursts of each take turns, so that a busy moment slows all alike.
    """

    def run(ours, peers=(), target=None, rounds=25, name=None):
        peers = (
            []
            if request.config.getoption("--without-peers")
            else [peers]
            if callable(peers)
            else peers
        )
        calls = [
            max(1, int(0.01 / min(seconds_of(work), seconds_of(work)))) if rounds > 5 else 1
            for work in (ours, *peers)
        ]
        their_times = [[] for _ in peers]

        def their_turn():
            for times, peer, count in zip(their_times, peers, calls[1:], strict=True):
                times.append(seconds_of(peer, count))

        benchmark.pedantic(
            seconds_of, (ours, calls[0]), teardown=lambda *_: their_turn(), rounds=rounds
        )
        our_time = benchmark.extra_info["seconds"] = benchmark.stats.stats.median / calls[0]
        benchmark.extra_info["best_seconds"] = benchmark.stats.stats.min / calls[0]
        name = name or request.node.name.removeprefix("test_")
        if not peers:
            return record(name, duration(our_time))
        their_time = min(map(statistics.median, their_times))
        ratio = benchmark.extra_info["ratio"] = their_time / our_time
        figure = f"{duration(our_time):>10} against {duration(their_time):>10}: {ratio:.2f}x"
        record(name, figure, f"target {target:.2f}x" if target else "", ratio >= (target or 0))
        return ratio

    return run


@pytest.fixture(scope="session")
def baseline(request):
    if request.config.getoption("--without-peers"):
        return None
    shared("peers")
    module = peer("baseline")  # first: it switches OpenVINO's telemetry off
    if HELD_TO_AVX2:
        import openvino

        # It would still choose bfloat16 on a CPU that has it, and then find no kernels.
        core = openvino.Core()
        core.set_property("CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        openvino.Core = lambda: core
    return module.Baseline("openvino")


def pytest_terminal_summary(terminalreporter):
    if KERNEL_RATIOS:
        mean = statistics.geometric_mean(KERNEL_RATIOS)
        record("kernels, geometric mean", f"{mean:.2f}x", "target 2.00x", mean >= 2)
    terminalreporter.section(f"ferpy on {fercore.instruction_set()}, against its peers")
    for line in LINES:
        terminalreporter.line(line)
