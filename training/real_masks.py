"""Real masks, to teach the expression network what drawn ones cannot."""

import numpy as np
import torch
from torch.nn import functional

from training.augment import relight, similarity
from training.data import CROP_SIDE, TEMPLATE, Scene
from training.network import standardise
from training.windows import Photo

MASK_SOURCE = "kaggle_mask"
MASKED_SHARE = 0.76  # a little under the share of that source's faces that wear one
MASKED, BARE = 4, 3  # per batch


class RealMasks:
    """The photos do not say who wears a mask, so the faces that look most masked are taken to.

    Bare faces from the other sources keep the photos' style from being the cue.
    """

    def __init__(self, scenes: list[Scene]) -> None:
        self._masked: list[tuple[Photo, int]] = []
        self._bare: list[tuple[Photo, int]] = []
        for photo in map(Photo.of, scenes):
            usable = ~photo.scene.ignored & ~np.isnan(photo.rolls) & (photo.sizes > 26)
            pool = self._masked if photo.scene.source == MASK_SOURCE else self._bare
            pool += [(photo, int(index)) for index in np.flatnonzero(usable)]
        self._opinions = np.full(len(self._masked), np.nan)  # running logits of "hidden"

    def batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Input levels, and which of the mostly masked faces come first in them."""
        chosen = rng.integers(len(self._masked), size=MASKED)
        faces = [self._masked[i] for i in chosen]
        faces += [self._bare[i] for i in rng.integers(len(self._bare), size=BARE)]
        return np.array([_levels(photo, i, rng) for photo, i in faces]), chosen

    def loss(self, mouth_hidden: torch.Tensor, chosen: np.ndarray) -> torch.Tensor:
        now, before = mouth_hidden[:MASKED].detach().numpy(), self._opinions[chosen]
        self._opinions[chosen] = np.where(np.isnan(before), now, 0.7 * before + 0.3 * now)
        masked = self._opinions[chosen] > np.nanquantile(self._opinions, 1 - MASKED_SHARE)
        misses = functional.softplus(-mouth_hidden[:MASKED]) * torch.from_numpy(masked)
        return misses.sum() + functional.softplus(mouth_hidden[MASKED:]).sum()


def _levels(photo: Photo, index: int, rng: np.random.Generator) -> np.ndarray:
    def height(points: np.ndarray) -> float:
        return float(np.linalg.norm(points[3:].mean(0) - points[:2].mean(0)))

    landmarks = photo.scene.landmarks[index]
    zoom = height(TEMPLATE) / height(landmarks) * np.exp(rng.normal(0, 0.1))
    centre = landmarks.mean(0) + (CROP_SIDE / 2 - TEMPLATE.mean(0) + rng.normal(0, 1.8, 2)) / zoom
    roll = photo.rolls[index] + rng.normal(0, 0.12)
    to_crop = similarity(centre, zoom, roll, CROP_SIDE, rng.random() < 0.5)
    return standardise(relight(photo.resample(to_crop, zoom, CROP_SIDE), rng))
