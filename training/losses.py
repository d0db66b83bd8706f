"""How the face network's answers to a batch are judged."""

import numpy as np
import torch
from torch.nn import functional

from training.heads import DEGREES_PER_OUTPUT, Heads
from training.lessons import Lesson
from training.mesh import MeshBasis, point_weights
from training.samples import MASKED, Batch

TAUGHT_WEIGHT = 0.7  # of the teacher's labels, beside people's votes
SURELY_MASKED = 3  # of a batch's faces from the mask photos: those that look most so
LIKENESS_SHARPNESS = 12


def _tensor(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(values).float()


def _known_mean(misses: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return (misses * (weights * ~targets.isnan())).mean()


def _binary(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    misses = functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), reduction="none"
    )
    return misses * ~targets.isnan()


def _strengths(logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Also compared as logits, since much of a faint signal lies between 0 and 0.02."""
    wanted = targets.nan_to_num().clamp(0.002, 0.98).logit()
    misses = 0.25 * functional.smooth_l1_loss(logits, wanted, reduction="none", beta=0.5)
    return _known_mean(misses + _binary(logits, targets), targets, weights[:, None])


def _disagreement(logits: torch.Tensor) -> torch.Tensor:
    """Between the two views of each face that is seen twice."""
    first, second = logits.log_softmax(1).chunk(2)
    return ((first.exp() - second.exp()) * (first - second)).sum(1) / 2


def _covering(logits: torch.Tensor, covered: torch.Tensor, forgiven: int) -> torch.Tensor:
    misses = _binary(logits, covered)
    loss = misses[covered.sum(1) == 0].flatten().sort().values[:-forgiven].sum()
    loss += 2 * misses[covered.nansum(1) > 0].sum()
    masked = logits[-MASKED:, 1].topk(SURELY_MASKED).values
    return (loss + 1.5 * functional.softplus(-masked).sum()) / len(logits)


def _likeness(vectors: torch.Tensor, faces: torch.Tensor) -> torch.Tensor:
    vectors, itself = functional.normalize(vectors), torch.eye(len(faces), dtype=torch.bool)
    picks = (LIKENESS_SHARPNESS * vectors @ vectors.T).masked_fill(itself, -99).log_softmax(1)
    return -picks[(faces[:, None] == faces) & ~itself].mean()


class FaceLoss:
    def __init__(self, heads: Heads, basis: MeshBasis, voted: np.ndarray, lesson: Lesson) -> None:
        self._heads, self._voted, self._lesson = heads, voted, lesson
        self._mean, self._shapes = _tensor(basis.mean), _tensor(basis.shapes).flatten(1)
        self._point_weights = _tensor(point_weights())

    def __call__(self, outputs: torch.Tensor, batch: Batch) -> torch.Tensor:
        return torch.stack([*self.parts(outputs.flatten(1).cpu(), batch).values()]).sum()

    def parts(self, outputs: torch.Tensor, batch: Batch) -> dict[str, torch.Tensor]:
        views, count = batch.views, len(batch.views.faces)
        lesson, twice = self._lesson, slice(2 * self._lesson.seen_twice)
        said, everywhere = self._heads.split(outputs[:count]), self._heads.split(outputs)
        whole = _tensor(~batch.blanked)
        bare = whole * _tensor(batch.covered.sum(1) == 0)
        unless_blank = torch.where(whole > 0, 1, torch.nan)
        voted = self._voted[views.faces]
        trust = _tensor(np.where(voted, 1, TAUGHT_WEIGHT))
        trust *= 1 - 0.6 * (whole - bare)  # a covered face is read from its other half
        pairs = (bare * _tensor(~(batch.quality <= 0.3)))[twice].view(2, -1).prod(0)

        parts = {}
        for name, shares, weight in (("expression", views.crowd, 1), ("faint", views.eager, 0.7)):
            wanted = _tensor(shares)
            misses = -wanted.nan_to_num() * said[name].log_softmax(1)
            parts[name] = weight * (misses.sum(1) * trust).mean()
            parts[f"{name} steadiness"] = (
                lesson.steadiness * weight * (_disagreement(said[name][twice]) * pairs).mean()
            )

        is_face = (torch.arange(len(outputs)) < count).float()
        geometry, quality = (_tensor(x) * unless_blank for x in (batch.geometry, batch.quality))
        poses = _tensor(views.poses) / DEGREES_PER_OUTPUT
        turning = functional.smooth_l1_loss(
            said["pose"], poses.nan_to_num(), reduction="none", beta=0.05
        )
        placed = (whole + bare) / 2 * _tensor(np.where(voted, lesson.voted_mesh, 1))
        blendshapes = _tensor(views.blendshapes[:, self._heads.moving])
        return parts | {
            "covered": 0.4
            * _covering(
                said["covered"], _tensor(batch.covered) * unless_blank[:, None], lesson.forgiven
            ),
            "presence": 0.6 * _binary(everywhere["presence"][:, 0], is_face).mean(),
            "geometry": 0.2 * _binary(said["geometry"][:, 0], geometry).mean(),
            "quality": 0.5 * _binary(said["quality"][:, 0], quality).mean(),
            "pose": 0.6 * _known_mean(turning, poses, whole[:, None] * torch.tensor([1, 1, 1.5])),
            "mesh": lesson.mesh * self._placing(said["mesh"], _tensor(views.meshes), placed),
            "blendshapes": 0.8 * _strengths(said["blendshapes"], blendshapes, bare),
            "action_units": 1.2 * _strengths(said["action_units"], _tensor(views.units), bare),
            "likeness": 0.08
            * _likeness(said["likeness"][whole > 0], _tensor(views.faces)[whole > 0]),
        }

    def _placing(
        self, coefficients: torch.Tensor, meshes: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        known = ~meshes[:, 0, 0].isnan()
        errors = (coefficients[known] @ self._shapes).view(-1, *self._mean.shape) + self._mean
        squares = (errors - meshes[known]).square() @ torch.tensor([1, 1, 0.15])
        return (squares + 1e-6).sqrt() @ self._point_weights @ weights[known] / len(meshes)
