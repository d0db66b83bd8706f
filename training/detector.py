"""Train, quantise and export the face detector: `python -m training.detector`."""

from functools import partial

import numpy as np

import fercore
from training import proposer, refiner
from training.data import load_scenes
from training.fit import fit, recipe_arguments
from training.network import ConvStack
from training.quantise import quantise
from training.windows import Windows

# Logits, chosen on the validation photos.
PROPOSAL_THRESHOLD = -1.0
FACE_THRESHOLD = 3.0


def model_file(first: ConvStack, second: ConvStack, samples: refiner.RefinerSamples) -> bytes:
    rng = np.random.default_rng(0)
    scanned = np.array([proposer.sample(samples.windows, 64, rng)[0] for _ in range(1500)])
    refined = np.concatenate([samples.batch(rng)[0] for _ in range(24)])
    tensors = quantise(first, scanned, "proposer") | quantise(second, refined, "refiner")
    del tensors["proposer.unit"], tensors["refiner.unit"]
    return fercore.pack_model(
        {
            "kind": "detector",
            "proposer.first_cell": float(proposer.FIRST_CELL),
            "proposer.unit_size": float(proposer.UNIT_SIZE),
            "proposer.smallest_size": float(proposer.SMALLEST_SIZE),
            "proposer.threshold": PROPOSAL_THRESHOLD,
            "refiner.side": refiner.SIDE,
            "refiner.face_size": float(refiner.FACE_SIZE),
            "refiner.unit": float(refiner.UNIT),
            "refiner.threshold": FACE_THRESHOLD,
            **tensors,
        }
    )


def main() -> None:
    arguments = recipe_arguments(__doc__, proposer_steps=14000, refiner_steps=22000)
    windows, runs = Windows(load_scenes("train")), arguments.runs
    loss = partial(proposer.loss, windows)
    first = fit(proposer.network(), loss, arguments.proposer_steps, runs / "proposer.pt")
    samples = refiner.RefinerSamples(windows, first)
    second = fit(refiner.network(), samples.loss, arguments.refiner_steps, runs / "refiner.pt")
    (arguments.output / "detector.fer").write_bytes(model_file(first, second, samples))


if __name__ == "__main__":
    main()
