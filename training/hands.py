"""Real hands, cut from their plain ground, to lay over faces."""

import cv2
import numpy as np

import fercore
from training.data import read_bgr
from training.frames import square_windows
from training.sets import photos_of

SIDE = 100


def _cut_out(bgr: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Shading around 128, opacity, the palm's centre and its radius."""
    gray, redness, _ = cv2.split(cv2.cvtColor(cv2.resize(bgr, (SIDE, SIDE)), cv2.COLOR_BGR2YCrCb))
    skin = cv2.threshold(redness, 0, 255, cv2.THRESH_OTSU)[1]
    skin[[0, -1]] = skin[:, [0, -1]] = 0
    _, radius, _, palm = cv2.minMaxLoc(cv2.distanceTransform(skin, cv2.DIST_L2, 3))
    shading = (gray * (128 / gray[skin > 0].mean())).clip(0, 255).astype(np.uint8)
    return shading, cv2.blur(skin, (2, 2)), np.array(palm), radius


def shaded(crop: np.ndarray, opacity: np.ndarray, depth: float) -> np.ndarray:
    """With the shadow that a hand casts around itself and between its fingers."""
    return np.asarray(crop * (1 - depth / 255 * cv2.blur(opacity, (5, 5))), np.uint8)


class Hands:
    def __init__(self, most: int | None = None) -> None:
        cut = (_cut_out(read_bgr(path)) for path in photos_of("hands")[:most])
        self._hands = [hand for hand in cut if 9 < hand[3] < 22]  # else the ground was not plain

    def over(
        self, crop: np.ndarray, place: np.ndarray, face_height: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pixels and opacity of a hand at `place`, toned like the face."""
        shading, opacity, palm, radius = self._hands[rng.integers(len(self._hands))]
        side = len(crop)
        step = radius / (face_height * rng.uniform(0.42, 0.8))
        turn = rng.normal(0, 1, 1)
        window = square_windows(np.zeros((1, 2)), np.array([step * side]), turn)[0]
        window[1] *= rng.choice((-1, 1))
        held = palm - (0, radius * rng.uniform(0, 1.3))  # from the palm to the fingers
        window[0] = held - (place / side - 0.5) @ window[1:]
        pixels, alpha = fercore.crop_windows([shading, opacity], [window] * 2, side)
        tone = crop[side // 3 : -side // 3, side // 4 : -side // 4].mean() * rng.uniform(0.8, 1.3)
        return tone * (pixels / np.float32(128)) ** rng.uniform(0.7, 1.8), alpha
