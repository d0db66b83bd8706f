"""Train, quantise and export the face network: `python -m training.expression`."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import fercore
from training import lessons, teacher
from training.backgrounds import Backgrounds
from training.calibrate import calibrate
from training.data import LABELS, load_ferplus, load_scenes
from training.experts import ROWS, ExpertSamples, expert_network, region_levels
from training.export import network_tensors
from training.faces import Faces
from training.fit import fit, recipe_arguments
from training.hands import Hands
from training.heads import Heads
from training.losses import FaceLoss
from training.mesh import MeshBasis
from training.network import Conv, ConvStack
from training.optimisers import optimisers_for
from training.quantise import quantise
from training.samples import FaceSamples
from training.views import SIDE, WHOLE_CROP, random_windows, views_of

# The sides are 60, 29, 15, 8, 4 and 1: each layer's windows lie symmetrically.
LAYERS = [Conv(32, 4, 2, 0), Conv(64, stride=2), Conv(64), Conv(128, stride=2), Conv(128)]
LAYERS += [Conv(128), Conv(96, 4, 2), Conv(384, 4, 1, 0)]


def face_network(heads: Heads) -> ConvStack:
    mirror = heads.mirror()
    return ConvStack(LAYERS, Conv(len(mirror.signs), 1, 1, 0), mirror=mirror)


def mesh_basis(faces: Faces) -> MeshBasis:
    rng = np.random.default_rng(0)
    rows = rng.choice(np.flatnonzero(faces.meshed), 8000)
    return MeshBasis(views_of(faces, rows, random_windows(faces, rows, rng)).meshes)


def _validation(most: int | None, region: str = "whole") -> tuple[np.ndarray, np.ndarray]:
    """Input levels from FER+'s validation crops, and their labels."""
    faces = load_ferplus("PublicTest")
    crops = faces.crops[:most]
    crops = fercore.crop_windows(crops, np.tile(WHOLE_CROP, (len(crops), 1, 1)), SIDE)
    return region_levels(crops, region), faces.labels[:most]


def _logits(network: ConvStack, levels: np.ndarray) -> np.ndarray:
    return np.asarray(network.predict(levels)[:, : len(LABELS)].mean((2, 3)))


def _accuracy(levels: np.ndarray, labels: np.ndarray, network: ConvStack) -> str:
    return f"validation accuracy {np.mean(_logits(network, levels).argmax(1) == labels):.4f}"


def learn_faces(
    start: ConvStack,
    samples: FaceSamples,
    basis: MeshBasis,
    steps: int,
    checkpoint: Path,
    most: int | None,
) -> ConvStack:
    judge = FaceLoss(Heads(basis), basis, samples.faces.voted, samples.lesson)

    def loss(network: ConvStack, rng: np.random.Generator) -> torch.Tensor:
        batch = samples.batch(rng)
        return judge(network(torch.from_numpy(batch.levels)), batch)

    report = partial(_accuracy, *_validation(most))
    optimisers = optimisers_for(start, samples.lesson.rate)
    return fit(start, optimisers, loss, steps, checkpoint, report, share=samples.lesson.share)


def learn_expert(
    start: ConvStack, faces: Faces, region: str, steps: int, runs: Path, most: int | None
) -> ConvStack:
    network, report = expert_network(start), partial(_accuracy, *_validation(most, region))
    loss, checkpoint = ExpertSamples(faces, region).loss, runs / f"{region}.pt"
    return fit(network, optimisers_for(network, 0.006), loss, steps, checkpoint, report)


def _calibration(
    network: ConvStack, experts: dict[str, ConvStack], most: int | None
) -> dict[str, np.ndarray]:
    levels, labels = _validation(most)
    eyes, mouth, whole = (_logits(experts[name], _validation(most, name)[0]) for name in ROWS)
    readers = {
        "calibration": (eyes, mouth, _logits(network, levels)),
        "opinions": (whole, eyes + mouth),
    }
    tensors: dict[str, np.ndarray] = {}
    for name, logits in readers.items():
        sharpness, offsets = zip(*(calibrate(each, labels) for each in logits), strict=True)
        tensors |= {f"{name}.sharpness": np.array(sharpness), f"{name}.offsets": np.array(offsets)}
    return tensors


def model_file(
    network: ConvStack,
    experts: dict[str, ConvStack],
    samples: FaceSamples,
    basis: MeshBasis,
    most: int | None,
) -> bytes:
    tensors: dict[str, Any] = {"kind": "network", **_calibration(network, experts, most)}
    rng, batches = np.random.default_rng(0), 2 if most else 20
    levels = np.concatenate([samples.batch(rng).levels for _ in range(batches)])
    tensors |= network_tensors(network, levels, basis, float(tensors["calibration.sharpness"][-1]))
    for region, expert in experts.items():
        views = ExpertSamples(samples.faces, region)
        levels = np.concatenate([views.batch(rng)[0] for _ in range(batches // 2)])
        tensors |= quantise(expert, levels, region)[0] | {f"{region}.symmetric": 1}
    return fercore.pack_model(tensors)


def main() -> ConvStack:
    steps = {"first_steps": 20000, "second_steps": 25000, "third_steps": 12000}
    arguments = recipe_arguments(__doc__, teacher_steps=teacher.STEPS, expert_steps=10000, **steps)
    runs, most = arguments.runs, arguments.most
    scenes = load_scenes("train", most)
    faces = Faces(scenes, runs, most, arguments.teacher_steps)
    backgrounds, hands = Backgrounds(scenes, runs, most), Hands(most)
    basis, samples_for = mesh_basis(faces), partial(FaceSamples, faces, backgrounds, hands)

    def learn(start: ConvStack, name: str, lesson: lessons.Lesson) -> ConvStack:
        count = vars(arguments)[f"{name}_steps"]
        return learn_faces(start, samples_for(lesson), basis, count, runs / f"{name}.pt", most)

    network = learn(face_network(Heads(basis)), "first", lessons.FIRST)
    count = arguments.expert_steps
    experts = {name: learn_expert(network, faces, name, count, runs, most) for name in ROWS}
    faces.heed_smiles()
    network = learn(learn(network, "second", lessons.SECOND), "third", lessons.THIRD)
    file = model_file(network, experts, samples_for(lessons.THIRD), basis, most)
    (arguments.output / "expression.fer").write_bytes(file)
    return network


if __name__ == "__main__":
    main()
