"""YuNet-n at full size: it boxes FairFace for training, and is the detector's peer."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from training.sets import peer

STRIDES = (8, 16, 32)


@lru_cache(8)
def _network(height: int, width: int, runtime: str) -> Any:
    return peer("baseline").load("yunet_n_dynamic.onnx", (1, 3, height, width), runtime)


def detect(bgr: np.ndarray, threshold: float = 0.6, runtime: str = "openvino") -> np.ndarray:
    """Rows of x0, y0, x1, y1, five landmarks and a score, surest first."""
    padded = np.pad(bgr, [(0, -side % 32) for side in bgr.shape[:2]] + [(0, 0)])
    size = padded.shape[:2] if runtime == "openvino" else (0, 0)  # ONNX Runtime takes any size
    outputs = _network(*size, runtime)(padded.transpose(2, 0, 1)[None].astype(np.float32))
    rows = []
    for level, stride in enumerate(STRIDES):
        classes, objects, boxes, points = (output[0] for output in outputs[level::3])
        scores = np.sqrt(classes * objects)[:, 0]
        for cell in np.flatnonzero(scores > threshold):
            corner = np.array(divmod(cell, padded.shape[1] // stride))[::-1]
            centre, half = corner + boxes[cell, :2], np.exp(boxes[cell, 2:]) / 2
            places = np.r_[centre - half, centre + half, points[cell] + np.tile(corner, 5)]
            rows.append([*places * stride, scores[cell]])
    found = np.reshape(rows, (-1, 15))
    sized = np.c_[found[:, :2], found[:, 2:4] - found[:, :2]]
    return found[list(cv2.dnn.NMSBoxes(sized.tolist(), found[:, 14].tolist(), 0, 0.3))]
