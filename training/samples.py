"""What the two expression networks are shown, and how their answers are judged."""

import numpy as np
import torch
from torch.nn import functional

from training.augment import cover, relight, similarity, warp
from training.data import CROP_SIDE, LABELS, Scene
from training.faces import Faces
from training.network import ConvStack, standardise
from training.posed import PosedFaces
from training.real_masks import RealMasks

BATCH = 256
POSED_SHARE = 0.14
HALF = CROP_SIDE // 2


class EyeSamples:
    """Upper halves, labelled as the whole face was."""

    def __init__(self, faces: Faces) -> None:
        self.faces = faces

    def batch(self, rng: np.random.Generator, size: int = BATCH) -> tuple[np.ndarray, ...]:
        """Input levels and vote shares."""
        return tuple(map(np.array, zip(*(self._sample(rng) for _ in range(size)), strict=True)))

    def _sample(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        crop, _, shares = self.faces.view(rng)
        return standardise((relight(crop, rng) if rng.random() < 0.4 else crop)[:HALF]), shares

    def loss(self, network: ConvStack, rng: np.random.Generator) -> torch.Tensor:
        levels, shares = map(torch.from_numpy, self.batch(rng))
        return functional.cross_entropy(network(levels).mean((2, 3)), shares)


class FaceSamples(EyeSamples):
    """Faces that are whole, partly covered, or blank above the nose."""

    def __init__(self, faces: Faces, scenes: list[Scene]) -> None:
        super().__init__(faces)
        self._backgrounds = [scene.gray for scene in scenes if not len(scene.boxes)]
        self._masks, self._posed = RealMasks(scenes), PosedFaces(faces)

    def _sample(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Also says whether the eyes and the mouth are hidden; NaN where that is not asked."""
        source = self._posed if rng.random() < POSED_SHARE else self.faces
        crop, landmarks, shares = source.view(rng)
        kind, covered = rng.random(), []
        if kind < 0.01:
            covered = list(rng.permutation(["eyes", "mouth"]))
        elif kind < 0.07:
            covered = [("eyes", "mouth")[rng.integers(2)]]
        elif kind < 0.25:
            covered = ["neither"]
        for region in covered:
            crop = cover(crop, region, landmarks, self._texture(rng), rng)
        if rng.random() < 0.5:
            crop = relight(crop, rng)
        if kind > 0.92:
            return standardise(crop, slice(HALF, None)), shares, np.full(2, np.nan, np.float32)
        hidden = np.array(["eyes" in covered, "mouth" in covered], np.float32)
        return standardise(crop), shares, hidden

    def _texture(self, rng: np.random.Generator) -> np.ndarray:
        photo = self._backgrounds[rng.integers(len(self._backgrounds))]
        centre = rng.uniform(0.2, 0.8, 2) * photo.shape[::-1]
        to_crop = similarity(centre, rng.uniform(0.5, 2), rng.uniform(0, 6.3), CROP_SIDE)
        return warp(photo, to_crop, CROP_SIDE)

    def loss(self, network: ConvStack, rng: np.random.Generator) -> torch.Tensor:
        levels, shares, hidden = map(torch.from_numpy, self.batch(rng))
        real, chosen = self._masks.batch(rng)
        outputs = network(torch.cat([levels, torch.from_numpy(real)])).flatten(1)
        logits, hidden_logits = outputs[:BATCH].split([len(LABELS), 2], 1)
        misses = functional.binary_cross_entropy_with_logits(
            hidden_logits, hidden.nan_to_num(), reduction="none"
        )
        # Some FER+ faces wear real sunglasses or hands, unlabelled: forgive the worst bare ones.
        covering = misses[hidden.sum(1) == 0].flatten().sort().values[:-4].sum()
        covering += 2 * misses[hidden.sum(1) > 0].sum()
        covering += 1.5 * self._masks.loss(outputs[BATCH:, -1], chosen)
        return functional.cross_entropy(logits, shares) + 0.4 * covering / BATCH
