"""The training recipes' arithmetic against the core's. Needs PyTorch: the `training` extra."""

import numpy as np
import pytest

import fercore
from training.data import CROP_SIDE, TEMPLATE

torch = pytest.importorskip("torch", reason="needs PyTorch, which only training uses")


def test_a_trained_network_survives_quantisation(tmp_path):
    from training.fit import fit
    from training.network import Conv, ConvStack, standardise
    from training.quantise import quantise

    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 600)
    crops = (
        rng.integers(0, 200, (600, 16, 16)) + np.outer(labels, 3 * np.arange(16))[:, None]
    ).astype(np.uint8)
    levels = np.array([standardise(crop) for crop in crops])

    def loss(network, rng):
        rows = rng.integers(600, size=32)
        logits = network(torch.from_numpy(levels[rows]))[:, :2, 0, 0]
        return torch.nn.functional.cross_entropy(logits, torch.from_numpy(labels[rows]))

    network = fit(
        ConvStack([Conv(16, 4, 2), Conv(32, stride=2)], Conv(4, 4, 1, 0)),
        loss,
        120,
        tmp_path / "run.pt",
    )
    tensors = quantise(network, levels, "network")
    tensors |= {"kind": "network", "crop.landmarks": TEMPLATE / CROP_SIDE}
    tensors |= {"labels": "a\nb", "crop.side": 16, "embedding.scale": np.ones(512)}
    tensors |= {"calibration.sharpness": np.ones(3), "calibration.offsets": np.zeros(6)}
    scores = fercore.Analyzer(fercore.Model(fercore.pack_model(tensors))).classify_regions(crops)[
        0
    ][:, 2]
    expected = torch.from_numpy(network.predict(levels)[:, :2, 0, 0]).softmax(1).numpy()
    assert (expected.argmax(1) == labels).mean() > 0.9
    np.testing.assert_allclose(scores, expected, atol=0.03)
