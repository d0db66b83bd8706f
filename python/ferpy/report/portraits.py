"""A small picture of each track's face, for a report that was asked to show them."""

import io
from collections.abc import Callable

import numpy as np

from ferpy.results import Faces

_SIDE = 96  # pixels
_MARGIN = 1.25  # times the box's longer side
_WORTH_REPLACING = 0.05  # of quality; converting a frame costs more than analysing it
_MOST_TRACKS = 256


class Portraits:
    """Keeps a JPEG of each track's face from about its best frame, for the first tracks."""

    def __init__(self) -> None:
        self.jpegs: dict[int, bytes] = {}
        self._qualities: dict[int, float] = {}

    def add(self, faces: Faces, image: Callable[[], np.ndarray]) -> None:
        """`image` gives the frame in BGR, and is called only if a portrait is taken from it."""
        bgr = None
        qualities = np.nan_to_num(faces.qualities).tolist()
        for index, (id_, quality) in enumerate(
            zip(faces.track_ids.tolist(), qualities, strict=True)
        ):
            if id_ in self.jpegs:
                wanted = quality > self._qualities[id_] + _WORTH_REPLACING
            else:
                wanted = len(self.jpegs) < _MOST_TRACKS
            if wanted:
                bgr = image() if bgr is None else bgr
                self.jpegs[id_] = _jpeg(bgr, faces.boxes[index], faces[index].rotation)
                self._qualities[id_] = quality


def _jpeg(bgr: np.ndarray, box: np.ndarray, clockwise: int) -> bytes:
    from PIL import Image

    middle, reach = (box[:2] + box[2:]) / 2, max(box[2:] - box[:2]) * _MARGIN / 2
    left, top, right, bottom = np.append(middle - reach, middle + reach).round().tolist()
    face = Image.fromarray(bgr[..., ::-1]).crop((left, top, right, bottom))
    file = io.BytesIO()
    face.resize((_SIDE, _SIDE)).rotate(-clockwise).save(file, "JPEG", quality=85)
    return file.getvalue()
