"""Frames, crops and tracking from Python, against the baseline pipeline on OpenVINO."""

from functools import partial

import cv2
import numpy as np
import pytest

import ferpy
from bench import inputs
from bench.conftest import HELD_TO_AVX2, duration, record, seconds_of

analyzer = ferpy.Analyzer()


@pytest.mark.parametrize(
    ("width", "height", "faces", "target"),
    [
        (320, 240, 1, None),
        (640, 480, 1, 1.5 if HELD_TO_AVX2 else 3),
        (1280, 720, 5, 2),
        (4000, 3000, 1, None),
    ],
    ids=["320x240", "640x480", "1280x720, five faces", "4000x3000"],
)
def test_analyze(race, baseline, width, height, faces, target):
    frame = inputs.frame((width, height), faces)
    assert len(analyzer.analyze(frame)) == faces
    race(
        lambda: analyzer.analyze(frame),
        lambda: baseline.analyze(frame),
        target,
        8 if width > 2000 else 40,
    )


def test_fercore_analyze_640x480(race, baseline):
    frame = inputs.frame((640, 480))
    race(lambda: analyzer.core.analyze(frame), lambda: baseline.analyze(frame))


def test_two_threads_against_one_4000x3000(race):
    frame, threaded = inputs.frame((4000, 3000)), ferpy.Analyzer(threads=2)
    race(lambda: threaded.analyze(frame), lambda: analyzer.analyze(frame), rounds=8)


@pytest.mark.parametrize("side", [48, 128, 512])
def test_classify(race, baseline, side):
    crop = analyzer.align(inputs.frame((640, 480)))[0]
    crop = cv2.resize(crop if side > 48 else crop[..., 1], (side, side))
    race(
        lambda: analyzer.classify([crop]),
        lambda: baseline.classify(crop),
        2 if side < 512 else None,
    )


@pytest.mark.parametrize("size", [(320, 240), (640, 480), (1920, 1080)], ids="{0[0]}x{0[1]}".format)
@pytest.mark.parametrize("camera", ["still", "panning"])
def test_track_fourteen_frames(race, baseline, size, camera):
    frames = {"still": inputs.moving, "panning": inputs.panning}[camera](size)
    tracker = analyzer.tracker()
    ours, theirs = inputs.timed(frames), inputs.timed(frames)
    assert len(tracker.update(*next(ours))) == 1
    race(
        lambda: [tracker.update(*next(ours)) for _ in range(14)],
        lambda: [baseline.analyze(next(theirs)[0]) for _ in range(14)],
        8 if size == (640, 480) else None,
    )


def test_the_slowest_tracked_frame():
    frames = inputs.moving((640, 480))
    frames[30:] = [frame[:, ::-1] // 2 for frame in frames[30:]]  # a cut
    frames[45:50] = [np.ascontiguousarray(inputs.background((640, 480))[:, ::-1]) // 2] * 5
    copies = [frame.copy() for frame in frames]  # or the tracker would warm the cache for `analyze`
    runs = []
    for _ in range(15):  # each frame's median leaves out the system's own hiccups
        tracker = analyzer.tracker()
        tracker.update(frames[-1], -1)  # takes its memory
        runs.append(
            [
                (
                    seconds_of(partial(tracker.update, frame, i / 30)),
                    seconds_of(partial(analyzer.analyze, copies[i])),
                )
                for i, frame in enumerate(frames)
            ]
        )
    tracked, analyzed = np.median(runs, 0).T
    ratio = tracked.max() / np.median(analyzed)
    record(
        "slowest tracked frame, cuts included",
        f"{duration(tracked.max())}: {ratio:.2f} of one analyze",
        "target 1.10",
        ratio <= 1.1,
    )
