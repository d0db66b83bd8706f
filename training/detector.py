"""Train, quantise and export the face detector: `python -m training.detector`."""

from functools import partial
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

# Logits, chosen on one half of the validation photos and on the sample photos.
PROPOSAL_THRESHOLD, FIRM_THRESHOLD = -3.3, -1.0
FACE_THRESHOLD, JOINT_THRESHOLD = 1.0, 6.0
MINING_THRESHOLD = -3.0


def model_file(
    proposer_tensors: dict[str, Any], second: ConvStack, windows: np.ndarray, threshold: float
) -> bytes:
    return fercore.pack_model(
        {
            "kind": "detector",
            "proposer.first_cell": float(proposer.FIRST_CELL),
            "proposer.unit_size": float(proposer.UNIT_SIZE),
            "proposer.smallest_size": float(proposer.SMALLEST_SIZE),
            "proposer.threshold": threshold,
            "proposer.firm_threshold": FIRM_THRESHOLD,
            "refiner.side": refiner.SIDE,
            "refiner.margin": refiner.MARGIN,
            "refiner.face_size": float(refiner.FACE_SIZE),
            "refiner.unit": float(refiner.UNIT),
            "refiner.threshold": FACE_THRESHOLD,
            "refiner.joint_threshold": JOINT_THRESHOLD,
            **proposer_tensors,
            **quantise(second, windows, "refiner")[0],
        }
    )


def main() -> tuple[ConvStack, ConvStack]:
    arguments = recipe_arguments(__doc__, proposer_steps=13000, refiner_steps=24000)
    runs, most, rng = arguments.runs, arguments.most, np.random.default_rng(0)
    photos, batches = Photos(load_scenes("train", most), runs, most), 2 if most else 20

    first, loss = proposer.network(), partial(proposer.loss, photos)
    first = fit(first, optimisers_for(first), loss, arguments.proposer_steps, runs / "proposer.pt")
    second = refiner.network()  # this also reseeds PyTorch, whether or not that run was resumed
    scanned = np.concatenate([proposer.batch(photos, 56, rng)[0] for _ in range(batches)])
    tensors = quantise(first, scanned, "proposer")[0]

    # The core mines the proposer's mistakes; its file needs a refiner, though that has no part.
    anything = scanned[:64, : refiner.SIDE, : refiner.SIDE].copy()
    miner = fercore.Detector(model_file(tensors, second, anything, MINING_THRESHOLD))
    samples = refiner.RefinerSamples(photos, refiner.mistakes_of(photos, miner))
    steps, checkpoint = arguments.refiner_steps, runs / "refiner.pt"
    second = fit(
        second, optimisers_for(second), samples.loss, steps, checkpoint, memories=[samples]
    )
    refined = np.concatenate([samples.batch(rng)[0] for _ in range(batches)])
    file = model_file(tensors, second, refined, PROPOSAL_THRESHOLD)
    (arguments.output / "detector.fer").write_bytes(file)
    return first, second


if __name__ == "__main__":
    main()
