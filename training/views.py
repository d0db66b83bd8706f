"""Random framings of the training faces, with their labels carried into the crop."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from torch.nn import functional

import fercore
from training import frames
from training.data import CROP_SIDE
from training.faces import Faces
from training.heads import mirrored_names
from training.mesh import renumbered
from training.sets import peer

SIDE = 60
WHOLE_CROP = CROP_SIDE * np.array([(0.5, 0.5), (1, 0), (0, 1)])  # as a window
PIXELS = (torch.arange(SIDE) + 0.5) / SIDE - 0.5  # their centres
MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]
AS_CROPPED_SHARE = 0.5  # of FER+'s views keep its own loose framing, as users' crops will


@dataclass
class Views:
    """Places run from -0.5 to 0.5 across the crop. NaN is not known."""

    faces: np.ndarray  # rows of Faces
    windows: np.ndarray
    crops: np.ndarray
    landmarks: np.ndarray
    meshes: np.ndarray
    poses: np.ndarray
    blendshapes: np.ndarray
    units: np.ndarray
    crowd: np.ndarray
    eager: np.ndarray

    def __add__(self, other: Views) -> Views:
        names = [field.name for field in fields(self)]
        return Views(*(np.concatenate([vars(self)[name], vars(other)[name]]) for name in names))


def bumps(places: torch.Tensor, centres: torch.Tensor, spreads: torch.Tensor) -> torch.Tensor:
    return (-0.5 * ((places - centres[..., None]) / spreads[..., None]).square()).exp()


def displaced(crops: np.ndarray, shifts: torch.Tensor) -> torch.Tensor:
    """Each pixel is fetched from as far away as `shifts`, (n, 2, side, side), says."""
    pixels = torch.stack(torch.meshgrid(PIXELS, PIXELS, indexing="xy"))
    grays, sources = torch.from_numpy(crops).float()[:, None], 2 * (pixels + shifts)
    return functional.grid_sample(grays, sources.permute(0, 2, 3, 1), "bicubic", "border", False)[
        :, 0
    ]


def to_bytes(crops: torch.Tensor) -> np.ndarray:
    return (crops + 0.5).clamp(0, 255).byte().numpy()


def jitters(strengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Windows within a crop: shifted, zoomed, turned, stretched, and half of them mirrored."""
    noise = strengths[:, None] * rng.standard_normal((len(strengths), 8))
    windows = frames.square_windows(
        0.03 * noise[:, :2], np.exp(-0.07 * noise[:, 2] - 0.01), 0.11 * noise[:, 3]
    )
    windows[:, 1:] += 0.025 * noise[:, 4:].reshape(-1, 2, 2)
    return frames.mirrored(windows, rng.random(len(windows)) < 0.5)


def random_windows(faces: Faces, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    windows, chance = faces.windows[rows], rng.random(len(rows))
    as_cropped = faces.voted[rows] & ((chance < AS_CROPPED_SHARE) | ~faces.meshed[rows])
    windows[as_cropped] = WHOLE_CROP
    loose = ~faces.voted[rows] & (chance < 0.25)
    windows[loose & (chance < 0.12), 1:] *= 0.9  # as `align` frames them
    return frames.within(windows, jitters(np.where(loose, 1.5, 0.85), rng))


def views_of(faces: Faces, rows: np.ndarray, windows: np.ndarray) -> Views:
    crops = fercore.crop_windows([faces.images[row] for row in rows], windows, SIDE)
    meshes, poses, blendshapes = faces.meshes[rows], faces.poses[rows], faces.blendshapes[rows]
    meshes[..., :2] = frames.to_crop(windows, meshes[..., :2])
    meshes[..., 2] /= frames.sides_of(windows)[:, None]
    landmarks = frames.to_crop(windows, faces.landmarks[rows])
    rolls = np.radians(poses[:, 2])
    level = np.stack([np.cos(rolls), np.sin(rolls)], 1)[:, None] @ np.linalg.inv(windows[:, 1:])
    poses[:, 2] = np.degrees(np.arctan(level[:, 0, 1] / level[:, 0, 0]))

    flipped = np.linalg.det(windows[:, 1:]) < 0
    meshes[flipped] = renumbered(meshes[flipped])
    landmarks[flipped] = landmarks[flipped][:, MIRRORED_LANDMARKS]
    blendshapes[flipped] = blendshapes[flipped][:, mirrored_names(peer("landmarker").BLENDSHAPES)]
    poses[flipped, 0] *= -1
    labels = (values[rows] for values in (faces.units, faces.crowd, faces.eager))
    return Views(rows, windows, crops, landmarks, meshes, poses, blendshapes, *labels)
