"""Train, quantise and export the face detector: `python -m training.detector`."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial, reduce
from operator import or_
from typing import Any

import numpy as np

import fercore
from training import proposer, refiner
from training.data import load_scenes
from training.fit import fit, recipe_arguments
from training.network import ConvStack
from training.optimisers import optimisers_for
from training.photos import Photos
from training.quantise import quantise
from training.refiner import REFINER, SCREENER, Stage

# Logits, chosen on one half of the validation photos and on the sample photos.
THRESHOLDS = {
    "proposer.threshold": -4.0,
    "proposer.firm_threshold": -1.5,
    "screener.threshold": -4.0,
    "screener.firm_threshold": -0.5,
    "refiner.threshold": 1.0,
    "refiner.joint_threshold": 9.0,
}
MINING_THRESHOLD = -3.0
Tensors = dict[str, Any]


def model_file(*parts: Tensors) -> bytes:
    tensors: Tensors = {"kind": "detector", **THRESHOLDS}
    return fercore.pack_model(reduce(or_, parts, tensors))


def trained_proposer(photos: Photos, arguments: Namespace) -> tuple[ConvStack, Tensors]:
    network, loss = proposer.network(), partial(proposer.loss, photos)
    steps, checkpoint = arguments.proposer_steps, arguments.runs / "proposer.pt"
    network = fit(network, optimisers_for(network, *proposer.RATES), loss, steps, checkpoint)
    levels = _sample_levels(lambda rng: proposer.batch(photos, 56, rng)[0], arguments)
    return network, proposer.GEOMETRY | quantise(network, levels, "proposer")[0]


def mistakes_of(photos: Photos, proposing: Tensors) -> np.ndarray:
    """The core mines them; its file needs a refiner, though that has no part."""
    anything = np.random.default_rng(0).integers(128, size=(64, REFINER.side, REFINER.side))
    idle = REFINER.geometry() | quantise(REFINER.network(), anything, REFINER.name)[0]
    miner = model_file(proposing, idle, {"proposer.threshold": MINING_THRESHOLD})
    return refiner.mistakes_of(photos, fercore.Detector(miner))


def trained_stage(
    stage: Stage, photos: Photos, mistakes: np.ndarray, arguments: Namespace
) -> Tensors:
    network, samples = stage.network(), refiner.RefinerSamples(stage, photos, mistakes)
    steps, checkpoint = vars(arguments)[f"{stage.name}_steps"], arguments.runs / f"{stage.name}.pt"
    optimisers = optimisers_for(network)
    network = fit(network, optimisers, samples.loss, steps, checkpoint, memories=[samples])
    levels = _sample_levels(lambda rng: samples.batch(rng)[0], arguments)
    return stage.geometry() | quantise(network, levels, stage.name)[0]


def _sample_levels(
    batch: Callable[[np.random.Generator], np.ndarray], arguments: Namespace
) -> np.ndarray:
    rng = np.random.default_rng(0)
    return np.concatenate([batch(rng) for _ in range(2 if arguments.most else 20)])


def main() -> ConvStack:
    arguments = recipe_arguments(
        __doc__, proposer_steps=40000, screener_steps=20000, refiner_steps=24000
    )
    photos = Photos(load_scenes("train", arguments.most), arguments.runs, arguments.most)
    network, proposing = trained_proposer(photos, arguments)
    mistakes = mistakes_of(photos, proposing)
    later = (trained_stage(stage, photos, mistakes, arguments) for stage in (SCREENER, REFINER))
    (arguments.output / "detector.fer").write_bytes(model_file(proposing, *later))
    return network


if __name__ == "__main__":
    main()
