"""Random windows on the training photos, with their faces in window coordinates."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.augment import cover, relight, similarity, warp
from training.data import CROP_SIDE, TEMPLATE, Scene

# Photos from these sources hold the hard faces: turned, masked, in clutter.
SOURCE_WEIGHTS = {"kaggle_mask": 2.5, "roboflow": 2.5, "osie": 2.5, "eyecrowd": 0.9}
TIGHT_CROPS = ("fairface", "ferplus")
TIGHT_SIDE = 80
MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]


def roll_of(landmarks: np.ndarray) -> np.ndarray:
    """The clockwise angle that best turns the template onto (..., 5, 2) landmarks."""
    template = (TEMPLATE - TEMPLATE.mean(0)) @ (1, -1j)
    return np.asarray(np.angle((landmarks @ (1, 1j)) @ template))


@dataclass
class Photo:
    scene: Scene
    levels: list[np.ndarray]  # halved in turn, as the core's pyramid is
    centres: np.ndarray
    extents: np.ndarray
    sizes: np.ndarray
    rolls: np.ndarray  # NaN without landmarks

    @classmethod
    def of(cls, scene: Scene) -> "Photo":
        levels = [scene.gray]
        while min(levels[-1].shape) >= 24:
            height, width = (side // 2 for side in levels[-1].shape)
            even = levels[-1][: 2 * height, : 2 * width]
            levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        extents = scene.boxes[:, 2:] - scene.boxes[:, :2]
        centres = scene.boxes[:, :2] + extents / 2
        return cls(
            scene, levels, centres, extents, extents.prod(1) ** 0.5, roll_of(scene.landmarks)
        )

    def resample(self, to_window: np.ndarray, zoom: float, side: int) -> np.ndarray:
        level = int(np.clip(np.floor(np.log2(1 / zoom / 0.75)), 0, len(self.levels) - 1))
        return warp(self.levels[level], to_window * (2**level, 2**level, 1), side)

    def placed_faces(self, smallest: float) -> np.ndarray:
        """The positions of the faces that have landmarks and are larger than `smallest`."""
        return np.flatnonzero(~self.scene.ignored & ~np.isnan(self.rolls) & (self.sizes > smallest))

    def face_crop(self, index: int, rng: np.random.Generator | None = None) -> np.ndarray:
        """A placed face as FER+ would frame it; with `rng`, as loosely too."""
        x, y, closer, turn = rng.normal(0, (1.8, 1.8, 0.1, 0.12)) if rng else np.zeros(4)
        landmarks = self.scene.landmarks[index]
        zoom = _face_height(TEMPLATE) / _face_height(landmarks) * np.exp(closer)
        centre = landmarks.mean(0) + (CROP_SIDE / 2 - TEMPLATE.mean(0) + (x, y)) / zoom
        mirror = rng is not None and rng.random() < 0.5
        to_crop = similarity(centre, zoom, self.rolls[index] + turn, CROP_SIDE, mirror)
        return self.resample(to_crop, zoom, CROP_SIDE)


def _face_height(landmarks: np.ndarray) -> float:
    return float(np.linalg.norm(landmarks[3:].mean(0) - landmarks[:2].mean(0)))


def unplaced_face(crop: np.ndarray) -> Photo:
    """A FER+ crop as a photo. Its box is only a guess, and it has no landmarks."""
    gray = cv2.resize(crop, (TIGHT_SIDE, TIGHT_SIDE), interpolation=cv2.INTER_CUBIC)
    box, no = np.array([[0.1, -0.02, 0.9, 1]]) * TIGHT_SIDE, np.array([False])
    return Photo.of(Scene("", "ferplus", gray, box, np.full((1, 5, 2), np.nan), no, no))


class Windows:
    def __init__(self, scenes: list[Scene]) -> None:
        self.photos = [Photo.of(scene) for scene in scenes]
        self.backgrounds = [photo for photo in self.photos if photo.scene.source not in TIGHT_CROPS]
        self._faces = [
            (photo, int(index))
            for photo in self.photos
            for index in np.flatnonzero(~photo.scene.ignored)
        ]
        self._empty = [photo for photo in self.photos if not len(photo.sizes)]
        weights = [SOURCE_WEIGHTS.get(photo.scene.source, 1.0) for photo, _ in self._faces]
        self._face_ends = np.cumsum(weights) / sum(weights)

    def face(self, rng: np.random.Generator) -> tuple[Photo, int]:
        return self._faces[int(np.searchsorted(self._face_ends[:-1], rng.random()))]

    def background(self, rng: np.random.Generator) -> tuple[Photo, np.ndarray]:
        """A photo and a point on it, both at random."""
        pool = self._empty if rng.random() < 0.2 else self.backgrounds
        photo = pool[rng.integers(len(pool))]
        return photo, rng.uniform(0.05, 0.95, 2) * photo.scene.gray.shape[::-1]

    def texture(self, side: int, rng: np.random.Generator) -> np.ndarray:
        photo = self._empty[rng.integers(len(self._empty))]
        centre, zoom = (
            rng.uniform(0.2, 0.8, 2) * photo.scene.gray.shape[::-1],
            rng.uniform(0.3, 1.5),
        )
        return photo.resample(similarity(centre, zoom, rng.uniform(-3, 3), side), zoom, side)

    def render(
        self,
        photo: Photo,
        to_window: np.ndarray,
        side: int,
        rng: np.random.Generator,
        landmarks: np.ndarray | None = None,
    ) -> np.ndarray:
        """The window's pixels. The face with these window `landmarks` is sometimes covered."""
        zoom = float(np.hypot(*to_window[0, :2]))
        window = photo.resample(to_window, zoom, side)
        paste, seam, covered, light = rng.random(4)
        if photo.scene.source in TIGHT_CROPS and paste < 0.8:
            window = _blend(window, warp(_FEATHER, to_window, side), self.texture(side, rng))
        elif landmarks is None and seam < 0.1:  # so that a seam is no sign of a face
            patch = similarity(
                rng.uniform(30, 50, 2), rng.uniform(0.2, 0.5), rng.normal(0, 0.3), side
            )
            if not photo.sizes.size:
                window = _blend(window, warp(_FEATHER, patch, side), self.texture(side, rng))
        if landmarks is not None and covered < 0.2 and not np.isnan(landmarks).any():
            region = "mouth" if covered < 0.1 else "eyes" if covered < 0.15 else "neither"
            if photo.scene.source != "kaggle_mask":
                window = cover(window, region, landmarks, self.texture(side, rng), rng)
        return relight(window, rng, darkest=0.08) if light < 0.7 else window


def _feather() -> np.ndarray:
    ramp = np.minimum(np.arange(TIGHT_SIDE), np.arange(TIGHT_SIDE)[::-1]).clip(0, 4) / 4
    return np.asarray(255 * np.outer(ramp, ramp), np.uint8)


_FEATHER = _feather()


def _blend(front: np.ndarray, opacity: np.ndarray, back: np.ndarray) -> np.ndarray:
    share = opacity * np.float32(1 / 255)
    return cv2.blendLinear(front, back, share, 1 - share)
