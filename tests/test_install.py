"""What a plain install, with no other data and no OpenCV, must do."""

import subprocess
import sys

import pytest
import skimage.data
from PIL import Image

import ferpy
from tests import support

WITHOUT_OPENCV = """
import importlib, pkgutil, sys
sys.modules["cv2"] = None  # importing it now fails
import ferpy, ferpy.cli
for module in pkgutil.walk_packages(ferpy.__path__, "ferpy."):
    if module.name != "ferpy.__main__":
        importlib.import_module(module.name)
for line in sys.stdin:
    sys.argv = ["ferpy", *line.split()]
    try:
        ferpy.cli.main()
    except SystemExit as stop:
        assert stop.code == 0, line
try:
    ferpy.HaarDetector("cascade.xml")
except ImportError as error:
    print(error)
"""


@pytest.mark.parametrize("side", [256, 512, 1024])
def test_a_smile_reads_as_happiness(side):
    """Eileen Collins, by NASA, in the public domain."""
    photo = Image.fromarray(skimage.data.astronaut()).resize((side, side))
    for seen in photo, photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT), photo.convert("L"):
        (face,) = ferpy.analyze(seen)
        assert face.expression == "happiness" and face.confidence > 0.7


def test_a_face_at_rest_does_not():
    (face,) = ferpy.analyze(support.PORTRAIT)
    assert face.expression == "neutral"


def test_all_but_two_comparisons_work_without_opencv(labelled_folder, tmp_path):
    (tmp_path / "faces").symlink_to(labelled_folder)
    support.write_video(tmp_path / "clip.mp4", [support.portrait(0.25)] * 3)
    commands = """demo --annotate demo.png
        analyze faces -o rows.csv --workers 1
        analyze clip.mp4 --annotate drawn.mp4 --timeline plot.png
        train faces -o model.fer"""
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_OPENCV],
        input=commands,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "OpenCV is needed for the Viola-Jones detector" in result.stdout


def test_importing_loads_no_library_but_numpy():
    script = "import sys, ferpy; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"PIL", "av", "cv2", "matplotlib", "pandas", "scipy", "sklearn"} & set(loaded)
