"""The 478-point mesh as a linear basis, in which each shape is even or odd under mirroring."""

from functools import cache

import numpy as np

from training.data import shared_folder

SHAPES = 80
LEVEL_PITCH = -7  # what MediaPipe reads for a level head, in degrees
UPPER_LIP, LOWER_LIP, UNDER_NOSE = 13, 14, 2
_IRISES_MIRRORED = [473, 476, 475, 474, 477, 468, 471, 470, 469, 472]
_MIRROR = np.array([-1, 1, 1], np.float32)


@cache
def _canonical() -> np.ndarray:
    return np.loadtxt(shared_folder() / "peers" / "face_mesh.csv", delimiter=",", skiprows=1)


@cache
def _counterparts() -> np.ndarray:
    points = _canonical()[:468, :3]
    distances = np.linalg.norm(points[:, None] * _MIRROR - points, axis=2)
    return np.r_[distances.argmin(1), _IRISES_MIRRORED]


def renumbered(meshes: np.ndarray) -> np.ndarray:
    """With left and right exchanged, as after mirroring."""
    return meshes[..., _counterparts(), :]


def point_weights() -> np.ndarray:
    """Brows, eyes, lips and outline, which the blendshapes are read from, count most."""
    weights = 1 + 5 * _canonical()[:, 4]
    return np.asarray(weights / weights.sum(), np.float32)


class MeshBasis:
    """Principal components of (n, 478, 3) meshes, scaled so that coefficients are of like size."""

    def __init__(self, meshes: np.ndarray) -> None:
        flipped, weights = renumbered(meshes) * _MIRROR, point_weights()[:, None] ** 0.5
        self.mean = (meshes + flipped).mean(0) / 2
        variances, shapes = [], []
        for part in ((meshes + flipped) / 2 - self.mean, (meshes - flipped) / 2):
            rows = (part * weights).reshape(len(part), -1).astype(float)
            values, vectors = np.linalg.eigh(rows.T @ rows / len(rows))
            variances += [*values[-SHAPES:].clip(1e-12)]
            shapes += [*vectors.T[-SHAPES:].reshape(SHAPES, -1, 3) / weights]
        kept = np.argsort(variances)[::-1][:SHAPES]
        self.parities = np.where(kept < SHAPES, 1, -1)
        spreads = np.sqrt(variances)[kept, None, None]
        self.shapes = (np.array(shapes)[kept] * spreads).astype(np.float32)
