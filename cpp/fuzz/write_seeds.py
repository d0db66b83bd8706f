"""Write a tiny model of every kind to a folder, for the fuzzer to start from."""

import sys
from pathlib import Path

import numpy as np

import fercore

rng = np.random.default_rng(0)


def network(prefix, outputs, *layers):
    tensors, inputs = {f"{prefix}.layers": len(layers)}, 1
    for index, (kernel, stride, padding) in enumerate(layers):
        channels = outputs if index == len(layers) - 1 else 16
        fields = {
            "weights": rng.integers(-9, 10, (channels, kernel, kernel, inputs), np.int8),
            "bias": rng.integers(0, 500, channels),
            "scale": np.full(channels, 0.002 if index else 0.03),
            "stride": stride,
            "padding": padding,
        }
        tensors |= {f"{prefix}.{index}.{name}": value for name, value in fields.items()}
        inputs = channels
    return tensors


def by_user(count, **settings):
    return {
        **FACE,
        "kind": "user",
        "covers": (1, 0),
        "crop.side": 128,
        **{f"features.{name}": value for name, value in settings.items()},
        **{f"scaling.{name}": np.ones(count) for name in ("fill", "mean", "scale")},
        **{"mlp.activation": "tanh", "mlp.loss": "log_loss", "mlp.layers": 2},
        **{"mlp.0.weights": rng.normal(size=(count, 3)), "mlp.0.bias": np.zeros(3)},
        **{"mlp.1.weights": rng.normal(size=(3, 2)), "mlp.1.bias": np.zeros(2)},
    }


FACE = {"labels": "a\nb", "crop.landmarks": [0.3, 0.4, 0.7, 0.4, 0.5, 0.6, 0.35, 0.75, 0.65, 0.75]}
EXPRESSION = {
    **FACE,
    "kind": "network",
    "crop.side": 8,
    **network("network", 4, (4, 4, 1), (2, 1, 0)),
    "calibration.sharpness": np.ones(3),
    "calibration.offsets": np.zeros(6),
    "embedding.scale": np.ones(64),
}
HEADS = {
    **{"expression": (2, "softmax"), "faint": (2, "linear"), "covered": (2, "logistic")},
    **dict.fromkeys(("presence", "geometry", "quality"), (1, "logistic")),
    **{"pose": (3, "linear"), "landmarks": (10, "linear"), "mesh": (1, "linear")},
    **{"blendshapes": (1, "logistic"), "action_units": (2, "logistic"), "likeness": (2, "unit")},
}
WHOLE_FACE = {
    **EXPRESSION,
    **network("network", sum(size for size, _ in HEADS.values()), (4, 4, 1), (2, 1, 0), (1, 1, 0)),
    "heads": "\n".join(f"{name} {size} {kind}" for name, (size, kind) in HEADS.items()),
    **{"heads.blendshapes.names": "jawOpen", "heads.action_units.names": "AU01\nAU12"},
    **{"heads.action_units.regions": (0, 1), "crop.margin": 1, "embedding.layer": 0},
    **{f"{name}.least": 0.01 for name in ("presence", "quality", "likeness")},
    **{
        "opinions.zooms": (0.9, 1.1, 1),
        "opinions.leads": (9.0, 9, 9),
        "opinions.readers": (0, 1, 2),
    },
    **{"opinions.sharpness": np.ones(2), "opinions.offsets": np.zeros(4)},
    **network("eyes", 2, (4, 4, 1), (1, 1, 0)),
    **network("whole", 2, (4, 4, 1), (1, 1, 0)),
    **network("mouth", 2, (4, 4, 1), (1, 1, 0)),
    **{"mesh.mean": np.zeros((478, 3)), "mesh.scale": [0.01]},
    "mesh.basis": rng.integers(-127, 128, (1, 478, 3), np.int8),
}
BASELINE = {
    **{"kind": "baseline", "model": 0, "faces": 1, "log_scores": (-1.0, -0.5)},
    **{"action_units": np.zeros(0), "neutral": 0, "happiness": 1, "negative": (-1, -1, 0, -1)},
}
DETECTOR = {
    **{
        k: v
        for k, v in fercore.unpack_model(fercore.builtin_detector_file()).items()
        if k.count(".") < 2
    },
    **network("proposer", 5, (4, 4, 1), (3, 2, 1)),
    **network("refiner", 15, (4, 4, 0), (3, 3, 0), (2, 1, 0)),
    **{"refiner.side": 24, "refiner.margin": 6, "refiner.threshold": -9.0},
    **network("screener", 15, (4, 4, 0), (3, 3, 0), (2, 1, 0)),
    **{"screener.side": 24, "screener.margin": 6, "screener.threshold": -9.0},
}
SEEDS = [
    EXPRESSION,
    WHOLE_FACE,
    DETECTOR,
    BASELINE,
    by_user(2, method="units", **{f"model.{name}": v for name, v in WHOLE_FACE.items()}),
    by_user(64, method="embedding", **{f"model.{name}": v for name, v in EXPRESSION.items()}),
    by_user(12, method="merged", part="merged", lighting="otsu", level=9, width=4, height=3),
    by_user(12, method="merged", part="eyes", lighting="adaptive", level=9, width=3, height=4),
    by_user(18, method="rsb", grid=(2, 2), pairs="all", standardise=1, channels=3, margin=0.1),
    by_user(
        14,
        method="polynomials",
        output="coefficients",
        segmentation="paper",
        fit_by="newton",
        step=2,
    ),
]

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(SEEDS):
    file = fercore.pack_model(seed)
    {"detector": fercore.Detector, "baseline": fercore.Baseline}.get(seed["kind"], fercore.Model)(
        file
    )
    (folder / f"{number}.fer").write_bytes(file)
