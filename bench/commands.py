"""Whole processes: start-up, videos and collections. Each peer is a process too."""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from bench import inputs, peers
from bench.timing import (
    Clock,
    Effort,
    Table,
    duration,
    figure,
    output_of,
    process_clock,
    race,
    times,
)
from tests.support import PORTRAIT, command
from training.data import shared_folder

PRINT_PEAK_KIB = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
LAP_FRAMES = 50
LONG_ROUNDS = 3  # at most, for jobs that take seconds

Row = list[str]


def analyzing(source: Path, workers: int = 1) -> Clock:
    table = source.with_suffix(".csv")
    run = process_clock(*command("analyze", source, "-o", table, "--workers", workers))

    def afresh() -> float:
        table.unlink(missing_ok=True)
        return run()

    return afresh


def script_clock(script: str) -> Clock:
    return process_clock(sys.executable, "-c", script)


def peak_megabytes(script: str) -> float:
    return int(output_of(sys.executable, "-c", f"{script}\n{PRINT_PEAK_KIB}")) * 1024 / 1e6


def compared(name: str, ours: float, theirs: float, peer: str, most: float) -> Row:
    ratio = times(ours / theirs, most=most)
    return [name, duration(ours), f"{duration(theirs)} ({peer})", ratio, f"{most}×"]


def start_up(effort: Effort) -> Iterator[Row]:
    ours = f"import ferpy; assert ferpy.analyze({str(PORTRAIT)!r})"
    theirs = (
        f"import sys; sys.path.append({str(shared_folder() / 'peers')!r}); import baseline, cv2\n"
        f"assert baseline.Baseline('onnxruntime').analyze(cv2.imread({str(PORTRAIT)!r}))"
    )
    clocks = [script_clock(ours), process_clock(*command("analyze", PORTRAIT))]
    if peers.available():
        *seconds, their_seconds = race([*clocks, script_clock(theirs)], effort.rounds)
        peer = "the baseline on ONNX Runtime"
        yield compared("New Python process to first result", seconds[0], their_seconds, peer, 1)
        mine, other = peak_megabytes(ours), peak_megabytes(theirs)
        ratio = times(mine / other, most=1)
        yield ["Its peak memory", figure(mine, " MB"), figure(other, " MB"), ratio, "1×"]
    else:
        seconds = race(clocks, effort.rounds)
    yield ["`ferpy analyze` on one photo", duration(seconds[1]), "", "", ""]


def video(effort: Effort, folder: Path) -> Iterator[Row]:
    laps, frames = effort.video_frames // LAP_FRAMES, inputs.clip((1920, 1080), LAP_FRAMES)
    clip = inputs.repeated(inputs.h264(folder / "lap.mp4", frames, 2.7), folder / "clip.mp4", laps)
    decode = (
        f"import av; file = av.open({str(clip)!r})\n"
        "file.streams.video[0].codec_context.thread_count = 1\n"
        "for _ in file.decode(video=0): pass"
    )
    seconds = race([analyzing(clip), script_clock(decode)], min(effort.rounds, LONG_ROUNDS))
    count = laps * LAP_FRAMES
    megabits = clip.stat().st_size * 8 / (count / 25) / 1e6
    name = f"{count:,} frames of 1080p H.264 at {megabits:.1f} Mbit/s, to CSV"
    yield compared(name, *seconds, "PyAV, decoding alone", 1.2)


def photos(effort: Effort, folder: Path) -> Iterator[Row]:
    album = folder / "photos"
    album.mkdir()
    kinds = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in inputs.clip((640, 480), 10)]
    for index in range(effort.photos):
        (album / f"{index}.jpg").write_bytes(kinds[index % len(kinds)])
    read = (
        "import cv2, glob; cv2.setNumThreads(1)\n"
        f"for file in glob.glob({str(album / '*')!r}): cv2.imread(file)"
    )
    clocks = [analyzing(album), script_clock(read), analyzing(album, 2)]
    one, reading, two = race(clocks, min(effort.rounds, LONG_ROUNDS))
    yield compared(f"{effort.photos:,} JPEGs of 640×480", one, reading, "`cv2.imread` alone", 1.3)
    yield compared("The same on two cores", two, one, "one core", 0.6)


def long_video(effort: Effort, folder: Path) -> Iterator[Row]:
    lap = inputs.h264(folder / "small.mp4", inputs.clip((320, 240), LAP_FRAMES), 0.3)
    seconds, megabytes = [], []
    few = 3 * effort.video_frames
    for count in few, 10 * few:
        clip = inputs.repeated(lap, folder / f"{count}.mkv", count // LAP_FRAMES)
        arguments = ["ferpy", "analyze", str(clip), "-o", f"{clip}.csv", "--workers", "1"]
        script = (
            f"import sys, ferpy.cli; sys.argv = {arguments}\n"
            "try: ferpy.cli.main()\nexcept SystemExit as stop: assert not stop.code"
        )
        started = time.perf_counter()
        megabytes.append(peak_megabytes(script))
        seconds.append((time.perf_counter() - started) / count)
    yield compared(f"Each of {10 * few:,} frames of 320×240", *seconds[::-1], f"of {few:,}", 1.1)
    ratio = times(megabytes[1] / megabytes[0], most=1.1)
    yield ["Their peak memory", *(figure(size, " MB") for size in megabytes[::-1]), ratio, "1.1×"]


def tables(effort: Effort) -> Iterator[Table]:
    rows = list(start_up(effort))
    with tempfile.TemporaryDirectory() as folder:
        for part in video, photos, long_video:
            rows += part(effort, Path(folder))
    yield Table("processes", ["Job", "ferpy", "Against", "Ratio", "Target, at most"], rows)
