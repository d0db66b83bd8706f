"""Train, quantise and export the face network: `python -m training.expression`."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

import fercore
from training import teacher
from training.backgrounds import Backgrounds
from training.calibrate import calibrate
from training.data import LABELS, load_ferplus, load_scenes
from training.export import network_tensors
from training.faces import Faces
from training.fit import fit, recipe_arguments
from training.hands import Hands
from training.heads import Heads
from training.losses import FaceLoss
from training.mesh import MeshBasis
from training.network import Conv, ConvStack, Mirror
from training.optimisers import optimisers_for
from training.quantise import quantise
from training.samples import HALF, MARGIN, FaceSamples
from training.views import SIDE, WHOLE_CROP, random_windows, views_of

# The sides are 60, 29, 15, 8, 4 and 1: each layer's windows lie symmetrically.
LAYERS = [Conv(32, 4, 2, 0), Conv(64, stride=2), Conv(64), Conv(128, stride=2), Conv(128)]
LAYERS += [Conv(128), Conv(96, 4, 2), Conv(384, 4, 1, 0)]


def face_network(heads: Heads) -> ConvStack:
    mirror = heads.mirror()
    return ConvStack(LAYERS, Conv(len(mirror.signs), 1, 1, 0), mirror=mirror)


def eyes_network(start: ConvStack) -> ConvStack:
    """Gives a logit per label for each column of an upper half; they are to be averaged."""
    unchanged = Mirror(range(len(LABELS)), [1] * len(LABELS))
    eyes = ConvStack(LAYERS[:-1], Conv(len(LABELS), 2, padding=0), 0.1, unchanged)
    eyes.layers.load_state_dict(start.layers[:-1].state_dict())
    return eyes


def mesh_basis(faces: Faces) -> MeshBasis:
    rng = np.random.default_rng(0)
    rows = rng.choice(np.flatnonzero(faces.meshed), 8000)
    return MeshBasis(views_of(faces, rows, random_windows(faces, rows, rng)).meshes)


def _validation(most: int | None, first_row: int, end_row: int) -> tuple[np.ndarray, np.ndarray]:
    """Input levels from some rows of FER+'s validation crops, and their labels."""
    faces = load_ferplus("PublicTest")
    crops = faces.crops[:most]
    crops = fercore.crop_windows(crops, np.tile(WHOLE_CROP, (len(crops), 1, 1)), SIDE)
    return fercore.standardise(crops, MARGIN, first_row, end_row), faces.labels[:most]


def _logits(network: ConvStack, levels: np.ndarray) -> np.ndarray:
    return np.asarray(network.predict(levels)[:, : len(LABELS)].mean((2, 3)))


def _accuracy(levels: np.ndarray, labels: np.ndarray, network: ConvStack) -> str:
    return f"validation accuracy {np.mean(_logits(network, levels).argmax(1) == labels):.4f}"


def face_samples(runs: Path, most: int | None, teacher_steps: int = teacher.STEPS) -> FaceSamples:
    scenes = load_scenes("train", most)
    return FaceSamples(
        Faces(scenes, runs, most, teacher_steps), Backgrounds(scenes, runs, most), Hands(most)
    )


def model_file(
    network: ConvStack, eyes: ConvStack, samples: FaceSamples, basis: MeshBasis, most: int | None
) -> bytes:
    upper, labels = _validation(most, 0, HALF)
    regions = [(eyes, upper[:, :HALF].copy())]
    regions += [(network, _validation(most, first, SIDE)[0]) for first in (HALF, 0)]
    sharpness, offsets = zip(
        *(calibrate(_logits(*region), labels) for region in regions), strict=True
    )
    rng, batches = np.random.default_rng(0), 2 if most else 20
    levels = np.concatenate([samples.batch(rng).levels for _ in range(batches)])
    halves = np.concatenate([samples.upper_halves(rng)[0] for _ in range(batches // 2)])
    return fercore.pack_model(
        {
            "kind": "network",
            "calibration.sharpness": np.array(sharpness),
            "calibration.offsets": np.array(offsets),
            **network_tensors(network, levels, basis, sharpness[-1]),
            **quantise(eyes, halves, "eyes")[0],
        }
    )


def main() -> ConvStack:
    arguments = recipe_arguments(__doc__, teacher_steps=teacher.STEPS, steps=20000, eyes_steps=6000)
    runs, most = arguments.runs, arguments.most
    samples = face_samples(runs, most, arguments.teacher_steps)
    basis = mesh_basis(samples.faces)
    heads = Heads(basis)
    judge = FaceLoss(heads, basis, samples.faces.voted)

    def loss(network: ConvStack, rng: np.random.Generator) -> torch.Tensor:
        batch = samples.batch(rng)
        return judge(network(torch.from_numpy(batch.levels)), batch)

    def eyes_loss(network: ConvStack, rng: np.random.Generator) -> torch.Tensor:
        levels, shares = map(torch.from_numpy, samples.upper_halves(rng))
        return torch.nn.functional.cross_entropy(network(levels).mean((2, 3)).cpu(), shares)

    network, report = face_network(heads), partial(_accuracy, *_validation(most, 0, SIDE))
    checkpoint = runs / "expression.pt"
    network = fit(network, optimisers_for(network), loss, arguments.steps, checkpoint, report)

    upper, labels = _validation(most, 0, HALF)
    eyes, report = eyes_network(network), partial(_accuracy, upper[:, :HALF].copy(), labels)
    checkpoint, optimisers = runs / "eyes.pt", optimisers_for(eyes, 0.007)
    eyes = fit(eyes, optimisers, eyes_loss, arguments.eyes_steps, checkpoint, report)
    (arguments.output / "expression.fer").write_bytes(
        model_file(network, eyes, samples, basis, most)
    )
    return network


if __name__ == "__main__":
    main()
