"""Train, quantise and export the expression networks: `python -m training.expression`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import fercore
from training.calibrate import calibrated
from training.data import CROP_SIDE, LABELS, FerPlus, load_ferplus, load_scenes
from training.faces import FOUND_TEMPLATE, Faces, unlabelled_crops
from training.fit import fit, recipe_arguments
from training.measure import classification
from training.network import Conv, ConvStack, standardise
from training.quantise import quantise
from training.samples import HALF, EyeSamples, FaceSamples

LAYERS = [Conv(32, 4, 2), Conv(64, stride=2), Conv(64), Conv(64)]
LAYERS += [Conv(128, stride=2), Conv(128), Conv(128), Conv(128, stride=2)]
BALANCE = 0.4  # rare expressions are drawn more often; the calibration settles the final prior
UNLABELLED_WEIGHT = 0.5


def expression_network() -> ConvStack:
    """Outputs a logit per label, then logits for "the eyes are hidden" and "the mouth is"."""
    return ConvStack(LAYERS, Conv(len(LABELS) + 2, padding=0), dropout=0.2)


def eyes_network() -> ConvStack:
    """Outputs a logit per label for each side of an upper half; they are to be averaged."""
    return ConvStack(LAYERS, Conv(len(LABELS), 2, padding=0), dropout=0.25)


def _weights(shares: np.ndarray, labelled: FerPlus) -> np.ndarray:
    return np.asarray(shares @ labelled.shares.mean(0) ** -BALANCE)


def with_unlabelled(labelled: FerPlus, crops: np.ndarray, teacher: ConvStack) -> Faces:
    """Adds the uncovered `crops`, as `teacher` labels them and their mirror images."""
    levels = np.array([standardise(crop) for crop in crops])
    outputs = (teacher.predict(levels) + teacher.predict(levels[..., ::-1].copy()))[..., 0, 0] / 2
    bare = (outputs[:, len(LABELS) :] < 0).all(1)
    shares = np.r_[labelled.shares, torch.tensor(outputs[bare, : len(LABELS)]).softmax(1).numpy()]
    weights = _weights(shares, labelled)
    weights[len(labelled.crops) :] *= UNLABELLED_WEIGHT
    return Faces(np.r_[labelled.crops, crops[bare]], shares, weights)


def _validator(rows: int) -> Callable[[ConvStack], str]:
    faces = load_ferplus("PublicTest")
    levels = np.array([standardise(crop[:rows]) for crop in faces.crops])

    def report(network: ConvStack) -> str:
        logits = torch.tensor(network.predict(levels)[:, : len(LABELS)].mean((2, 3)))
        figures = classification(logits.softmax(1).numpy(), faces.labels)
        return "validation accuracy {accuracy:.4f} mean recall {mean_recall:.4f}".format(**figures)

    return report


def _quantised(network: ConvStack, samples: EyeSamples, name: str) -> dict[str, Any]:
    return quantise(network, samples.batch(np.random.default_rng(0), 2000)[0], name)


def model_file(network: ConvStack, eyes: ConvStack, samples: FaceSamples) -> bytes:
    tensors = _quantised(network, samples, "network")
    tensors |= _quantised(eyes, EyeSamples(samples.faces), "eyes")
    del tensors["eyes.unit"]
    unit = tensors.pop("network.unit")
    tensors |= {
        "kind": "network",
        "labels": "\n".join(LABELS),
        "crop.side": CROP_SIDE,
        "crop.landmarks": FOUND_TEMPLATE / CROP_SIDE,
        "embedding.scale": np.tile(unit, network.layers[-1].kernel ** 2),
    }
    return fercore.pack_model(calibrated(tensors))


def main() -> None:
    arguments = recipe_arguments(__doc__, teacher_steps=10000, steps=60000, eyes_steps=9000)
    labelled, scenes = load_ferplus("Training", majority_only=False), load_scenes("train")
    runs, report = arguments.runs, _validator(CROP_SIDE)

    faces = Faces(labelled.crops, labelled.shares, _weights(labelled.shares, labelled))
    loss = FaceSamples(faces, scenes).loss
    network = fit(expression_network(), loss, arguments.teacher_steps, runs / "teacher.pt", report)
    faces = with_unlabelled(labelled, unlabelled_crops(scenes), network)

    eyes, loss = eyes_network(), EyeSamples(faces).loss
    eyes.convs.load_state_dict(network.convs.state_dict())
    eyes.norms.load_state_dict(network.norms.state_dict())
    eyes = fit(eyes, loss, arguments.eyes_steps, runs / "eyes.pt", _validator(HALF))

    samples = FaceSamples(faces, scenes)
    network = fit(network, samples.loss, arguments.steps, runs / "expression.pt", report)
    (arguments.output / "expression.fer").write_bytes(model_file(network, eyes, samples))


if __name__ == "__main__":
    main()
