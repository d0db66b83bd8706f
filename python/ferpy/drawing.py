"""Faces drawn on pictures and videos."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

import fercore
from ferpy.files import replacing
from ferpy.images import ImageSource, read_image
from ferpy.results import Face, Faces, Frame, covered_parts

# Red, green, blue; in the order of the built-in labels.
PALETTE = (
    (175, 185, 195),
    (255, 200, 40),
    (70, 205, 235),
    (110, 150, 255),
    (255, 105, 90),
    (120, 205, 90),
    (195, 140, 255),
    (255, 150, 195),
)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_VIDEO_CLOCK = Fraction(1, 90000)


def annotate(image: ImageSource, faces: Faces, order: str = "bgr") -> np.ndarray:
    """A BGR copy of `image` with each face's box, landmarks and expression."""
    canvas = fercore.to_bgr(*read_image(image, order))
    for face in reversed(faces):
        _draw(canvas, face, PALETTE[faces.labels.index(face.expression) % len(PALETTE)][::-1])
    return canvas


def _draw(canvas: np.ndarray, face: Face, colour: tuple[int, ...]) -> None:
    x0, y0, x1, y1 = map(round, face.box)
    scale = max(0.36, min((x1 - x0) / 260, max(canvas.shape) / 900))
    line = max(1, round(3 * scale))
    cv2.rectangle(canvas, (x0, y0), (x1, y1), colour, line, cv2.LINE_AA)
    for x, y in face.landmarks.round().astype(int).tolist() if x1 - x0 > 60 else ():
        cv2.circle(canvas, (x, y), line + 2, colour, -1, cv2.LINE_AA)

    text = f"{face.expression} {face.confidence:.0%}"
    if face.track_id is not None:
        text = f"#{face.track_id} {text}"
    if covered := covered_parts(face.eyes_visible, face.mouth_visible):
        text += f" ({covered})"
    (width, height), descent = cv2.getTextSize(text, _FONT, scale, 1)
    width, height = width + 4 * line, height + descent + 2 * line
    left, top = max(0, min(x0, canvas.shape[1] - width)), max(0, y0 - height)
    cv2.rectangle(canvas, (left, top), (left + width, top + height), colour, -1)
    origin = (left + 2 * line, top + height - descent - line)
    cv2.putText(canvas, text, origin, _FONT, scale, (20, 20, 20), 1, cv2.LINE_AA)


def save_picture(path: Path, bgr: np.ndarray) -> None:
    from PIL import Image

    with replacing(path) as draft:
        try:
            Image.fromarray(bgr[..., ::-1]).save(draft, quality=92)
        except ValueError:
            raise ValueError(f"{path}: give the picture a name that ends in .jpg or .png") from None


def recorded(frames: Iterable[Frame], path: Path, rate: Fraction) -> Iterator[Frame]:
    """Pass `frames` on, while writing them, annotated and at their own times, to a video."""
    import av

    with replacing(path) as draft, av.open(f"file:{draft}", "w") as container:
        video = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "21"})
        assert isinstance(video, av.VideoStream)
        video.codec_context.time_base = _VIDEO_CLOCK
        tick, stop = -1, None
        try:
            for frame in frames:
                canvas = annotate(frame.image, frame.faces)
                height, width = (side - side % 2 for side in canvas.shape[:2])  # as H.264 needs
                if tick < 0:
                    video.codec_context.height, video.codec_context.width = height, width
                picture = av.VideoFrame.from_ndarray(canvas[:height, :width], format="bgr24")
                tick = max(tick + 1, round(frame.time / _VIDEO_CLOCK))
                picture.pts, picture.time_base = tick, _VIDEO_CLOCK
                container.mux(video.encode(picture))
                yield frame
        except (GeneratorExit, KeyboardInterrupt) as reason:
            stop = reason  # a recording that the user stops is kept
        container.mux(video.encode())
    if stop:
        raise stop
