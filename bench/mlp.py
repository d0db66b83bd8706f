"""A 1200-64-6 perceptron against scikit-learn, ONNX Runtime and, if it is installed, PyTorch."""

import os
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import fercore
import ferpy
from bench.timing import Effort, Table, Work, clock, duration, race, seconds_of, times

INPUTS, HIDDEN, LABELS = 1200, 64, 6
EPOCHS, BATCH, TARGET = 5, 64, 2

Samples = tuple[np.ndarray, np.ndarray]

warnings.filterwarnings("ignore", category=ConvergenceWarning)


def samples(count: int) -> tuple[Samples, Samples]:
    """To train on, and a fifth as many to test on."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, LABELS, count + count // 5)
    centres = np.float32(0.07) * rng.standard_normal((LABELS, INPUTS), np.float32)
    X = rng.standard_normal((len(y), INPUTS), np.float32) + centres[y]
    return (X[:count], y[:count]), (X[count:], y[count:])


def classifier(kind: type) -> Any:
    return kind((HIDDEN,), batch_size=BATCH, max_iter=EPOCHS, random_state=0)


def fit_torch(X: np.ndarray, y: np.ndarray) -> None:
    import torch

    layers = torch.nn.Linear(INPUTS, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, LABELS)
    network = torch.nn.Sequential(*layers)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    features, labels = torch.from_numpy(X), torch.from_numpy(y)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(X)).split(BATCH):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(features[batch]), labels[batch]).backward()
            optimiser.step()


def onnx_session(weights: list[np.ndarray], biases: list[np.ndarray]) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnx
    import onnxruntime

    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> '
        f"mlp (float[1, {INPUTS}] x) => (float[1, {LABELS}] p)"
        "{ a = Gemm(x, w0, b0) h = Relu(a) o = Gemm(h, w1, b1) p = Softmax(o) }"
    )
    model.graph.initializer.extend(
        map(onnx.numpy_helper.from_array, weights + biases, ("w0", "w1", "b0", "b1"), strict=True)
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def our_work(effort: Effort) -> Iterator[tuple[str, Work]]:
    (X, y), _ = samples(effort.mlp_samples)
    mlp = fercore.Mlp.random([INPUTS, HIDDEN, LABELS])
    yield "Training a perceptron", lambda: classifier(ferpy.MLPClassifier).fit(X, y)
    yield "One prediction", lambda: mlp.predict(X[:1])


def row(name: str, ours: float, theirs: float, peer: str) -> list[str]:
    ratio = times(theirs / ours, TARGET)
    return [name, duration(ours), f"{duration(theirs)} ({peer})", ratio, f"{TARGET}×"]


def tables(effort: Effort) -> Iterator[Table]:
    train, test = samples(effort.mlp_samples)
    ours, theirs = classifier(ferpy.MLPClassifier), classifier(MLPClassifier)
    fits = {"ferpy": ours.fit, "scikit-learn": theirs.fit}
    if find_spec("torch"):
        fits["PyTorch"] = fit_torch
    clocks = [lambda fit=fit: seconds_of(lambda: fit(*train)) / EPOCHS for fit in fits.values()]
    epochs = dict(zip(fits, race(clocks, effort.rounds), strict=True))
    our_epoch, fastest = epochs.pop("ferpy"), min(epochs, key=epochs.__getitem__)
    accuracies = f"{ours.score(*test):.1%}", f"{theirs.score(*test):.1%} (scikit-learn)"

    mlp, one = fercore.Mlp.random([INPUTS, HIDDEN, LABELS]), train[0][:1]
    session = onnx_session(*mlp.layers())
    predictions = lambda: mlp.predict(one), lambda: session.run(None, {"x": one})[0]
    np.testing.assert_allclose(*(predict() for predict in predictions), atol=1e-5)
    seconds = race([clock(predict, effort) for predict in predictions], effort.rounds)

    name = f"An Adam epoch of {effort.mlp_samples:,} samples, batch {BATCH}"
    rows = [
        row(name, our_epoch, epochs[fastest], fastest),
        [f"Held-out accuracy after {EPOCHS}", *accuracies, "", ""],
        row("One prediction, through `fercore`", *seconds, "ONNX Runtime"),
    ]
    header = [
        f"A {INPUTS}-{HIDDEN}-{LABELS} perceptron",
        "ferpy",
        "Fastest peer",
        "Times as fast",
        "Target",
    ]
    yield Table("mlp", header, rows)
