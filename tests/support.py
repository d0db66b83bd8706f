"""Pictures, videos and commands for tests and benchmarks."""

import contextlib
import io
import shutil
import subprocess
import sys
from fractions import Fraction
from types import SimpleNamespace
from unittest import mock

import av
import cv2
import numpy as np
import pytest

from ferpy import cli
from ferpy.cli.info import sample_portrait
from training.data import shared_folder

PORTRAIT = sample_portrait()
FACE_BOX = np.array([172, 106, 352, 332])  # in the portrait


def shared(*parts):
    """A path in the shared folder; without that folder, the test is skipped."""
    if not (shared_folder() / "data").is_dir():
        pytest.skip("needs the shared data: set FERPY_SHARED")
    return shared_folder().joinpath(*parts)


def portrait(scale=1):
    return cv2.resize(
        cv2.imread(str(PORTRAIT)), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )


def scene(*placed, size=(640, 480), shade=110):
    """A plain frame with each (picture, left, top) on it, cut off at the frame's edges."""
    frame = np.full((size[1], size[0], 3), shade, np.uint8)
    for picture, left, top in placed:
        move = np.array([[1, 0, left], [0, 1, top]], float)
        cv2.warpAffine(picture, move, size, frame, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
    return frame


def squashed(picture):
    """The portrait with its lower half stretched, as a second expression to learn."""
    rows = np.interp(
        np.arange(len(picture)),
        np.array([0, 0.38, 0.5, 1]) * len(picture),
        np.array([0, 0.38, 0.46, 1]) * len(picture),
    )
    return picture[rows.astype(int)]


def jittered(picture, seed):
    rng = np.random.default_rng(seed)
    turn = cv2.getRotationMatrix2D(
        (picture.shape[1] / 2, picture.shape[0] / 3), rng.uniform(-8, 8), rng.uniform(0.9, 1.1)
    )
    return cv2.convertScaleAbs(
        cv2.warpAffine(picture, turn, picture.shape[1::-1]), alpha=rng.uniform(0.7, 1)
    )


def write_video(path, frames, milliseconds=None, rotation=0, pixel_format="yuv420p", options=None):
    """H.264, at 25 frames a second unless each frame's time is given."""
    with av.open(f"file:{path}", "w", options=options or {}) as container:
        video = container.add_stream("libx264", 25, {"preset": "veryfast", "crf": "20", "g": "50"})
        encoder = video.codec_context
        encoder.time_base, encoder.pix_fmt = Fraction(1, 1000), pixel_format
        if rotation:
            video.set_display_rotation(rotation)
        for index, bgr in enumerate(frames):
            if index == 0:
                encoder.height, encoder.width = bgr.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(bgr), format="bgr24")
            frame.pts = milliseconds[index] if milliseconds else 40 * index
            frame.time_base = Fraction(1, 1000)
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


def run(*arguments):
    """The command line, in this process."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["ferpy", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        cli.main()
    return SimpleNamespace(status=stop.value.code, out=out.getvalue(), err=err.getvalue())


def command(*arguments):
    """The command line, for a process of its own."""
    return [sys.executable, "-m", "ferpy", *map(str, arguments)]


def ffmpeg(*arguments):
    """Make a file, the last argument, as users make theirs."""
    needs("ffmpeg")
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)], check=True)
    return arguments[-1]


def needs(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
