import csv
import io
from contextlib import closing
from itertools import product
from unittest import mock

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from ferpy.kinds import kind_by_name
from ferpy.video.clock import Clock
from ferpy.video.decoder import VideoFile
from tests.clips import FRAMES, difference
from tests.support import ffmpeg, run, write_video


def decoded(path, threads):
    with closing(VideoFile(str(path), threads)) as video:
        return [picture.time for picture in video.pictures()], video.damage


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


@pytest.mark.parametrize("degrees", [90, 180, -90])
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


@pytest.mark.parametrize(
    ("suffix", "damage"), [*product(["mp4", "mkv"], ["cut", "zeroed"]), ("ts", "cut")]
)
def test_a_damaged_file_yields_what_it_can_and_says_so(analyzer, tmp_path, suffix, damage):
    path = write_video(
        tmp_path / f"v.{suffix}",
        FRAMES,
        options={"movflags": "faststart"} if suffix == "mp4" else None,
    )
    whole = path.read_bytes()
    at = len(whole) * 3 // 5 | 1  # odd, so never between two packets of MPEG-TS
    path.write_bytes(whole[:at] + (bytes(900) + whole[at + 900 :]) * (damage == "zeroed"))
    with pytest.warns(UserWarning, match=rf"v\.{suffix}: (cut off|damaged)"):
        assert 10 < len(list(analyzer.stream(path))) <= 60
    result = run("analyze", path, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(result.out)))
    assert result.status == 1 and rows[0]["expression"] and rows[-1]["error"]


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_a_cut_that_only_the_last_frame_shows_is_noticed(tmp_path, threads):
    path = write_video(tmp_path / "v.ts", FRAMES)
    with av.open(path) as container:
        large = max(list(container.demux())[10:], key=lambda packet: packet.size)
        at = large.pos + 188 * (large.size // 188 // 2)
    path.write_bytes(path.read_bytes()[:at])
    for _ in range(30):  # threads finish in any order
        times, damage = decoded(path, threads)
        assert 10 < len(times) < 60 and "v.ts: damaged near" in damage


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "h264"])
@pytest.mark.parametrize("count", [1, 3, 20])
def test_threads_add_no_frame_and_lose_none(tmp_path, suffix, count):
    path = write_video(tmp_path / f"v.{suffix}", FRAMES[:count])
    times, damage = decoded(path, 1)
    assert len(times) == count and not damage
    assert decoded(path, 2) == decoded(path, 8) == (times, damage)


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


CONTAINERS = {
    "h264.avi": "-c:v libx264 -g 12 -preset veryfast",
    "h264.asf": "-c:v libx264 -g 12 -preset veryfast",
    "h264.mpg": "-c:v libx264 -g 12 -preset veryfast",
    "raw.264": "-c:v libx264 -g 12 -preset veryfast",
    "open.mp4": "-c:v libx264 -g 12 -preset veryfast -x264-params open-gop=1",
    "open.mkv": "-c:v libx264 -g 12 -preset veryfast -x264-params open-gop=1",
    "h264.ts": "-c:v libx264 -g 12 -preset veryfast",
    "h264.flv": "-c:v libx264 -g 12 -preset veryfast",
    "mpeg4.avi": "-c:v mpeg4 -bf 2 -q:v 3",
    "dvd.vob": "-bf 2 -q:v 3",
    "vp8.webm": "-c:v libvpx -g 12 -deadline realtime -b:v 1M",
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_any_container_gives_true_times_from_any_start(analyzer, clip, tmp_path, name):
    path = ffmpeg("-i", clip, *CONTAINERS[name].split(), tmp_path / name)
    assert kind_by_name(path) == "video"
    stream = analyzer.stream(path)
    whole = list(stream)
    assert_allclose([frame.time for frame in whole], np.arange(60) / 25, atol=1e-6)
    assert {face.track_id for frame in whole for face in frame.faces} == {1}
    assert stream.damage is None

    for first in 1, 23, 24, 47, 59:
        stream = analyzer.stream(path, start=first / 25, end=(first + 3) / 25)
        part = list(stream)
        expected = whole[first : first + 3]
        assert [(f.index, f.time) for f in part] == [(f.index, f.time) for f in expected]
        assert difference(part[0].image, expected[0].image) == 0 and stream.damage is None
    assert list(analyzer.stream(path, start=1e9)) == []


@pytest.mark.parametrize(("suffix", "most_read"), [("mp4", 25), ("mkv", 60)])
def test_start_seeks(analyzer, clip, tmp_path, suffix, most_read):
    path = ffmpeg("-i", clip, "-g", 5, "-preset", "veryfast", tmp_path / f"v.{suffix}")
    with (
        mock.patch.object(Clock, "join", autospec=True, side_effect=Clock.join) as read,
        mock.patch.object(Clock, "expect", autospec=True, side_effect=Clock.expect) as decoded,
    ):
        assert [frame.index for frame in analyzer.stream(path, start=2.3)] == [58, 59]
    assert decoded.call_count < 12 and read.call_count <= most_read


def test_frame_numbers_stay_true_at_a_variable_rate_and_after_an_edit(analyzer, tmp_path):
    times = np.cumsum(np.random.default_rng(0).integers(10, 200, 180)).tolist()
    varied = write_video(tmp_path / "v.mp4", [FRAMES[0][:32, :32]] * 180, times)
    for path in varied, ffmpeg("-ss", 1, "-i", varied, "-c", "copy", tmp_path / "cut.mp4"):
        whole = [(frame.index, frame.time) for frame in analyzer.stream(path)]
        assert [(f.index, f.time) for f in analyzer.stream(path, start=whole[-9][1])] == whole[-9:]


def test_recordings_joined_end_to_end_go_on_in_time(analyzer, clip, tmp_path):
    part = ffmpeg("-i", clip, "-t", 0.8, "-preset", "veryfast", tmp_path / "a.ts").read_bytes()
    (tmp_path / "v.ts").write_bytes(part * 3)
    stream = analyzer.stream(tmp_path / "v.ts")
    assert_allclose([frame.time for frame in stream], np.arange(60) / 25)
    assert stream.damage is None
    assert next(analyzer.stream(tmp_path / "v.ts", start=2)).index == 50

    (tmp_path / "v.ts").write_bytes(part[: len(part) // 260 * 188] + part[len(part) // 220 * 188 :])
    with pytest.warns(UserWarning, match="damaged"):
        list(analyzer.stream(tmp_path / "v.ts"))


@pytest.mark.parametrize(
    "options", [{"start": -1}, {"start": 2, "end": 2}, {"end": np.nan}, {"rate": 0}], ids=str
)
def test_times_that_make_no_sense_are_refused(analyzer, clip, options):
    with pytest.raises(ValueError, match=list(options)[-1]):
        analyzer.stream(clip, **options)
