"""The detector's later stages, each of which judges one guess and places its box and landmarks."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

import fercore
from training import frames
from training.faces import Chances
from training.network import Conv, ConvStack, Mirror
from training.photos import Photos
from training.views import MIRRORED_LANDMARKS

FACES, MISTAKES, OTHERS = 76, 42, 10  # per batch
MINED_MIN_FACE = 16


class Stage(NamedTuple):
    name: str
    side: int
    margin: int  # of the window, which has no say in standardising it
    face_size: float  # of a face that fits its window
    unit: float  # pixels per unit of the position outputs
    placing_weight: float  # in the loss, beside 1 for telling faces from clutter
    layers: list[Conv]

    def network(self) -> ConvStack:
        """Gives a logit, the box's centre, 4 ln(its sides / face_size), and five landmarks."""
        points = (5 + 2 * point + axis for point in MIRRORED_LANDMARKS for axis in (0, 1))
        mirror = Mirror([*range(5), *points], [1, -1, 1, 1, 1] + [-1, 1] * 5)
        return ConvStack(self.layers, Conv(15, 1, 1, 0), mirror=mirror)

    def geometry(self) -> dict[str, float]:
        names = "side", "margin", "face_size", "unit"
        return {f"{self.name}.{name}": getattr(self, name) for name in names}


_SCREENING = [Conv(16, 4, 2, 0), Conv(32, stride=2), Conv(64, 3, 2, 0), Conv(64, padding=0)]
_REFINING = [Conv(16, 4, 2, 0), Conv(32, stride=2), Conv(32), Conv(64, stride=2), Conv(64)]
_REFINING += [Conv(96, 4, 2), Conv(128, padding=0)]
SCREENER = Stage("screener", 28, 7, 19.0, 5.5, 1, _SCREENING)
REFINER = Stage("refiner", 44, 11, 28.0, 8.0, 3, _REFINING)


def mistakes_of(photos: Photos, detector: fercore.Detector) -> np.ndarray:
    """Rows of photo, x, y, size and roll where the proposer sees an unlabelled face."""
    rows = []
    for photo, gray in enumerate(photos.images[: photos.uncropped]):
        found = fercore.proposals(detector, gray, MINED_MIN_FACE)
        rows += [(photo, *place) for place in found[photos.is_background(photo, found), :4]]
    return np.reshape(rows, (-1, 5))


class RefinerSamples:
    def __init__(self, stage: Stage, photos: Photos, mistakes: np.ndarray) -> None:
        self._stage, self._photos, self._mistakes = stage, photos, mistakes
        # How much each mistake still fools the refiner; the worst are drawn most.
        self._difficulty = np.full(len(mistakes), 0.3, np.float32)

    def state_dict(self) -> dict[str, Any]:
        return {"difficulty": torch.from_numpy(self._difficulty)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._difficulty = state["difficulty"].cpu().numpy()

    def batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Input levels, faces first; the faces' targets; and which mistakes come after them."""
        photos, mined = self._photos, Chances(self._difficulty).draw(rng, MISTAKES)
        stage, side, faces = self._stage, self._stage.side, photos.faces.draw(rng, FACES)
        rolls = np.nan_to_num(photos.rolls[faces])
        places = np.c_[photos.owners[faces], photos.centres[faces], photos.sizes[faces], rolls]
        places = np.r_[places, self._mistakes[mined], self._others(rng)]
        # From a second look to a poor proposal or a fast move.
        slack = np.r_[rng.uniform(0.3, 1.5, FACES), np.full(len(places) - FACES, 0.7)]
        errors = rng.normal(0, (0.1, 0.1, 0.14, 0.22), (len(places), 4)) * slack[:, None]
        sizes = places[:, 3] * np.exp(errors[:, 2])
        centres = places[:, 1:3] + errors[:, :2] * sizes[:, None]
        windows = frames.square_windows(
            centres, sizes * side / stage.face_size, places[:, 4] + errors[:, 3]
        )
        flips = rng.random(len(places)) < 0.5
        windows = frames.mirrored(windows, flips)

        crops = photos.render(places[:, 0].astype(int), windows, side, faces, rng)
        for row in rng.integers(len(crops), size=len(crops) // 7):  # the core extends frames' edges
            view, cut = np.rot90(crops[row], int(rng.integers(4))), rng.integers(1, side // 3)
            view[:cut] = view[cut]
        landmarks = photos.landmarks[faces]
        landmarks[flips[:FACES]] = landmarks[flips[:FACES]][:, MIRRORED_LANDMARKS]
        points = np.concatenate([photos.centres[faces, None], landmarks], 1)
        offsets = frames.to_crop(windows[:FACES], points).reshape(FACES, -1) * side / stage.unit
        sides = 4 * np.log(photos.extents[faces] / sizes[:FACES, None])
        targets = np.c_[offsets[:, :2], sides, offsets[:, 2:]].astype(np.float32)
        return fercore.standardise(crops, stage.margin), targets, mined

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
        placing = (errors * ~wanted.isnan()).mean() * self._stage.placing_weight
        return functional.binary_cross_entropy_with_logits(outputs[:, 0], is_face) + placing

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
