"""What counts as a video, whole or damaged: animations, pages, odd names and folders."""

import os
import shutil
from contextlib import suppress
from itertools import pairwise

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, TiffImagePlugin

import ferpy
from ferpy.kinds import kind_of
from tests import support
from tests.clips import FRAMES, difference
from tests.support import ffmpeg


@pytest.fixture(scope="module")
def short_clips(clip):
    options = "-t 0.8 -vf scale=32:20 -g 4".split()
    suffixes = ".mp4", ".avi", ".mkv", ".ts", ".gif"
    return [ffmpeg("-i", clip, *options, clip.with_name(f"short{suffix}")) for suffix in suffixes]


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
