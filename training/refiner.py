"""The detector's second stage, which confirms one proposal and places its box and landmarks."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

import fercore
from training import frames
from training.faces import Chances
from training.network import Conv, ConvStack, Mirror
from training.photos import Photos
from training.views import MIRRORED_LANDMARKS

SIDE = 44
MARGIN = 11  # of the window, which has no say in standardising it
FACE_SIZE = 28  # of a face that fits its window
UNIT = 8  # pixels per unit of the position outputs
FACES, MISTAKES, OTHERS = 76, 42, 10  # per batch
MINED_MIN_FACE = 16


def network() -> ConvStack:
    """Gives a logit, the box's centre, 4 ln(its sides / FACE_SIZE), and five landmarks."""
    layers = [Conv(16, 4, 2, 0), Conv(32, stride=2), Conv(32), Conv(64, stride=2), Conv(64)]
    layers += [Conv(96, 4, 2), Conv(128, padding=0)]
    sources = [
        *range(5),
        *(5 + 2 * point + axis for point in MIRRORED_LANDMARKS for axis in (0, 1)),
    ]
    return ConvStack(
        layers, Conv(15, 1, 1, 0), mirror=Mirror(sources, [1, -1, 1, 1, 1] + [-1, 1] * 5)
    )


def mistakes_of(photos: Photos, detector: fercore.Detector) -> np.ndarray:
    """Rows of photo, x, y, size and roll where the proposer sees an unlabelled face."""
    rows = []
    for photo, gray in enumerate(photos.images[: photos.uncropped]):
        found = fercore.proposals(detector, gray, MINED_MIN_FACE)
        rows += [(photo, *place) for place in found[photos.is_background(photo, found), :4]]
    return np.reshape(rows, (-1, 5))


class RefinerSamples:
    def __init__(self, photos: Photos, mistakes: np.ndarray) -> None:
        self._photos, self._mistakes = photos, mistakes
        # How much each mistake still fools the refiner; the worst are drawn most.
        self._difficulty = np.full(len(mistakes), 0.3, np.float32)

    def state_dict(self) -> dict[str, Any]:
        return {"difficulty": torch.from_numpy(self._difficulty)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._difficulty = state["difficulty"].cpu().numpy()

    def batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Input levels, faces first; the faces' targets; and which mistakes come after them."""
        photos, mined = self._photos, Chances(self._difficulty).draw(rng, MISTAKES)
        faces = photos.faces.draw(rng, FACES)
        rolls = np.nan_to_num(photos.rolls[faces])
        places = np.c_[photos.owners[faces], photos.centres[faces], photos.sizes[faces], rolls]
        places = np.r_[places, self._mistakes[mined], self._others(rng)]
        # From a second look to a poor proposal or a fast move.
        slack = np.r_[rng.uniform(0.3, 1.5, FACES), np.full(len(places) - FACES, 0.7)]
        errors = rng.normal(0, (0.1, 0.1, 0.14, 0.22), (len(places), 4)) * slack[:, None]
        sizes = places[:, 3] * np.exp(errors[:, 2])
        centres = places[:, 1:3] + errors[:, :2] * sizes[:, None]
        windows = frames.square_windows(
            centres, sizes * SIDE / FACE_SIZE, places[:, 4] + errors[:, 3]
        )
        flips = rng.random(len(places)) < 0.5
        windows = frames.mirrored(windows, flips)

        crops = photos.render(places[:, 0].astype(int), windows, SIDE, faces, rng)
        for row in rng.integers(len(crops), size=len(crops) // 7):  # the core extends frames' edges
            view, cut = np.rot90(crops[row], int(rng.integers(4))), rng.integers(1, SIDE // 3)
            view[:cut] = view[cut]
        landmarks = photos.landmarks[faces]
        landmarks[flips[:FACES]] = landmarks[flips[:FACES]][:, MIRRORED_LANDMARKS]
        points = np.concatenate([photos.centres[faces, None], landmarks], 1)
        offsets = frames.to_crop(windows[:FACES], points).reshape(FACES, -1) * SIDE / UNIT
        sides = 4 * np.log(photos.extents[faces] / sizes[:FACES, None])
        targets = np.c_[offsets[:, :2], sides, offsets[:, 2:]].astype(np.float32)
        return fercore.standardise(crops, MARGIN), targets, mined

    def loss(self, refiner: ConvStack, rng: np.random.Generator) -> torch.Tensor:
        levels, targets, mined = self.batch(rng)
        outputs = refiner(torch.from_numpy(levels)).flatten(1).cpu()
        # Capped, because a few "mistakes" are faces that the labels miss.
        fooled = outputs[FACES : FACES + MISTAKES, 0].detach().sigmoid().numpy()
        self._difficulty[mined] = 0.01 + np.minimum(fooled, 0.3)

        is_face = (torch.arange(len(outputs)) < FACES).float()
        wanted = torch.from_numpy(targets)
        errors = functional.smooth_l1_loss(
            outputs[:FACES, 1:], wanted.nan_to_num(), reduction="none", beta=0.05
        )
        placing = (errors * ~wanted.isnan()).mean()
        return functional.binary_cross_entropy_with_logits(outputs[:, 0], is_face) + 3 * placing

    def _others(self, rng: np.random.Generator) -> np.ndarray:
        """Background, and small parts of faces."""
        photos, half = self._photos, OTHERS // 2
        faces = photos.faces.draw(rng, half)
        sizes = photos.sizes[faces, None]
        near = photos.centres[faces] + rng.normal(0, 0.4, (half, 2)) * sizes
        parts = np.c_[photos.owners[faces], near, sizes * rng.uniform(0.2, 0.7, (half, 1))]
        places = np.r_[
            parts, np.c_[(*photos.anywhere(half, rng), np.exp(rng.uniform(3, 5.3, half)))]
        ]
        clear = [photos.is_background(int(place[0]), place[None, 1:])[0] for place in places]
        return np.resize(np.c_[places, rng.normal(0, 0.5, OTHERS)][clear], (OTHERS, 5))
