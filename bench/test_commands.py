"""Whole processes: start-up, videos and collections. Each peer is a process too."""

import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from bench import inputs
from bench.conftest import record
from tests.support import PORTRAIT, command, shared, write_video

PEAK_MEMORY = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def process(arguments):
    return lambda: subprocess.run(arguments, check=True, capture_output=True, text=True).stdout


def python(script):
    return process([sys.executable, "-c", script])


def test_new_process_to_first_result(race):
    ours = python(f"import ferpy; assert ferpy.analyze({str(PORTRAIT)!r}); {PEAK_MEMORY}")
    theirs = python(
        f"import sys; sys.path.append({str(shared('peers'))!r}); import baseline, cv2; "
        f"assert baseline.Baseline('onnxruntime').analyze(cv2.imread({str(PORTRAIT)!r})); "
        + PEAK_MEMORY
    )
    race(ours, theirs, 1, rounds=9)
    mine, other = int(ours()) / 1024, int(theirs()) / 1024
    record(
        "  peak memory", f"{mine:.0f} MiB against {other:.0f} MiB", "target no more", mine <= other
    )


def test_command_on_one_photo(race):
    race(process(command("analyze", PORTRAIT)), rounds=5)


def repeated(source, path, times):
    """A long video made of a short one, without encoding it again."""
    import av

    with av.open(path, "w") as out, av.open(source) as first:
        video = out.add_stream_from_template(first.streams.video[0])
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in first.demux() if p.size]
        clock = first.streams.video[0].time_base
        length = round(len(packets) / 25 / clock)
        for lap in range(times):
            for data, pts, dts, is_keyframe in packets:
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = video, clock, is_keyframe
                packet.pts, packet.dts = pts + lap * length, dts + lap * length
                out.mux(packet)
    return path


@pytest.mark.parametrize("grain", [0, 3], ids=["clean", "camera noise"])
def test_1080p_video_against_decoding(race, tmp_path, grain):
    rng = np.random.default_rng(0)
    frames = (
        cv2.add(f, rng.integers(0, 4 * grain + 1, (1080, 1920, 1), np.uint8).repeat(3, 2))
        for f in inputs.moving((1920, 1080), 50)
    )
    clip = repeated(write_video(tmp_path / "short.mp4", frames), tmp_path / "clip.mp4", 20)
    decode = (
        f"import av; c = av.open({str(clip)!r}); c.streams.video[0].codec_context.thread_count = 1"
    )
    decode += "\nfor _ in c.decode(video=0): pass"
    name = f"1080p H.264 at {clip.stat().st_size * 8 / 40e6:.1f} Mbit/s, against decoding"
    race(
        process(command("analyze", clip, "-o", tmp_path / "out.csv", "--workers", 1)),
        python(decode),
        1 / 1.2,
        3,
        name,
    )


@pytest.fixture(scope="module", params=[(640, 480), (1920, 1080)], ids="{0[0]}x{0[1]}".format)
def photos(request, tmp_path_factory):
    folder, (width, _) = tmp_path_factory.mktemp("photos"), request.param
    kinds = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in inputs.moving(request.param, 10)]
    for index in range(request.config.getoption("--photos") * 640**2 // width**2):
        (folder / f"{index}.jpg").write_bytes(kinds[index % 10])
    return folder


def on_workers(photos, workers):
    return process(
        command("analyze", photos, "-o", photos.with_suffix(".csv"), "--workers", workers)
    )


def test_photos_against_imread(race, photos):
    read = "import cv2, glob; cv2.setNumThreads(1)"
    read += f"\nfor f in glob.glob({str(photos / '*')!r}): cv2.imread(f)"
    race(on_workers(photos, 1), python(read), 1 / 1.3, rounds=1)


def test_photos_on_two_cores_against_one(race, photos):
    race(on_workers(photos, 2), on_workers(photos, 1), 1.8, rounds=1)


def test_ten_times_the_frames(tmp_path, request):
    short, frames = (
        write_video(tmp_path / "short.mp4", inputs.moving((320, 240), 50)),
        request.config.getoption("--frames"),
    )
    figures = []
    for count in min(frames, 100_000) // 10, min(frames, 100_000):
        arguments = [
            "analyze",
            str(repeated(short, tmp_path / "long.mkv", count // 50)),
            "-o",
            str(tmp_path / "out.csv"),
            "--workers",
            "1",
        ]
        started = time.perf_counter()
        peak = int(
            python(
                f"from ferpy.cli import app; app({arguments}, standalone_mode=False); {PEAK_MEMORY}"
            )()
        )
        figures.append(((time.perf_counter() - started) / count * 1e6, peak / 1024))
    (short_us, short_mib), (long_us, long_mib) = figures
    figure = f"{long_us:.0f} against {short_us:.0f} us; {long_mib:.0f} against {short_mib:.0f} MiB"
    record(
        f"{count} frames against a tenth",
        figure,
        "target within 10%",
        long_us < 1.1 * short_us and long_mib < 1.1 * short_mib,
    )
