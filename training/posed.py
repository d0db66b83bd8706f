"""Made-up expressions. FER+ has few that are faint, tight-lipped or turned away.

A face may take another's mouth, and is then warped and shaded at places that its mesh gives.
"""

import numpy as np
import torch
from torch.nn import functional

import fercore
from training import frames
from training.data import LABELS, TEMPLATE
from training.faces import NEUTRAL, Chances, Faces
from training.geometry import five_landmarks
from training.mesh import UNDER_NOSE
from training.poses import ACTIONS, POSES, Pose
from training.units import UNITS
from training.views import PIXELS, SIDE, Views, bumps, displaced, jitters, to_bytes, views_of

SURE_SHARE = 0.88  # of the votes that a clear pose's label gets
FULL_STRENGTH = 1.7
FRONTAL_YAW = 14
_PULLS = np.repeat([pull for action in ACTIONS.values() for pull in action.pulls], 2, 0)
_SIDES = np.resize([-1, 1], len(_PULLS))
_ACTION_OF = np.repeat(range(len(ACTIONS)), [2 * len(a.pulls) for a in ACTIONS.values()])
_UNITS_OF = np.array([[unit in action.units for unit in UNITS] for action in ACTIONS.values()])
_MOUTH_UNITS = np.array([unit >= "AU10" for unit in UNITS])


class PosedFaces:
    def __init__(self, faces: Faces) -> None:
        self._faces = faces
        self._chances = Chances(np.array([pose.weight for pose in POSES]))
        yaws = np.nan_to_num(abs(faces.poses[:, 0]), nan=90)
        usable = faces.meshed & ~faces.mostly_masked & (faces.sharpness > 0.35)
        clear = (faces.crowd * faces.eager) ** 1.5 * (faces.crowd > 0.4) * usable[:, None] + 1e-12
        self._donors = {
            (label, frontal): Chances(weights * (yaws < (FRONTAL_YAW if frontal else 45)))
            for label, weights in zip(LABELS, clear.T, strict=True)
            for frontal in (False, True)
        }
        resting = self._donors["neutral", True].draw(np.random.default_rng(0), 500)
        self._anchors = self._anchors_on(views_of(faces, resting, faces.windows[resting]).meshes)

    @staticmethod
    def _anchors_on(meshes: np.ndarray) -> np.ndarray:
        """For each pull, weights of the mesh's points that sum to its place on the mean face."""
        mean = meshes.mean(0)
        to_template = np.linalg.lstsq(np.c_[five_landmarks(mean), np.ones(5)], TEMPLATE, None)[0]
        points = np.c_[np.c_[mean[:, :2], np.ones(len(mean))] @ to_template, np.ones(len(mean))]
        places = np.c_[24 + _SIDES * _PULLS[:, 0], _PULLS[:, 1], np.ones(len(_PULLS))]
        nearness = np.exp(-np.square(places[:, None] - points).sum(2) / 12)
        nearness[:, 468:] = 0  # the irises move with the gaze
        local = nearness[..., None] * points
        solved = np.linalg.solve(points.T @ local, places[..., None])
        return np.asarray((local @ solved)[..., 0], np.float32)

    def views(self, rng: np.random.Generator, count: int) -> Views:
        poses = [POSES[index] for index in self._chances.draw(rng, count)]
        rows, mouths = np.array([self._donors_for(pose, rng) for pose in poses]).T
        moves = jitters(np.full(count, 0.8), rng)
        views = views_of(self._faces, rows, frames.within(self._faces.windows[rows], moves))
        if len(swapped := np.flatnonzero(mouths != rows)):
            self._swap_mouths(views, swapped, mouths[swapped], moves[swapped])

        strengths, overall = np.zeros((count, len(ACTIONS))), np.zeros(count)
        for row, pose in enumerate(poses):
            used = np.isin(list(ACTIONS), pose.actions)
            overall[row] = rng.uniform(*pose.strength)
            own = rng.uniform(*pose.strength, len(ACTIONS))
            strengths[row] = used * (
                own if pose.label == "neutral" else (own + 2 * overall[row]) / 3
            )
        self._warp(views, strengths, rng)
        views.meshes[swapped] = views.blendshapes[:] = np.nan
        shown = (strengths.clip(0)[..., None] * _UNITS_OF).max(1) / FULL_STRENGTH
        views.units += (1 - views.units) * 0.9 * shown
        flattened = strengths[:, list(ACTIONS).index("flatten smile")] > 0.5
        views.units[flattened, UNITS.index("AU12")] *= 0.15
        for row, pose in enumerate(poses):
            views.crowd[row] = _shares(pose, np.interp(overall[row], (0.4, 1.3), (0.1, 1)))
            views.eager[row] = _shares(pose, np.interp(overall[row], (0.2, 0.8), (0.2, 1)))
        return views

    def _donors_for(self, pose: Pose, rng: np.random.Generator) -> tuple[int, int]:
        keeps_mouth = pose.eyes_from == pose.mouth_from and rng.random() < 0.8
        eyes = self._donors[pose.eyes_from, not keeps_mouth].draw(rng, 1)[0]
        return eyes, eyes if keeps_mouth else self._donors[pose.mouth_from, True].draw(rng, 1)[0]

    def _swap_mouths(
        self, views: Views, rows: np.ndarray, donors: np.ndarray, moves: np.ndarray
    ) -> None:
        faces = self._faces
        windows = frames.within(faces.windows[donors], moves)
        noses = views.meshes[rows, UNDER_NOSE, None, :2]
        windows[:, 0] = faces.meshes[donors, UNDER_NOSE, :2] - (noses @ windows[:, 1:])[:, 0]
        pieces = fercore.crop_windows([faces.images[row] for row in donors], windows, SIDE)
        piece, crop = torch.from_numpy(pieces).float(), torch.from_numpy(views.crops[rows]).float()
        x, y = torch.from_numpy(views.landmarks[rows, 3:].mean(1)).float().T[..., None, None]
        reach = torch.hypot((PIXELS - x) / 0.31, (PIXELS[:, None] - y - 0.045) / 0.25)
        area = (4 * (1.05 - reach)).clamp(0, 1)
        blur = bumps(PIXELS, PIXELS, torch.tensor(0.09))
        old, new = (blur @ (image * area) @ blur + 1 for image in (crop, piece))
        views.crops[rows] = (crop + area * (piece * old / new - crop)).clamp(0, 255).byte().numpy()
        views.units[np.ix_(rows, _MOUTH_UNITS)] = faces.units[donors][:, _MOUTH_UNITS]

    def _warp(self, views: Views, strengths: np.ndarray, rng: np.random.Generator) -> None:
        count, marks = len(strengths), views.landmarks
        across = (marks[:, 1] - marks[:, 0]) / (TEMPLATE[1, 0] - TEMPLATE[0, 0])
        down = (marks[:, 3:] - marks[:, :2]).mean(1) / (TEMPLATE[3, 1] - TEMPLATE[0, 1])
        axes = np.stack([across, down], 1)  # a template pixel, in the crop

        # Each face gets its own way of making an action, or the network learns the warp.
        ways = rng.standard_normal((count, len(_PULLS) // 2, 7)).repeat(2, 1)
        offsets = 0.5 * ways[..., :2] * np.c_[_SIDES, np.ones(len(_SIDES))]
        centres = self._anchors @ views.meshes[..., :2] + offsets @ axes
        spreads = _PULLS[:, 2:4] * np.exp(0.2 * ways[..., 2:4])
        spreads *= np.linalg.norm(axes, axis=2)[:, None]
        effects = _PULLS[:, 4:] * (1 + 0.35 * ways[..., 4:]) * strengths[:, _ACTION_OF, None]
        effects *= rng.normal(1, 0.15, (count, len(_PULLS), 1))
        effects[..., 0] *= _SIDES
        effects[..., :2] = effects[..., :2] @ axes
        effects[..., 2] *= rng.uniform(0, 1.5, (count, 1))

        centre, spread, effect = (torch.from_numpy(x).float() for x in (centres, spreads, effects))
        wide, high = bumps(PIXELS, centre, spread).unbind(2)
        field = torch.einsum("nkyc,nkx->ncyx", high[..., None] * effect[:, :, None], wide)
        views.crops = to_bytes(displaced(views.crops, -field[:, :2]) * (1 - field[:, 2]))
        points = 2 * torch.from_numpy(views.meshes[:, None, :, :2])
        moved = functional.grid_sample(field[:, :2], points, "bilinear", "border", False)
        views.meshes[..., :2] += moved[:, :, 0].mT.numpy()


def _shares(pose: Pose, clearness: float) -> np.ndarray:
    """A faint pose on a resting face is partly neutral."""
    if pose.label is None:
        return np.full(len(LABELS), np.nan)
    if not pose.eyes_from == pose.mouth_from == "neutral":
        clearness = max(clearness, 0.8)
    shares = np.full(len(LABELS), (1 - SURE_SHARE) / len(LABELS))
    shares[LABELS.index(pose.label)] += SURE_SHARE * clearness
    shares[NEUTRAL] += SURE_SHARE * (1 - clearness)
    return shares
