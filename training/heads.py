"""What the face network gives: one table, from which its outputs and its file's heads follow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from training.data import LABELS
from training.mesh import MeshBasis
from training.network import Mirror
from training.sets import peer
from training.units import UNITS

DEGREES_PER_OUTPUT = 20
LIKENESS_SIZE = 32
# MediaPipe's model never moves these.
STILL = ("_neutral", "cheekPuff", "cheekSquint", "jawForward", "noseSneer")


class Head(NamedTuple):
    activation: str
    signs: Sequence[int]  # of each output, under mirroring
    names: Sequence[str] = ()


def _even(activation: str, size: int) -> Head:
    return Head(activation, [1] * size)


def _named(names: Sequence[str]) -> Head:
    return Head("logistic", [1] * len(names), names)


def mirrored_names(names: Sequence[str]) -> list[int]:
    """For each name, where its counterpart on the other side is."""
    other = {"Left": "Right", "Right": "Left"}
    ends = [next((side for side in other if name.endswith(side)), "") for name in names]
    pairs = zip(names, ends, strict=True)
    return [names.index(name.removesuffix(end) + other.get(end, "")) for name, end in pairs]


class Heads(dict[str, Head]):
    def __init__(self, basis: MeshBasis) -> None:
        blendshapes = peer("landmarker").BLENDSHAPES
        self.moving = np.array([not name.startswith(STILL) for name in blendshapes])
        super().__init__(
            expression=_even("softmax", len(LABELS)),  # as FER+'s crowd would vote
            faint=_even("linear", len(LABELS)),  # trained as a more eager labeller would
            covered=_named(("eyes", "mouth")),
            presence=_even("logistic", 1),
            geometry=_even("logistic", 1),
            quality=_even("logistic", 1),
            pose=Head("linear", (-1, 1, -1), ("yaw", "pitch", "roll")),
            mesh=Head("linear", basis.parities.tolist()),
            blendshapes=_named(np.array(blendshapes)[self.moving].tolist()),
            action_units=_named(UNITS),
            likeness=_even("unit", LIKENESS_SIZE),
        )

    def mirror(self) -> Mirror:
        sources: list[int] = []
        for head in self.values():
            own = mirrored_names(head.names) or range(len(head.signs))
            sources += [len(sources) + index for index in own]
        return Mirror(sources, [sign for head in self.values() for sign in head.signs])

    def split(self, outputs: torch.Tensor, axis: int = 1) -> dict[str, torch.Tensor]:
        parts = outputs.split([len(head.signs) for head in self.values()], axis)
        return dict(zip(self, parts, strict=True))
