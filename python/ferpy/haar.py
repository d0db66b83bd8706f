"""The papers' face detector, Viola-Jones, for `Analyzer(detector=...)`."""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np

from ferpy import opencv


class HaarDetector:
    """Finds faces with an OpenCV cascade file, such as haarcascade_frontalface_default.xml."""

    def __init__(
        self, cascade: str | os.PathLike[str], min_face: int = 32, neighbours: int = 5
    ) -> None:
        cv2 = opencv.load("the Viola-Jones detector")
        if not hasattr(cv2, "CascadeClassifier"):
            raise ImportError(
                "OpenCV 5 has Haar cascades only in its contrib builds: use OpenCV 4, or "
                "opencv-contrib-python in place of the flavour that you have"
            )
        if not Path(cascade).is_file():
            raise FileNotFoundError(
                f"{cascade}: no such cascade file; OpenCV 5 ships none, but Debian's opencv-data "
                "and the data/haarcascades folder of OpenCV 4 have them"
            )
        self._settings, self._lock = (cascade, min_face, neighbours), threading.Lock()
        try:
            self._cascade = cv2.CascadeClassifier(os.fspath(cascade))
        except cv2.error, SystemError:
            raise ValueError(f"{cascade}: is not an OpenCV cascade file") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return HaarDetector, self._settings

    def __call__(self, bgr: np.ndarray) -> np.ndarray:
        """Boxes as rows of x0, y0, x1, y1."""
        _, min_face, neighbours = self._settings
        with self._lock:  # a cascade keeps its working memory in itself
            found = self._cascade.detectMultiScale(bgr, 1.1, neighbours, minSize=(min_face,) * 2)
        boxes = np.array(found, float).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        return boxes
