"""Whether a model's training had covered faces. If not, the core gives those no expression."""

from typing import Any, NamedTuple

import numpy as np

# Stricter than the core's 0.5, and more than a stray face or two, since the network errs too.
_CLEARLY_HIDDEN = 0.25  # visibility
_FEWEST_FACES = 3
_LEAST_SHARE = 0.05


class Covers(NamedTuple):
    eyes: bool = False
    mouth: bool = False


def covers_among(visibilities: np.ndarray, labels: Any = None) -> Covers:
    """The parts that are hidden in a fair share of some label's faces.

    `visibilities` is (n, 2), for the eyes and the mouth.
    """
    if np.ndim(labels) != 1:  # none, or several targets for each face
        labels = np.zeros(len(visibilities))
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    enough = np.maximum(_FEWEST_FACES, _LEAST_SHARE * sizes)
    hidden = (visibilities < _CLEARLY_HIDDEN).T
    return Covers(*(bool((np.bincount(groups, part) >= enough).any()) for part in hidden))
