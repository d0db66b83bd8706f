"""Action units as the teachers imply them. Nobody coded these faces by FACS."""

import numpy as np

from training.data import LABELS
from training.mesh import LOWER_LIP, UPPER_LIP
from training.sets import peer

# The blendshape that FACS gives each unit, without its side.
FROM_BLENDSHAPES = {
    "AU01": "browInnerUp",
    "AU02": "browOuterUp",
    "AU04": "browDown",
    "AU05": "eyeWide",
    "AU07": "eyeSquint",
    "AU10": "mouthUpperUp",
    "AU12": "mouthSmile",
    "AU15": "mouthFrown",
    "AU17": "mouthShrugLower",
    "AU20": "mouthStretch",
    "AU27": "jawOpen",
}
UNITS = sorted([*FROM_BLENDSHAPES, "AU06", "AU09", "AU23", "AU24", "AU25", "AU26"])
FULL_QUANTILE = 0.997  # of all faces: some blendshapes never come near 1


def mesh_units(blendshapes: np.ndarray, meshes: np.ndarray) -> dict[str, np.ndarray]:
    """The units that MediaPipe's outputs stand for, each on a scale of its own."""
    names = peer("landmarker").BLENDSHAPES
    gap = np.linalg.norm(meshes[:, UPPER_LIP] - meshes[:, LOWER_LIP], axis=1)
    gap /= np.linalg.norm(meshes[:, 33] - meshes[:, 263], axis=1)
    return {"AU25": gap} | {
        unit: blendshapes[:, [name.startswith(stem) for name in names]].mean(1)
        for unit, stem in FROM_BLENDSHAPES.items()
    }


def units_of(blendshapes: np.ndarray, meshes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(n, UNITS) from 0 to 1; NaN without a mesh."""
    units = mesh_units(blendshapes, meshes)
    for unit in FROM_BLENDSHAPES:
        units[unit] = (units[unit] / np.nanquantile(units[unit], FULL_QUANTILE)).clip(0, 1)
    units["AU25"] = np.interp(units["AU25"], (0.008, 0.12, 0.4), (0, 0.8, 1))
    units["AU26"] = np.interp(units["AU27"], (0, 0.3), (0, 1))
    # MediaPipe is blind to these four, so they come from the expressions that they are part of.
    anger, disgust = (shares[:, LABELS.index(name)] for name in ("anger", "disgust"))
    units["AU06"] = units["AU07"] * np.maximum(units["AU12"], disgust)
    units["AU09"] = np.minimum(1.5 * disgust + 0.4 * anger * units["AU10"], 1)
    units["AU23"] = 0.8 * anger * (1 - units["AU25"])
    units["AU24"] = (0.6 * anger + 0.2 * units["AU17"]) * (1 - units["AU25"]) ** 3
    return np.stack([units[name] for name in UNITS], 1).astype(np.float32)
