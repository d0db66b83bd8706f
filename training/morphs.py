"""Real faces bent along their meshes: turned a little, or partly into another face.

Between a face at rest and one that shows an expression lies a faint expression, with real folds.
"""

from functools import cache

import numpy as np
import torch
from torch.nn import functional

import fercore
from training import frames
from training.faces import NEUTRAL, Chances, Faces
from training.geometry import five_landmarks
from training.mesh import point_weights
from training.views import PIXELS, SIDE, Views, bumps, displaced, jitters, to_bytes, views_of

# Of neutral, happiness, surprise, sadness, anger, disgust, fear and contempt. The first keeps a
# morph from being a sign in itself.
SHOWN_SHARES = np.array([5, 3.5, 2.5, 2.5, 2.5, 1.5, 2, 0.5])
PARTNERS = 12  # of which the one that is turned most alike is taken
TURN_SPREADS = (13, 12)  # degrees of yaw and pitch
_GRID = (torch.arange(32) + 0.5) / 32 - 0.5


@cache
def _guides() -> np.ndarray:
    """The points that steer a warp: those of the features, and every third of the rest."""
    weights = point_weights()
    return np.flatnonzero((weights > weights.min()) | (np.arange(len(weights)) % 3 == 0))


def _smeared(values: np.ndarray, meshes: np.ndarray, spread: float) -> torch.Tensor:
    """(n, channels, side, side) from values at the meshes' points; 0 far from the face."""
    known, places = (
        torch.from_numpy(x[:, _guides()]).float().mT for x in (values, meshes[..., :2])
    )
    known, field = functional.pad(known, (0, 0, 0, 1), value=1), torch.zeros(())
    for reach, weight, every in ((spread, 1, 1), (0.09, 0.02, 6)):
        distances = (places[:, :, None, ::every].contiguous() - _GRID[:, None]) / reach
        wide, high = (-0.5 * distances.square_()).clamp_(-20).exp_().unbind(1)
        field = (
            field + (weight * known[:, :, None, ::every] * high[:, None]).flatten(1, 2) @ wide.mT
        )
    field = field.unflatten(1, (-1, len(_GRID)))
    return functional.interpolate(field[:, :-1] / (field[:, -1:] + 1e-3), SIDE, mode="bilinear")


def _bent(
    crops: np.ndarray, meshes: np.ndarray, targets: np.ndarray, spread: float
) -> torch.Tensor:
    """The crops, with each point of their meshes moved to its target."""
    return displaced(crops, _smeared((meshes - targets)[..., :2], targets, spread))


def relight_some(views: Views, share: float, rng: np.random.Generator) -> None:
    """Lights some faces from above or from one side, as the sun or a single lamp does."""
    rows = np.flatnonzero(~np.isnan(views.meshes[:, 0, 0]) & (rng.random(len(views.faces)) < share))
    if not len(rows):
        return
    meshes = views.meshes[rows]
    depths = _smeared(meshes[..., 2:] - meshes[..., 2:].max(1, keepdims=True), meshes, 0.05)[:, 0]
    down, across = torch.gradient(0.7 * depths * SIDE, dim=(1, 2))
    normals = functional.normalize(torch.stack([across, down, torch.ones_like(down)], 3), dim=3)
    lamps = torch.from_numpy(rng.normal((0, -0.7, 0.6), (0.8, 0.5, 0.2), (len(rows), 3))).float()
    lit = torch.einsum("nyxc,nc->nyx", normals, functional.normalize(lamps)).clamp(0)
    lit += torch.from_numpy(rng.uniform(0.08, 0.6, (len(rows), 1, 1)))
    views.crops[rows] = to_bytes(torch.from_numpy(views.crops[rows]) * lit / lit.amax((1, 2), True))


def turn_some(views: Views, share: float, rng: np.random.Generator) -> None:
    """Turns and nods some heads. They keep their expressions; their geometry is not asked for."""
    near_frontal = abs(views.poses[:, 0]) < 30
    rows = np.flatnonzero(near_frontal & ~np.isnan(views.meshes[:, 0, 0]))
    rows = rows[rng.random(len(rows)) < share]
    if not len(rows):
        return
    meshes = views.meshes[rows]
    yaw, pitch = np.radians(rng.normal(0, TURN_SPREADS, (len(rows), 2))).clip(-0.5, 0.5).T
    pivots = meshes[:, [33, 263, 61, 291]].mean(1, keepdims=True)  # the eyes' and mouth's corners
    x, y, z = (meshes - pivots).T
    turned = [x * np.cos(yaw) - z * np.sin(yaw), y * np.cos(pitch) + z * np.sin(pitch), z]
    targets = np.stack(turned).T + pivots
    views.crops[rows] = to_bytes(_bent(views.crops[rows], meshes, targets, 0.035))
    views.landmarks[rows] = five_landmarks(targets)
    views.meshes[rows] = views.poses[rows] = np.nan


def overlay(
    faces: Faces,
    rows: np.ndarray,
    windows: np.ndarray,
    crops: np.ndarray,
    others: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Lays the faces `others` faintly over `crops`, eye on eye and mouth on mouth, and gives their
    weights. That keeps the votes from being learnt by heart."""
    moves = frames.relative(faces.windows[rows], windows)
    images = [faces.images[row] for row in others]
    veils = fercore.crop_windows(images, frames.within(faces.windows[others], moves), SIDE)
    weights = rng.uniform(0.1, 0.5, (len(rows), 1))
    crops[:] = crops * (1 - weights[..., None]) + veils * weights[..., None]
    return weights


class MorphedFaces:
    def __init__(self, faces: Faces) -> None:
        self._faces = faces
        usable = (abs(faces.poses[:, 0]) < 35) & faces.meshed & ~faces.mostly_masked
        usable &= faces.sharpness > 0.2
        trust = np.where(faces.voted, 1, 0.25)
        clear = faces.crowd * faces.eager * (faces.crowd > 0.4) * (usable * trust)[:, None] + 1e-12
        self._shown = Chances(clear / clear.sum(0) @ SHOWN_SHARES)
        self._resting = Chances((faces.eager[:, NEUTRAL] * usable) ** 4 * faces.sharpness + 1e-12)

    def views(self, rng: np.random.Generator, count: int) -> Views:
        faces, rows = self._faces, self._shown.draw(rng, count)
        partners = self._resting.draw(rng, count * PARTNERS).reshape(count, -1)
        apart = abs(faces.poses[partners, :2] - faces.poses[rows, None, :2]).sum(2)
        partners = partners[range(count), np.nan_to_num(apart).argmin(1)]
        moves = jitters(np.full(count, 0.8), rng)
        views, resting = (
            views_of(faces, r, frames.within(faces.windows[r], moves)) for r in (rows, partners)
        )
        strengths = rng.uniform(0.3, 0.9, count)

        def between(name: str, shares: np.ndarray) -> np.ndarray:
            start, end = vars(resting)[name], vars(views)[name]
            return np.asarray(start + ((end - start).T * shares).T, end.dtype)

        targets = between("meshes", strengths)
        shown, rest = (_bent(v.crops, v.meshes, targets, 0.02) for v in (views, resting))
        blur = bumps(PIXELS, PIXELS, torch.tensor(0.12))
        shown *= (blur @ (rest + 8) @ blur) / (blur @ (shown + 8) @ blur)  # in the other's light
        # Closed lips stretched open would veil the teeth.
        x, y = torch.from_numpy(five_landmarks(targets)[:, 3:].mean(1)).float().T
        mouths = bumps(PIXELS, y, torch.tensor(0.05))[..., None]
        mouths = mouths * bumps(PIXELS, x, torch.tensor(0.12))[:, None]
        veil = torch.from_numpy(1 - strengths).float()[:, None, None] * (1 - 0.8 * mouths)

        views.crops, views.meshes = to_bytes(shown.lerp(rest, veil)), targets
        for name in ("landmarks", "poses", "blendshapes", "units"):
            vars(views)[name] = between(name, strengths)
        views.crowd = between("crowd", np.interp(strengths, (0.15, 0.85), (0, 1)))
        views.eager = between("eager", np.interp(strengths, (0.05, 0.5), (0, 1)))
        return views
