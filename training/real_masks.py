"""Real masks, to teach the expression network what drawn ones cannot."""

import numpy as np
import torch
from torch.nn import functional

from training.augment import relight
from training.data import Scene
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
            pool = self._masked if photo.scene.source == MASK_SOURCE else self._bare
            pool += [(photo, int(index)) for index in photo.placed_faces(26)]
        self._opinions = np.full(len(self._masked), np.nan)  # running logits of "hidden"

    def batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Input levels, and which of the mostly masked faces come first in them."""
        chosen = rng.integers(len(self._masked), size=MASKED)
        faces = [self._masked[i] for i in chosen]
        faces += [self._bare[i] for i in rng.integers(len(self._bare), size=BARE)]
        crops = [relight(photo.face_crop(i, rng), rng) for photo, i in faces]
        return np.array([standardise(crop) for crop in crops]), chosen

    def loss(self, mouth_hidden: torch.Tensor, chosen: np.ndarray) -> torch.Tensor:
        now, before = mouth_hidden[:MASKED].detach().numpy(), self._opinions[chosen]
        self._opinions[chosen] = np.where(np.isnan(before), now, 0.7 * before + 0.3 * now)
        masked = self._opinions[chosen] > np.nanquantile(self._opinions, 1 - MASKED_SHARE)
        misses = functional.softplus(-mouth_hidden[:MASKED]) * torch.from_numpy(masked)
        return misses.sum() + functional.softplus(mouth_hidden[MASKED:]).sum()
