"""Draws the manual's pictures again: python -m docs.draw_pictures

It needs the shared data (FERPY_SHARED), the test dependencies and Chromium.
"""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import ferpy
from ferpy.cli.info import sample_portrait
from tests import browser
from training.data import shared_folder

DOCS = Path(__file__).parent
MEDIA = shared_folder() / "data" / "media"
STRIP_HEIGHT = 300  # pixels


def as_picture(bgr: np.ndarray) -> Image.Image:
    return Image.fromarray(bgr[..., ::-1])


def draw_demo() -> None:
    portrait = Image.open(sample_portrait()).crop((0, 0, 512, 486)).resize((400, 380))
    drawn = ferpy.annotate(portrait, ferpy.analyze(portrait))
    as_picture(drawn).save(DOCS / "demo.jpg", quality=88)


def draw_reacting() -> None:
    analyzer, panels = ferpy.Analyzer(), []
    for name, extra in ("portrait_neutral_1.jpg", "mesh"), ("portrait_smile_1.jpg", "pose"):
        photo = Image.open(MEDIA / name)
        width, height = photo.size
        head = photo.crop((0.2 * width, 0.12 * height, 0.8 * width, 0.87 * height))
        head = head.resize((round(STRIP_HEIGHT * head.width / head.height), STRIP_HEIGHT))
        faces = analyzer.tracker().update(head, 0)
        panels.append(ferpy.annotate(head, faces, **{extra: True}))
    frames = analyzer.stream(MEDIA / "video_two_people_head_tilt.mp4")
    frame = max(frames, key=lambda frame: np.nansum(np.abs(frame.faces.poses)))
    scale = STRIP_HEIGHT / len(frame.image)
    enlarged = as_picture(frame.image).resize((round(scale * frame.image.shape[1]), STRIP_HEIGHT))
    panels.append(ferpy.annotate(enlarged, frame.faces.scaled(scale), pose=True))
    as_picture(np.hstack(panels)).save(DOCS / "reacting.jpg", quality=88)


def draw_studies() -> None:
    videos = {"p01.mp4": "video_sad_to_happy.mp4", "p02.mp4": "video_two_people_head_tilt.mp4"}
    markers = [("hand", 2.9, 5, "p01"), ("smile", 12, 19, "p01")]
    with tempfile.TemporaryDirectory() as folder, browser.chromium(1100, 1800) as page:
        for name, source in videos.items():
            shutil.copy(MEDIA / source, Path(folder, name))
        report = Path(folder, "report.html")
        ferpy.analyze_files(folder, single=True, markers=markers).plot().save(report)
        page.get(report.as_uri())
        plot = page.find_element("id", "timeline-plot").rect
        shot = Image.open(io.BytesIO(page.get_screenshot_as_png())).convert("RGB")
    shot = shot.crop((0, 0, shot.width, plot["y"] + plot["height"]))
    shot.save(DOCS / "studies.png", optimize=True)


if __name__ == "__main__":
    draw_demo()
    draw_reacting()
    draw_studies()
    ferpy.draw_stages(sample_portrait(), DOCS / "stages.jpg", overwrite=True)
