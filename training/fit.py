"""The training loop: orthogonalised momentum, a weight average and resumable checkpoints."""

import argparse
import copy
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch

from training.network import ConvStack

CHECKPOINT_EVERY = 500
Loss = Callable[[ConvStack, np.random.Generator], torch.Tensor]


class OrthogonalMomentum(torch.optim.Optimizer):
    """Muon (Jordan et al. 2024) in float32, with each layer held at a fixed norm.

    torch.optim.Muon works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, weights: list[torch.Tensor], lr: float) -> None:
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.mul_(0.9).add_(weight.grad)
                direction = weight.grad.add(velocity, alpha=0.9).reshape(len(weight), -1)
                weight.mul_(len(weight) ** 0.5 / weight.norm())
                weight.sub_(_orthogonalise(direction).view(weight.shape), alpha=group["lr"])


def _orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, -4.775 * gram + 2.0315 * gram @ gram, matrix, beta=3.4445)
    return matrix


def recipe_arguments(description: str | None, **steps: int) -> argparse.Namespace:
    """Parse a recipe's command line, and set up the libraries as it asks."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="folder for checkpoints")
    parser.add_argument("--output", type=Path, default=Path("cpp/models"), help="folder for models")
    parser.add_argument("--threads", type=int, default=1)
    for name, default in steps.items():
        parser.add_argument("--" + name.replace("_", "-"), type=int, default=default)
    arguments = parser.parse_args()
    arguments.runs.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    cv2.setNumThreads(1)
    return arguments


def fit(
    network: ConvStack,
    batch_loss: Loss,
    steps: int,
    checkpoint: Path,
    report: Callable[[ConvStack], str] = lambda network: "",
) -> ConvStack:
    """Train until `steps`, resuming from `checkpoint`, and return the averaged network."""
    average = copy.deepcopy(network)
    filters = list(network.convs.parameters())
    others = [*network.norms.parameters(), *network.head.parameters()]
    optimisers = [OrthogonalMomentum(filters, 0), torch.optim.AdamW(others, weight_decay=0.03)]
    parts: list[torch.nn.Module | torch.optim.Optimizer] = [network, average, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    losses, started = [], time.monotonic()
    for step in range(done + 1, steps + 1):
        rate = min(step / 100, 1.01 - step / steps)
        for optimiser, peak in zip(optimisers, (0.008, 0.002), strict=True):
            optimiser.param_groups[0]["lr"] = peak * rate
            optimiser.zero_grad()
        loss = batch_loss(network.train(), np.random.default_rng(step))
        loss.backward()
        for optimiser in optimisers:
            optimiser.step()
        _update_average(average, network, max(0.004, 8 / (step + 8)))
        losses.append(loss.item())
        if step % CHECKPOINT_EVERY == 0 or step == steps:
            torch.save((step, [part.state_dict() for part in parts]), f"{checkpoint}.part")
            Path(f"{checkpoint}.part").replace(checkpoint)
            progress = f"{checkpoint.stem} {step}/{steps} {time.monotonic() - started:.0f} s"
            print(progress, f"loss {np.mean(losses):.4f}", report(average), flush=True)
            losses = []
    return average.eval()


@torch.no_grad()
def _update_average(average: ConvStack, network: ConvStack, weight: float) -> None:
    for mean, value in zip(
        average.state_dict().values(), network.state_dict().values(), strict=True
    ):
        if mean.is_floating_point():
            mean.lerp_(value, weight)
