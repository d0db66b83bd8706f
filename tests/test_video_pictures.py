"""A frame looks as a player shows it: its shape, turn, size and range."""

import struct
from contextlib import closing

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import ferpy
from ferpy.video import decoder
from tests.clips import FRAMES, SMALL, difference, record
from tests.support import ffmpeg, scene, write_video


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
