"""Turn the int8 network's logits into honest probabilities, on FER+'s validation faces."""

from typing import Any

import numpy as np
import torch

import fercore
from training.data import LABELS, load_ferplus

# Added to the whole face's calibrated logits. FER+ has few faces of anger, disgust and fear, and a
# network that follows its prior misses them on people who pose them. See docs/training.md.
PRIOR_CORRECTION = np.array([0, 0, 0, 0.2, 0.5, 2.2, 0.7, 0])


def calibrated(tensors: dict[str, Any]) -> dict[str, Any]:
    """Add a sharpness and offsets for the eyes, the mouth and the whole face."""
    faces = load_ferplus("PublicTest")
    plain = _with_calibration(tensors, np.ones(3), np.zeros((3, len(LABELS))))
    analyzer = fercore.Analyzer(fercore.Model(fercore.pack_model(plain)))
    logits = np.log(analyzer.classify_regions(faces.crops)[0] + 1e-30)
    sharpness, offsets = zip(*(_fit(logits[:, i], faces.labels) for i in range(3)), strict=True)
    offsets[2][:] += PRIOR_CORRECTION
    return _with_calibration(tensors, np.array(sharpness), np.array(offsets))


def _with_calibration(
    tensors: dict[str, Any], sharpness: np.ndarray, offsets: np.ndarray
) -> dict[str, Any]:
    return tensors | {"calibration.sharpness": sharpness, "calibration.offsets": offsets}


def _fit(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The sharpness and offsets under which the labels are most likely."""
    values = torch.tensor([1.0] + [0.0] * len(LABELS), requires_grad=True)
    optimiser = torch.optim.LBFGS([values], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        adjusted = values[0] * torch.from_numpy(logits) + values[1:]
        misfit = torch.nn.functional.cross_entropy(adjusted, torch.from_numpy(labels))
        misfit.backward()
        return misfit

    optimiser.step(loss)
    return values[0].item(), values[1:].detach().numpy().astype(float)
