import csv
import io
import os
import shutil
import socket
import subprocess
import sys
import time

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageGrab

from ferpy.camera import Camera, CameraPicture
from tests import support
from tests.support import run, scene, write_video

SMALL = support.portrait(0.3)
FRAMES = [scene(*[(SMALL, 2 * i, 10)] * (not 20 <= i < 25), size=(320, 200)) for i in range(60)]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "a:b clip.mp4", FRAMES)


def test_every_frame_is_accounted_for(analyzer, clip):
    frames = list(analyzer.stream(clip))
    assert [(f.index, f.time) for f in frames] == [(i, pytest.approx(i / 25)) for i in range(60)]
    assert [list(f.faces.track_ids) for f in frames] == [[1]] * 20 + [[]] * 5 + [[1]] * 35
    assert abs(frames[7].image.astype(int) - FRAMES[7]).mean() < 5
    assert analyzer.stream(clip).to_pandas()["faces"].sum() == 55


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_variable_frame_rates(analyzer, tmp_path, suffix):
    times = [0, 30, 70, 500, 520, 1900]
    stream = analyzer.stream(write_video(tmp_path / f"v.{suffix}", FRAMES[:6], times))
    assert_allclose([frame.time for frame in stream], np.divide(times, 1000), atol=1e-6)
    assert stream.damage is None


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv420p10le"])
def test_a_phones_rotation_is_applied_once(analyzer, tmp_path, degrees, pixel_format):
    stored = [np.rot90(frame, -degrees // 90) for frame in FRAMES[:2]]
    path = write_video(tmp_path / "v.mp4", stored, rotation=degrees, pixel_format=pixel_format)
    frame = next(analyzer.stream(path))
    assert frame.image.shape == FRAMES[0].shape
    assert_allclose(frame.faces.boxes, analyzer.analyze(FRAMES[0]).boxes, atol=3)


def test_every_takes_the_middle_frames(analyzer, clip):
    assert [frame.index for frame in analyzer.stream(clip, every=0.8)] == [10, 30, 50]
    assert [frame.index for frame in analyzer.stream(clip, every=60)] == [59]
    with pytest.raises(ValueError, match="positive"):
        analyzer.stream(clip, every=0)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("damage", ["cut", "zeroed"])
def test_a_damaged_file_yields_what_it_can_and_says_so(analyzer, tmp_path, suffix, damage):
    path = write_video(
        tmp_path / f"v.{suffix}",
        FRAMES,
        options={"movflags": "faststart"} if suffix == "mp4" else None,
    )
    whole = path.read_bytes()
    at = len(whole) * 3 // 5
    path.write_bytes(whole[:at] + (bytes(900) + whole[at + 900 :]) * (damage == "zeroed"))
    with pytest.warns(UserWarning, match=rf"v\.{suffix}: (cut off|damaged)"):
        assert 10 < len(list(analyzer.stream(path))) <= 60
    result = run("analyze", path, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(result.out)))
    assert result.status == 1 and rows[0]["expression"] and rows[-1]["error"]


def test_tags_in_another_encoding_are_no_obstacle(analyzer, clip, tmp_path):
    original = clip.read_bytes()
    assert b"Lavf" in original and b"VideoHandler" in original
    latin = original.replace(b"Lavf", b"Caf\xe9").replace(b"VideoHandler", b"Vid\xe9oHandler")
    (tmp_path / "v.mp4").write_bytes(latin)
    assert len(list(analyzer.stream(tmp_path / "v.mp4"))) == len(FRAMES)


def test_what_is_no_video_is_named(analyzer, tmp_path):
    (tmp_path / "bad.mp4").write_text("text")
    with pytest.raises(ValueError, match=r"bad\.mp4"):
        analyzer.stream(tmp_path / "bad.mp4")
    with pytest.raises(FileNotFoundError):
        analyzer.stream(tmp_path / "missing.mp4")


def test_a_playlist_cannot_reach_the_network(analyzer, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = tmp_path / "list.m3u8"
        playlist.write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        )
        for source in playlist, url:
            with pytest.raises((ValueError, OSError)):
                list(analyzer.stream(source))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_ctrl_c_ends_a_camera_job_and_keeps_its_recording(monkeypatch, tmp_path):
    def interrupted(camera):
        yield from (CameraPicture(i, i / 30, FRAMES[i]) for i in range(5))
        raise KeyboardInterrupt

    monkeypatch.setattr(cv2, "VideoCapture", PretendCamera)
    monkeypatch.setattr(Camera, "__iter__", interrupted)
    result = run("analyze", "--camera", 0, "--annotate", tmp_path / "v.mp4")
    assert result.status == 0 and "5 frames" in result.out
    with av.open(tmp_path / "v.mp4") as container:
        assert len(list(container.decode(video=0))) == 5


def test_the_command_writes_rows_summary_video_and_timeline(clip, tmp_path):
    rows, summary, video, plot = (tmp_path / name for name in ("r.csv", "s.csv", "v.mp4", "t.png"))
    assert (
        run(
            "analyze",
            clip,
            "-o",
            rows,
            "--summary",
            summary,
            "--annotate",
            video,
            "--timeline",
            plot,
        ).status
        == 0
    )
    table = list(csv.DictReader(rows.open()))
    assert [row["frame"] for row in table] == [str(i) for i in range(60)]
    (track,) = csv.DictReader(summary.open())
    assert (track["frames"], track["last_time"], track["expression"]) == ("55", "2.36", "neutral")
    with av.open(video) as container:
        drawn = list(container.decode(video=0))
    assert_allclose([frame.time for frame in drawn], np.arange(60) / 25)
    assert (cv2.absdiff(drawn[0].to_ndarray(format="bgr24"), FRAMES[0]) > 60).sum() > 1000
    assert Image.open(plot).width > 800
    assert "track 1, 0.00 to 2.36 s, 55 frames" in run("analyze", clip).out


class PretendCamera:
    """Stands in for cv2.VideoCapture, at about 200 pictures a second."""

    def __init__(self, number):
        self.left = 150 if number == 0 else 10**4

    def isOpened(self):
        return True

    def read(self):
        time.sleep(0.005)
        self.left -= 1
        return self.left >= 0, FRAMES[0]

    def release(self): ...


def test_a_slow_reader_skips_stale_camera_frames(analyzer, monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", PretendCamera)
    indices = []
    with pytest.warns(UserWarning, match="stopped"):
        for frame in analyzer.stream(0):
            indices.append(frame.index)
            time.sleep(0.1)
    assert indices == sorted(set(indices)) and indices[-1] == 149 and len(indices) < 75


def test_a_missing_camera_is_one_line(monkeypatch):
    monkeypatch.setattr(PretendCamera, "isOpened", lambda self: False)
    monkeypatch.setattr(cv2, "VideoCapture", PretendCamera)
    result = run("analyze", "--camera", 7)
    assert (result.status, result.err.count("\n")) == (
        1,
        1,
    ) and "camera 7: cannot be opened" in result.err


@pytest.mark.skipif(
    not shutil.which("Xvfb") or not shutil.which("xdotool"), reason="needs Xvfb and xdotool"
)
def test_the_live_window_shows_the_camera_and_q_closes_it(analyzer):
    screen = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24"], stdout=subprocess.PIPE, text=True
    )
    display = f":{screen.stdout.readline().strip()}"
    script = "import cv2, ferpy.cli, tests.test_video as t; "
    script += "cv2.VideoCapture = t.PretendCamera; ferpy.cli.main()"
    environment = os.environ | {"DISPLAY": display}
    viewer = subprocess.Popen(
        [sys.executable, "-u", "-c", script, "analyze", "--camera", "1", "--show"],
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        lines = [viewer.stdout.readline() for _ in range(6)]
        assert "neutral" in lines[-1]
        shot = np.asarray(ImageGrab.grab(xdisplay=display))
        assert len(analyzer.analyze(shot, "rgb")) == 1
        subprocess.run(
            "xdotool mousemove 200 200 click 1 key q".split(), env=environment, check=True
        )
        assert "track 1" in viewer.communicate(timeout=30)[0]
        assert viewer.returncode == 0
    finally:
        viewer.kill()
        screen.terminate()
