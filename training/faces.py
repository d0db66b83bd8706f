"""The faces that the expression networks learn from, and random views of them."""

from typing import NamedTuple

import cv2
import numpy as np

import ferpy
from training.augment import similarity, warp
from training.data import CROP_SIDE, TEMPLATE, Scene
from training.real_masks import MASK_SOURCE
from training.windows import Photo

ZOOM = 1.12  # found faces are framed this much closer than FER+'s; chosen on validation data
FOUND_TEMPLATE = (TEMPLATE - TEMPLATE.mean(0)) * ZOOM + TEMPLATE.mean(0)
FOUND_SHARE = 0.3  # of views, framed as a found face is; the rest keep FER+'s looser framing
BLENDED_SHARE = 0.35
SMALLEST_UNLABELLED = 36
_MIDDLE = CROP_SIDE / 2


class View(NamedTuple):
    crop: np.ndarray
    landmarks: np.ndarray
    shares: np.ndarray  # of the votes, for each label


class Chances:
    """Draws positions in proportion to their weights."""

    def __init__(self, weights: np.ndarray) -> None:
        self._ends = np.cumsum(weights, dtype=float)[:-1] / weights.sum(dtype=float)

    def draw(self, rng: np.random.Generator) -> int:
        return int(self._ends.searchsorted(rng.random()))


class Faces:
    """Crops with their vote shares, placed by the built-in detector, and drawn by `weights`."""

    def __init__(self, crops: np.ndarray, shares: np.ndarray, weights: np.ndarray) -> None:
        self.crops, self.shares, self._chances = crops, shares, Chances(weights)
        analyzer = ferpy.Analyzer()
        places = zip(*(_place(analyzer, crop) for crop in crops), strict=True)
        self.from_template, self._to_found, self.frontal = map(np.array, places)
        self._to_template = np.linalg.inv(self.from_template)

    def framing(self, face: int, rng: np.random.Generator, as_found: bool) -> np.ndarray:
        """A random 2x3 map from the template to a view: as `analyze` would frame it, or as FER+."""
        to_view = _jitter(rng, 0.7) @ self._to_found[face] if as_found else _jitter(rng, 1)
        return np.asarray(to_view @ self.from_template[face])

    def view(self, rng: np.random.Generator) -> View:
        """Some have a second face laid over them, eye on eye and mouth on mouth."""
        face = self._chances.draw(rng)
        from_template = self.framing(face, rng, rng.random() < FOUND_SHARE)
        crop, shares = self._render(face, from_template), self.shares[face]
        if rng.random() < BLENDED_SHARE:
            other, weight = self._chances.draw(rng), float(rng.uniform(0.1, 0.5))
            crop = cv2.addWeighted(crop, 1 - weight, self._render(other, from_template), weight, 0)
            shares = shares + weight * (self.shares[other] - shares)
        return View(crop, placed_landmarks(from_template), shares)

    def _render(self, face: int, from_template: np.ndarray) -> np.ndarray:
        to_view = from_template @ self._to_template[face]
        return warp(self.crops[face], to_view, CROP_SIDE, cv2.INTER_CUBIC)


def placed_landmarks(from_template: np.ndarray) -> np.ndarray:
    return np.asarray(TEMPLATE @ from_template[:, :2].T + from_template[:, 2])


def _jitter(rng: np.random.Generator, strength: float) -> np.ndarray:
    x, y, zoom, roll, *stretch = strength * rng.standard_normal(8)
    centre = _MIDDLE + 1.5 * np.array([x, y])
    to_crop = similarity(
        centre, np.exp(0.01 + 0.08 * zoom), 0.12 * roll, CROP_SIDE, rng.random() < 0.5
    )
    skew = 0.035 * np.array(stretch).reshape(2, 2)
    to_crop[:, :2] += skew
    to_crop[:, 2] -= skew @ centre
    return to_crop


def _place(analyzer: ferpy.Analyzer, crop: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """3x3 maps from the template to the crop, and from it to the one that `analyze` would read;
    and whether it faces the camera."""
    margin = CROP_SIDE // 3
    faces = analyzer.analyze(np.pad(crop, margin, "edge"))
    if not faces:
        return np.eye(3), np.eye(3), False
    landmarks = faces.landmarks[0] - margin
    placed = np.linalg.lstsq(np.c_[TEMPLATE, np.ones(5)], landmarks)[0].T
    found = analyzer.crop_to_image(faces)[0] / (CROP_SIDE, CROP_SIDE, 1) - (0, 0, margin)
    left_eye, right_eye, nose, *mouth = landmarks @ (1, 1j)
    turn = (nose - np.mean([left_eye, right_eye, *mouth])) / (right_eye - left_eye)
    from_template, from_found = (np.vstack([affine, (0, 0, 1)]) for affine in (placed, found))
    return from_template, np.linalg.inv(from_found), abs(turn.real) < 0.13


def unlabelled_crops(scenes: list[Scene]) -> np.ndarray:
    """The photos' larger faces, framed as FER+'s are."""
    return np.array(
        [
            photo.face_crop(int(index))
            for photo in map(Photo.of, scenes)
            if photo.scene.source != MASK_SOURCE
            for index in photo.placed_faces(SMALLEST_UNLABELLED)
        ]
    )
