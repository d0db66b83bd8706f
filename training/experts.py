"""Networks that know only expressions: of the upper half of a face, the lower half, or the whole.

They read a face whose other half is covered, and give their opinions on a close call.
"""

import numpy as np
import torch

import fercore
from training.data import LABELS
from training.faces import Faces
from training.light import expose
from training.morphs import MorphedFaces, overlay
from training.network import Conv, ConvStack, Mirror
from training.posed import PosedFaces
from training.samples import HALF, HEAD, MARGIN, face_chances
from training.views import SIDE, random_windows

ROWS = {"eyes": (0, HALF), "mouth": (HALF, SIDE), "whole": (0, SIDE)}
BATCH, MADE_UP = 192, 20  # the second of each kind, for the whole face
VOTED_SHARE = 0.85
BLENDED_SHARE, EXPOSED_SHARE = 0.4, 0.5


def expert_network(start: ConvStack) -> ConvStack:
    """Gives a logit per label at several places; they are to be averaged."""
    unchanged = Mirror(range(len(LABELS)), [1] * len(LABELS))
    network = ConvStack(start.shapes[:-2], Conv(len(LABELS), 2, padding=0), 0.15, unchanged)
    network.layers.load_state_dict(start.layers[:-1].state_dict())
    return network


def region_levels(crops: np.ndarray, region: str) -> np.ndarray:
    return fercore.standardise(crops, MARGIN, *ROWS[region])[:, slice(*ROWS[region])].copy()


def _bleed(crops: np.ndarray, row: int, rng: np.random.Generator) -> None:
    """A cover that ends at the middle shows a little in the nearest row."""
    some = np.flatnonzero(rng.random(len(crops)) < 0.5)
    shares = rng.uniform(0, 0.3, (len(some), 1))
    covers = rng.uniform(0, 255, (len(some), SIDE // 4)).repeat(4, 1)
    crops[some, row] = (1 - shares) * crops[some, row] + shares * covers


class ExpertSamples:
    def __init__(self, faces: Faces, region: str) -> None:
        self._faces, self._region = faces, region
        self._chances = face_chances(faces, VOTED_SHARE)
        self._makers = (PosedFaces(faces), MorphedFaces(faces)) if region == "whole" else ()

    def batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Input levels, and the votes that the whole faces got."""
        faces, rows = self._faces, self._chances.draw(rng, BATCH - MADE_UP * len(self._makers))
        windows, shares = random_windows(faces, rows, rng), faces.crowd[rows]
        crops = fercore.crop_windows([faces.images[row] for row in rows], windows, SIDE)

        some = slice(round(BLENDED_SHARE * BATCH))
        others = self._chances.draw(rng, some.stop)
        weights = overlay(faces, rows[some], windows[some], crops[some], others, rng)
        shares[some] += weights * (faces.crowd[others] - shares[some])

        for made in (maker.views(rng, MADE_UP) for maker in self._makers):
            known = ~np.isnan(made.crowd[:, 0])
            crops, shares = np.r_[crops, made.crops[known]], np.r_[shares, made.crowd[known]]

        lit = np.flatnonzero(rng.random(len(crops)) < EXPOSED_SHARE)
        crops[lit] = expose(crops[lit], np.tile(HEAD, (len(lit), 1)), rng, backlit=0.03).crops
        if self._region != "whole":
            _bleed(crops, HALF - (self._region == "eyes"), rng)
        return region_levels(crops, self._region), shares

    def loss(self, network: ConvStack, rng: np.random.Generator) -> torch.Tensor:
        levels, shares = map(torch.from_numpy, self.batch(rng))
        return torch.nn.functional.cross_entropy(network(levels).mean((2, 3)).cpu(), shares)
