import csv
import io
import os
import shutil
import struct
from contextlib import closing, suppress
from itertools import pairwise, product
from unittest import mock

import av
import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image, TiffImagePlugin

import ferpy
from ferpy.kinds import kind_by_name, kind_of
from ferpy.video import decoder
from ferpy.video.clock import Clock
from tests import support
from tests.clips import FRAMES, SMALL, difference, record
from tests.support import ffmpeg, run, scene, write_video


@pytest.fixture(scope="module")
def short_clips(clip):
    options = "-t 0.8 -vf scale=32:20 -g 4".split()
    suffixes = ".mp4", ".avi", ".mkv", ".ts", ".gif"
    return [ffmpeg("-i", clip, *options, clip.with_name(f"short{suffix}")) for suffix in suffixes]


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


@pytest.mark.parametrize(
    ("name", "options"),
    [("v.mp4", "-vf scale=200:200,setsar=8/5"), ("v.mkv", "-vf scale=400:200 -aspect 8:5")],
)
def test_oblong_pixels_are_made_square(analyzer, clip, tmp_path, name, options):
    frame = next(analyzer.stream(ffmpeg("-i", clip, "-t", 0.1, *options.split(), tmp_path / name)))
    assert difference(frame.image, FRAMES[0]) < 6
    assert_allclose(frame.faces.boxes, analyzer.analyze(FRAMES[0]).boxes, atol=4)


def test_the_shape_of_pixels_may_change_midway(analyzer, clip, tmp_path):
    parts = [
        ffmpeg("-i", clip, "-t", 0.2, "-vf", f"setsar={shape}", tmp_path / "p.ts").read_bytes()
        for shape in ("1", "5/6")
    ]
    (tmp_path / "v.ts").write_bytes(b"".join(parts))
    first, *_, last = (frame.image for frame in analyzer.stream(tmp_path / "v.ts"))
    assert first.shape == last.shape and first[:, -20:].min() > 50 and last[:, -20:].max() == 0


MATRICES = {  # a, b, c, d: a stored (x, y) is shown at (a x + c y, b x + d y)
    (1, 0, 0, 1): lambda shown: shown,
    (0, 0, 0, 0): lambda shown: shown,
    (-1, 0, 0, 1): np.fliplr,
    (1, 0, 0, -1): np.flipud,
    (-1, 0, 0, -1): lambda shown: np.rot90(shown, 2),
    (0, 1, -1, 0): np.rot90,
    (0, -1, 1, 0): lambda shown: np.rot90(shown, -1),
    (0, 1, 1, 0): lambda shown: shown.swapaxes(0, 1),
    (0, -1, -1, 0): lambda shown: np.rot90(shown, 2).swapaxes(0, 1),
}


@pytest.mark.parametrize("matrix", MATRICES, ids=str)
def test_every_display_matrix(analyzer, tmp_path, matrix):
    path = write_video(tmp_path / "v.mp4", [MATRICES[matrix](FRAMES[0])] * 2)
    a, b, c, d = (value << 16 for value in matrix)
    data = bytearray(path.read_bytes())
    struct.pack_into(
        ">9i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d, 0, 0, 0, any(matrix) << 30
    )
    path.write_bytes(data)
    for frame in analyzer.stream(path):
        assert difference(frame.image, FRAMES[0]) < 6
        assert_allclose(frame.faces.boxes, analyzer.analyze(FRAMES[0]).boxes, atol=3)


@pytest.mark.parametrize("second", [(160, 100), (640, 400), (200, 200)], ids=str)
def test_a_change_of_size_keeps_ids_and_coordinates(analyzer, tmp_path, second):
    first = scene((SMALL, 80, 10), size=(320, 200))
    changed = first[:, 60:260] if second == (200, 200) else cv2.resize(first, second)
    parts = [
        write_video(tmp_path / "p.ts", [picture] * 5).read_bytes() for picture in (first, changed)
    ]
    (tmp_path / "v.ts").write_bytes(b"".join(parts))
    frames = list(analyzer.stream(tmp_path / "v.ts"))
    assert [list(frame.faces.track_ids) for frame in frames] == [[1]] * 10
    assert_allclose(frames[-1].faces.boxes, frames[0].faces.boxes, atol=4)
    assert_allclose(frames[-1].faces.landmarks, frames[0].faces.landmarks, atol=3)
    assert difference(frames[-1].image[:, 60:260], first[:, 60:260]) < 10


def test_a_video_that_grows_is_searched_at_its_new_size(analyzer, tmp_path):
    pictures = cv2.resize(FRAMES[0], (64, 40)), FRAMES[0]
    parts = [write_video(tmp_path / "p.ts", [picture] * 3).read_bytes() for picture in pictures]
    (tmp_path / "v.ts").write_bytes(b"".join(parts))
    *_, last = analyzer.stream(tmp_path / "v.ts")
    assert_allclose(last.faces.boxes, analyzer.analyze(FRAMES[0]).boxes / 5, atol=1)


def test_the_decoders_luma_is_not_copied(clip):
    with closing(decoder.VideoFile(str(clip))) as source:
        picture = next(source.pictures())
        assert np.shares_memory(picture.view(False, True).pixels, picture.view(False, True).pixels)


def write_deep(path, planes, pixel_format):
    with av.open(str(path), "w") as container:
        video = container.add_stream("ffv1", 25, pix_fmt=pixel_format, width=320, height=200)
        for plane in planes:
            container.mux(video.encode(av.VideoFrame.from_numpy_buffer(plane, pixel_format)))
        container.mux(video.encode())
    return path


@pytest.mark.parametrize("pixel_format", ["gray10le", "gray16le"])
def test_ten_bits_stay_ten_in_dim_frames_and_past_hot_pixels(analyzer, tmp_path, pixel_format):
    bright = cv2.cvtColor(FRAMES[0], cv2.COLOR_BGR2GRAY).astype(np.uint16) * 4
    dim, hot = bright // 4, bright.copy()
    hot[3, 3] = 65535 if pixel_format == "gray16le" else 1023
    path = write_deep(tmp_path / "v.mkv", [bright, dim, hot], pixel_format)
    for frame, plane in zip(analyzer.stream(path), (bright, dim, hot), strict=True):
        assert frame.image.mean() == pytest.approx(plane.mean() / 4, abs=1)
        assert len(frame.faces) == 1


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_looks_like_the_scene(clip, tmp_path, transfer):
    analyzer = ferpy.Analyzer(sensitivity=0)  # by default the portrait is a close call
    usual = "min=170m:pin=bt709:tin=bt709"
    filters = f"zscale={usual}:m=bt2020nc:p=bt2020:t={transfer}:npl=203,format=yuv420p10le"
    tags = f"-colorspace bt2020nc -color_primaries bt2020 -color_trc {transfer}".split()
    path = ffmpeg("-i", clip, "-t", 0.1, "-vf", filters, *tags, "-crf", 10, tmp_path / "v.mp4")
    frame, plain = next(analyzer.stream(path)), next(analyzer.stream(clip))
    assert difference(frame.image, plain.image) < 4
    assert_allclose(frame.faces.scores, plain.faces.scores, atol=0.05)
    drawn = record(analyzer.stream(path), tmp_path / "drawn.mp4")
    assert difference(next(analyzer.stream(drawn)).image, plain.image) < 5


def pillow_frames():
    return [Image.fromarray(frame[..., ::-1]) for frame in FRAMES[0:12:3]]


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "tiff"])
def test_animations_and_pages_are_videos(analyzer, tmp_path, suffix):
    first, *others = pillow_frames()
    path, still = tmp_path / f"moving.{suffix}", tmp_path / f"still.{suffix}"
    first.save(path, save_all=True, append_images=others, duration=[40, 200, 40, 40])
    first.save(still)
    assert (kind_of(path), kind_of(still)) == ("video", "photo")
    frames = list(analyzer.stream(path, rate=2))
    times = [0, 0.5, 1, 1.5] if suffix == "tiff" else [0, 0.04, 0.24, 0.28]
    assert [(f.index, f.time, *f.faces.track_ids) for f in frames] == [
        (index, time, 1) for index, time in enumerate(times)
    ]
    assert difference(frames[3].image, FRAMES[9]) < 4
    assert [frame.index for frame in analyzer.stream(path, rate=2, start=times[2])] == [2, 3]
    with pytest.raises(ValueError, match=r"several frames.*stream"):
        analyzer.analyze(path)


def test_pages_of_deep_colour(analyzer, tmp_path):
    pages = np.array(FRAMES[:3], np.uint16)[..., ::-1] * 4
    tifffile.imwrite(tmp_path / "v.tiff", pages, photometric="rgb")
    images = [frame.image for frame in analyzer.stream(tmp_path / "v.tiff")]
    assert difference(np.vstack(images), np.vstack(FRAMES[:3])) < 0.5


@given(st.data())
def test_damage_anywhere_is_an_error_or_leaves_rising_times(short_clips, data):
    path = data.draw(st.sampled_from(short_clips))
    content = bytearray(path.read_bytes())
    for place in data.draw(st.lists(st.integers(0, len(content) - 4), min_size=1, max_size=6)):
        content[place : place + 4] = data.draw(st.binary(min_size=4, max_size=4))
    damaged = path.with_stem("damaged")
    damaged.write_bytes(content)
    with suppress(ValueError):
        stream = ferpy.Analyzer().stream(damaged, start=data.draw(st.floats(0, 0.6)), warn=False)
        frames = [(frame.index, frame.time, frame.image.shape) for frame in stream]
        assert all(a[0] < b[0] and a[1] < b[1] and a[2] == b[2] for a, b in pairwise(frames))


def test_a_cut_off_animation_says_so(analyzer, tmp_path):
    first, *others = pillow_frames()
    first.save(path := tmp_path / "v.gif", save_all=True, append_images=others)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.warns(UserWarning, match="cut off"):
        assert [frame.time for frame in analyzer.stream(path)] == [0, 0.1, 0.2]


def test_a_tiffs_preview_is_no_page(tmp_path):
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "p.tiff", new=True) as file:
        for subfile, image in enumerate([pillow_frames()[0], Image.new("RGB", (16, 10))]):
            image.save(file, "TIFF", tiffinfo={254: subfile})
            file.newFrame()
    assert kind_of(tmp_path / "p.tiff") == "photo" and len(ferpy.analyze(tmp_path / "p.tiff")) == 1


def test_content_decides_where_the_name_does_not(analyzer, clip, tmp_path):
    for name in "v.gif", "v.dat":
        shutil.copy(clip, tmp_path / name)
        assert kind_of(tmp_path / name) == "video"
        assert len(list(analyzer.stream(tmp_path / name))) == 60
    (tmp_path / "notes.txt").write_text("Some notes.\n" * 500)
    os.mkfifo(tmp_path / "pipe.png")
    assert (kind_of(tmp_path / "notes.txt"), kind_of(tmp_path / "pipe.png")) == (None, "photo")
    for name in "notes.txt", "pipe.png":
        with pytest.raises(ValueError, match=name):
            analyzer.stream(tmp_path / name)
    for source in clip, clip.read_bytes():
        with pytest.raises(ValueError, match=r"is a video.*stream"):
            analyzer.analyze(source)


@pytest.mark.parametrize("suffix", ["mp3", "mp4"])
def test_cover_art_is_no_video(analyzer, tmp_path, suffix):
    inputs = "-f", "lavfi", "-i", "sine=d=0.2", "-i", support.PORTRAIT
    options = "-map 0 -map 1 -c:v copy -disposition:v attached_pic".split()
    path = ffmpeg(*inputs, *options, tmp_path / f"song.{suffix}")
    with pytest.raises(ValueError, match="has no video"):
        analyzer.stream(path)


def test_a_folder_of_numbered_frames(analyzer, tmp_path):
    for number in range(12):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), FRAMES[number])
    (tmp_path / "notes.txt").write_text("not a frame")
    frames = list(analyzer.stream(tmp_path, rate=20))
    assert [(f.time, *f.faces.track_ids) for f in frames] == [(i / 20, 1) for i in range(12)]
    assert all(difference(frame.image, FRAMES[frame.index]) == 0 for frame in frames)

    (tmp_path / "frame9.png").write_text("damaged")
    with pytest.warns(UserWarning, match="frame9.png"):
        assert [f.index for f in analyzer.stream(tmp_path, rate=20, start=0.4)] == [8, 10, 11]
    with pytest.raises(ValueError, match="rate"):
        analyzer.stream(tmp_path)
