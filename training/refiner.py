"""The detector's second stage, which confirms one proposal and places its box and landmarks."""

import numpy as np
import torch
from torch.nn import functional

from training.augment import similarity
from training.data import load_ferplus
from training.network import Conv, ConvStack, standardise
from training.proposer import false_proposals, is_background
from training.windows import MIRRORED_LANDMARKS, Photo, Windows, unplaced_face

SIDE = 48
FACE_SIZE = 30  # of a face that fits its window
UNIT = 8  # pixels per unit of the position outputs
FACES, NON_FACES = 80, 48  # per batch


def network() -> ConvStack:
    """Gives a logit, the box's centre, 4 ln(its sides / FACE_SIZE), and five landmarks."""
    layers = [Conv(16, 4, 2), Conv(32, stride=2), Conv(32), Conv(64, stride=2), Conv(64)]
    layers += [Conv(96, stride=2), Conv(128, padding=0)]
    return ConvStack(layers, Conv(15, 1, 1, 0))


def _backlit(
    window: np.ndarray, rng: np.random.Generator, centre: np.ndarray, size: float
) -> np.ndarray:
    """A dim, hazy subject with a bright window or sky beside or around it."""
    y, x = np.indices(window.shape) + 0.5 - centre[::-1, None, None]
    beyond = np.hypot(x / 0.52, y.clip(None, 0) / 0.72) - size * rng.uniform(0.9, 1.25)
    side = x * np.cos(angle := rng.uniform(0, 6.3)) + y * np.sin(angle) + rng.uniform(-15, 25)
    glare = np.minimum(beyond / 2, side).clip(0, 1) * rng.uniform(40, 170)
    return np.asarray((window * rng.uniform(0.15, 0.5) + glare).clip(0, 255), np.uint8)


def _levels(
    window: np.ndarray, rng: np.random.Generator, centre: np.ndarray, size: float
) -> np.ndarray:
    if rng.random() < 0.1:
        window = _backlit(window, rng, centre, size)
    for _ in range(rng.choice(3, p=(0.87, 0.1, 0.03))):  # frame edges, which the core extends
        view, cut = np.rot90(window, int(rng.integers(4))), rng.integers(1, SIDE // 3)
        view[:cut] = view[cut]
    return standardise(window)


class RefinerSamples:
    def __init__(self, windows: Windows, proposer: ConvStack) -> None:
        self.windows = windows
        self._expressive = load_ferplus("Training", majority_only=False).crops
        self._mistakes = [
            (photo, proposal)
            for photo in windows.backgrounds
            for proposal in false_proposals(proposer, photo)
        ]
        # How much each mistake still fools the refiner; the worst are drawn most.
        self._difficulty = np.full(len(self._mistakes), 0.3)

    def batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Input levels, faces first; the faces' targets; and which mistakes come after them."""
        ends = self._difficulty.cumsum()
        mined = np.searchsorted(ends, rng.random(NON_FACES * 3 // 4) * ends[-1])
        faces, targets = zip(*(self._face(rng) for _ in range(FACES)), strict=True)
        others = [self._non_face(self._mistakes[i], rng) for i in mined]
        others += [self._non_face(self._anything(rng), rng) for _ in range(NON_FACES // 4)]
        return np.array([*faces, *others]), np.array(targets, np.float32), mined

    def loss(self, refiner: ConvStack, rng: np.random.Generator) -> torch.Tensor:
        levels, targets, mined = self.batch(rng)
        outputs = refiner(torch.from_numpy(levels)).flatten(1)
        # Capped, because a few "mistakes" are faces that the labels miss.
        fooled = outputs[FACES : FACES + len(mined), 0].detach().sigmoid().numpy()
        self._difficulty[mined] = 0.02 + np.minimum(fooled, 0.3)

        is_face = (torch.arange(len(outputs)) < FACES).float()
        wanted = torch.from_numpy(targets)
        errors = functional.smooth_l1_loss(
            outputs[:FACES, 1:], wanted.nan_to_num(), reduction="none", beta=0.05
        )
        placing = (errors * ~wanted.isnan()).mean()
        return functional.binary_cross_entropy_with_logits(outputs[:, 0], is_face) + 3 * placing

    def _face(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        photo, i = self.windows.face(rng)
        if unplaced := rng.random() < 0.12:  # many more people and grimaces than the photos have
            photo, i = unplaced_face(self._expressive[rng.integers(len(self._expressive))]), 0
        slack = rng.uniform(0.3, 1.5)  # from a second look to a poor proposal or a fast move
        size = photo.sizes[i] * np.exp(rng.normal(0, 0.14 * slack))
        centre = photo.centres[i] + rng.normal(0, 0.1 * slack, 2) * size
        roll = np.nan_to_num(photo.rolls[i]) + rng.normal(0, 0.22 * slack)
        mirror = rng.random() < 0.5
        to_window = similarity(centre, FACE_SIZE / size, roll, SIDE, mirror)
        landmarks = photo.scene.landmarks[i, MIRRORED_LANDMARKS if mirror else slice(None)]
        points = np.r_[photo.centres[i, None], landmarks] @ to_window[:, :2].T + to_window[:, 2]
        window = self.windows.render(photo, to_window, SIDE, rng, points[1:])
        offsets = (points - SIDE / 2).ravel() / UNIT
        sides = 4 * np.log(photo.extents[i] / size)
        targets = np.r_[offsets[:2], sides, offsets[2:]]
        return _levels(window, rng, points[0], size=FACE_SIZE * photo.sizes[i] / size), targets * (
            np.nan if unplaced else 1
        )

    def _anything(self, rng: np.random.Generator) -> tuple[Photo, np.ndarray]:
        """Background, or a small part of a face."""
        while True:
            if rng.random() < 0.4:
                photo, i = self.windows.face(rng)
                centre = photo.centres[i] + rng.normal(0, 0.4, 2) * photo.sizes[i]
                size = photo.sizes[i] * rng.uniform(0.2, 0.7)
            else:
                photo, centre = self.windows.background(rng)
                size = np.exp(rng.uniform(3, 5.3))
            if is_background(photo, centre, size):
                return photo, np.array([*centre, size, rng.normal(0, 0.5)])

    def _non_face(self, place: tuple[Photo, np.ndarray], rng: np.random.Generator) -> np.ndarray:
        photo, proposal = place
        size = proposal[2] * np.exp(rng.normal(0, 0.1))
        centre, roll = proposal[:2] + rng.normal(0, 0.06, 2) * size, rng.normal(proposal[3], 0.2)
        to_window = similarity(centre, FACE_SIZE / size, roll, SIDE, rng.random() < 0.5)
        window = self.windows.render(photo, to_window, SIDE, rng)
        return _levels(window, rng, rng.normal(SIDE / 2, 3, 2), FACE_SIZE * rng.uniform(0.85, 1.15))
