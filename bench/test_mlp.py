"""A 1200-64-6 perceptron against scikit-learn, ONNX Runtime and, if it is installed, PyTorch."""

import os
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

import fercore
import ferpy
from bench.conftest import record

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
EPOCHS = 5


def fit_torch(X, y):
    import torch

    network = torch.nn.Sequential(
        torch.nn.Linear(1200, 64), torch.nn.ReLU(), torch.nn.Linear(64, 6)
    )
    optimiser, X, y = (
        torch.optim.Adam(network.parameters(), fused=True),
        torch.from_numpy(X),
        torch.from_numpy(y),
    )
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(X)).split(64):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(X[batch]), y[batch]).backward()
            optimiser.step()


def test_five_adam_epochs(race, request):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 6, 12_000)
    features = (
        rng.standard_normal((12_000, 1200), np.float32)
        + np.float32(0.07) * rng.standard_normal((6, 1200), np.float32)[labels]
    )
    X, y = features[:10_000], labels[:10_000]
    ours, theirs = (
        kind((64,), batch_size=64, max_iter=EPOCHS, random_state=0)
        for kind in (ferpy.MLPClassifier, MLPClassifier)
    )
    peers = [lambda: theirs.fit(X, y)] + [lambda: fit_torch(X, y)] * bool(find_spec("torch"))
    if race(lambda: ours.fit(X, y), peers, 2, rounds=5):
        mine, other = (model.score(features[10_000:], labels[10_000:]) for model in (ours, theirs))
        record(
            "  held-out accuracy",
            f"{mine:.1%} against scikit-learn's {other:.1%}",
            "",
            mine > other - 0.02,
        )


def onnx_session(weights, biases):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnx
    import onnxruntime

    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> mlp (float[1, 1200] x) => (float[1, 6] p)'
        "{ a = Gemm(x, w0, b0) h = Relu(a) o = Gemm(h, w1, b1) p = Softmax(o) }"
    )
    model.graph.initializer.extend(
        map(onnx.numpy_helper.from_array, weights + biases, ("w0", "w1", "b0", "b1"))
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def test_one_prediction(race):
    mlp, row = (
        fercore.Mlp.random([1200, 64, 6]),
        np.random.default_rng(0).random((1, 1200), np.float32),
    )
    session = onnx_session(*mlp.layers())
    np.testing.assert_allclose(mlp.predict(row), session.run(None, {"x": row})[0], atol=1e-5)
    race(lambda: mlp.predict(row), lambda: session.run(None, {"x": row}), 2)
