"""Turn logits into honest probabilities."""

import numpy as np
import torch


def calibrate(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The sharpness and offsets under which the labels are most likely."""
    values = torch.zeros(1 + logits.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([values], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        adjusted = values[0].exp() * torch.from_numpy(logits) + values[1:]
        misfit = torch.nn.functional.cross_entropy(adjusted, torch.from_numpy(labels))
        misfit += 1e-4 * values.square().sum()  # a label may have no face
        misfit.backward()
        return misfit

    optimiser.step(loss)
    return values[0].exp().item(), values[1:].detach().numpy().astype(float)
