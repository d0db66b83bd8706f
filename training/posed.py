"""Made-up posed expressions. FER+ has few of tight-lipped anger or of fear with a stretched mouth.

A face takes another's mouth, and is then warped and shaded as the muscles of the Facial Action
Coding System (Ekman and Friesen 1978) would move it.
"""

from typing import NamedTuple

import cv2
import numpy as np

from training.augment import warp
from training.data import CROP_SIDE, LABELS
from training.faces import Chances, Faces, View, placed_landmarks


class Pull(NamedTuple):
    """A Gaussian patch on each side of the template, `x` pixels from its middle."""

    x: float
    y: float
    spread_x: float
    spread_y: float
    outwards: float = 0
    down: float = 0
    shadow: float = 0


ACTIONS = {
    "raise inner brows": [Pull(4, 13.5, 3, 3, -0.2, -1.3), Pull(3, 8.5, 3, 0.5, shadow=0.08)],
    "lower brows": [
        Pull(5.5, 14.5, 4, 2.6, -1.1, 1.3),
        Pull(1.3, 15.5, 0.55, 2.2, shadow=0.18),
        Pull(6, 17, 3, 1.2, shadow=0.12),
    ],
    "knit brows": [Pull(5, 14, 3.5, 3, -1), Pull(1.3, 14, 0.55, 2.2, shadow=0.12)],
    "widen eyes": [Pull(8.75, 17, 2.5, 1.2, down=-0.5)],
    "tighten lids": [Pull(8.75, 20, 3, 1.1, down=-0.5), Pull(8.75, 17.3, 3, 1, down=0.3)],
    "wrinkle nose": [
        Pull(4.5, 28, 3.5, 5, down=-1.6),
        Pull(1.5, 19.5, 2, 0.6, shadow=0.15),
        Pull(5.5, 27.5, 0.9, 2.5, shadow=0.25),
    ],
    "smile": [
        Pull(7.5, 35.5, 3, 3.5, 1.1, -1.3),
        Pull(10, 27, 4, 4, down=-0.6),
        Pull(10, 33, 0.9, 3, shadow=0.14),
    ],
    "drop lip corners": [Pull(7.8, 37, 2.8, 3.2, down=1.4), Pull(8.5, 39, 0.9, 2, shadow=0.1)],
    "raise chin": [Pull(2.5, 39, 4, 4.5, down=-0.6), Pull(2, 41, 3, 0.8, shadow=0.08)],
    "flatten smile": [Pull(9, 36, 3.6, 4.5, 0.4, 2), Pull(10, 27, 4, 4, down=0.6)],
    "stretch lips": [Pull(7.5, 37, 3.6, 4, 1.8, 0.6)],
    "press lips": [
        Pull(3, 34.3, 4, 1.5, down=0.8),
        Pull(3, 38.7, 4, 1.8, down=-1.2),
        Pull(7, 36, 3, 3, -0.9),
        Pull(3, 34.8, 3, 0.8, shadow=-0.06),
        Pull(3, 38, 3, 0.9, shadow=-0.06),
    ],
}


class Pose(NamedTuple):
    label: str
    weight: float
    eyes_from: str
    mouth_from: str
    actions: tuple[str, ...] = ()
    strength: tuple[float, float] = (0.9, 1.7)


_GLARE = ("lower brows", "tighten lids", "press lips", "raise chin")
_WORRY = ("raise inner brows", "knit brows", "widen eyes")
_POUT = ("raise inner brows", "knit brows", "drop lip corners", "raise chin")
POSES = [
    Pose("anger", 2, "anger", "neutral", _GLARE, (0.3, 1.1)),
    Pose("anger", 3, "neutral", "neutral", _GLARE),
    Pose("anger", 1.5, "neutral", "neutral", ("knit brows", "press lips", "raise chin")),
    Pose("anger", 1, "anger", "contempt", ("press lips", "flatten smile"), (0.2, 0.8)),
    Pose("fear", 1.5, "fear", "happiness", ("flatten smile",), (0.6, 1.3)),
    Pose("fear", 2, "neutral", "happiness", (*_WORRY, "flatten smile")),
    Pose("fear", 1, "neutral", "surprise", (*_WORRY, "stretch lips")),
    Pose("sadness", 2, "neutral", "neutral", _POUT),
    Pose("disgust", 2, "disgust", "neutral", ("wrinkle nose",), (0, 1)),
    Pose("disgust", 1, "anger", "neutral", ("wrinkle nose", "tighten lids")),
    Pose("disgust", 1.5, "neutral", "neutral", ("wrinkle nose", "lower brows", "tighten lids")),
    Pose("happiness", 2, "neutral", "neutral", ("smile",)),
    # These keep a seam or a warp from being a sign in itself.
    Pose("neutral", 5, "neutral", "neutral", tuple(ACTIONS), (-0.3, 0.2)),
    Pose("happiness", 1, "neutral", "happiness"),
    Pose("surprise", 1, "surprise", "surprise"),
]
SURE_SHARE = 0.86  # of the votes that a pose's label gets
WAYS = 200  # of making each action, or the network learns the warp and not the expression
_Y, _X = np.indices((CROP_SIDE, CROP_SIDE), np.float32) + np.float32(0.5)
_PIXELS = np.dstack([_X, _Y])
_MOUTH_AREA = np.clip(4 * (1.05 - np.hypot((_X - 24) / 15, (_Y - 37.5) / 12)), 0, 1)


def _field(pulls: list[Pull], rng: np.random.Generator) -> np.ndarray:
    """For each pixel of the template: how far it moves in x and y, and how much it darkens."""
    field = np.zeros((CROP_SIDE, CROP_SIDE, 3), np.float32)
    for pull in pulls:
        place = np.array([pull.x, pull.y]) + rng.normal(0, 0.5, 2)
        spread = np.array([pull.spread_x, pull.spread_y]) * np.exp(rng.normal(0, 0.2, 2))
        strength = rng.uniform(0.4, 1.6, 3)
        for side in (-1, 1):
            x, y = (_X - 24 - side * place[0]) / spread[0], (_Y - place[1]) / spread[1]
            effect = strength * (side * pull.outwards, pull.down, pull.shadow) * rng.normal(1, 0.15)
            field += np.exp(-(x * x + y * y) / 2)[..., None] * effect
    return field


class PosedFaces:
    def __init__(self, faces: Faces, poses: list[Pose] = POSES) -> None:
        self._faces, self._poses = faces, poses
        self._pose_chances = Chances(np.array([pose.weight for pose in poses]))
        rng = np.random.default_rng(0)
        self._fields = {
            name: [_field(pulls, rng) for _ in range(WAYS)] for name, pulls in ACTIONS.items()
        }
        clear = faces.shares**3 * (faces.shares > 0.4) * faces.frontal[:, None]
        self._donors = dict(zip(LABELS, map(Chances, clear.T), strict=True))

    def view(self, rng: np.random.Generator) -> View:
        pose = self._poses[self._pose_chances.draw(rng)]
        eyes = self._donors[pose.eyes_from].draw(rng)
        keeps_mouth = pose.eyes_from == pose.mouth_from and rng.random() < 0.6
        mouth = eyes if keeps_mouth else self._donors[pose.mouth_from].draw(rng)
        from_template = self._faces.framing(eyes, rng, as_found=True)

        field = np.zeros((CROP_SIDE, CROP_SIDE, 3), np.float32)
        for action in pose.actions:
            way = self._fields[action][rng.integers(WAYS)]
            field += way * np.float32(rng.uniform(*pose.strength))
        field = warp(np.dstack([field, _MOUTH_AREA]), from_template, CROP_SIDE)
        sources = cv2.transform(_PIXELS, cv2.invertAffineTransform(from_template)) - field[..., :2]
        crop = self._read(eyes, sources)
        if mouth != eyes:
            crop = _paste(self._read(mouth, sources), field[..., 3], crop)
        crop *= 1 - field[..., 2] * np.float32(rng.uniform(0, 1.5))

        shares = np.full(len(LABELS), (1 - SURE_SHARE) / (len(LABELS) - 1), np.float32)
        shares[LABELS.index(pose.label)] = SURE_SHARE
        return View(crop.clip(0, 255).astype(np.uint8), placed_landmarks(from_template), shares)

    def _read(self, face: int, template_points: np.ndarray) -> np.ndarray:
        to_face = self._faces.from_template[face, :2] - (0, 0, 0.5)
        x, y = cv2.split(cv2.transform(template_points, to_face))
        crop = self._faces.crops[face].astype(np.float32)
        return np.asarray(cv2.remap(crop, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def _paste(piece: np.ndarray, area: np.ndarray, crop: np.ndarray) -> np.ndarray:
    """Relit to match the skin that it replaces."""
    old, new = (cv2.blur(image * area, (13, 13)) + 1 for image in (crop, piece))
    return np.asarray(crop + area * (piece * old / new - crop))
