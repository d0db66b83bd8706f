"""The training loop: a schedule, a weight average, and checkpoints that resume exactly."""

import argparse
import copy
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
import torch

CHECKPOINT_EVERY = 250
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: dict[str, Any], /) -> Any: ...


def has_bfloat16() -> bool:
    """Elsewhere it is emulated, and slower than float32."""
    if DEVICE.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


@contextmanager
def low_precision() -> Iterator[torch.dtype]:
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=has_bfloat16()):
        yield torch.bfloat16 if has_bfloat16() else torch.float32


def recipe_arguments(description: str | None, **numbers: int) -> argparse.Namespace:
    """Parse a recipe's command line, and set up the libraries as it asks."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="folder for checkpoints")
    parser.add_argument("--output", type=Path, default=Path("cpp/models"), help="folder for models")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--most", type=int, help="images to read of each set, for a quick trial")
    for name, default in numbers.items():
        parser.add_argument("--" + name.replace("_", "-"), type=int, default=default)
    arguments = parser.parse_args()
    arguments.runs.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    return arguments


def fit[Network: torch.nn.Module](
    network: Network,
    optimisers: Sequence[torch.optim.Optimizer],
    batch_loss: Callable[[Network, np.random.Generator], torch.Tensor],
    steps: int,
    checkpoint: Path,
    report: Callable[[Network], str] = lambda network: "",
    memories: Sequence[Stateful] = (),
    averaged: bool = True,
    share: float = 1,
) -> Network:
    """Train until `steps`, resuming from `checkpoint`. Each optimiser starts at its peak rate.

    With a `share` under 1 it stops that early, before the rate has fallen far. A step's randomness
    follows from its number alone; `memories` is whatever else sampling keeps.
    """
    result = copy.deepcopy(network) if averaged else network
    peaks = [group["lr"] for each in optimisers for group in each.param_groups]
    parts: list[Stateful] = [network, result, *optimisers, *memories]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint, DEVICE)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    groups = [group for each in optimisers for group in each.param_groups]  # loading replaces them
    losses, started = [], time.monotonic()
    last = round(share * steps)
    for step in range(done + 1, last + 1):
        for group, peak in zip(groups, peaks, strict=True):
            group["lr"] = peak * min(step / 100, 1.01 - step / steps)
        torch.manual_seed(step)
        network.train().zero_grad()
        loss = batch_loss(network, np.random.default_rng(step))
        loss.backward()
        for optimiser in optimisers:
            optimiser.step()
        if averaged:
            _update_average(result, network, max(0.004, 8 / (step + 8)))
        losses.append(loss.item())
        if step % CHECKPOINT_EVERY == 0 or step == last:
            torch.save((step, [part.state_dict() for part in parts]), f"{checkpoint}.part")
            Path(f"{checkpoint}.part").replace(checkpoint)
            progress = f"{checkpoint.stem} {step}/{last} {time.monotonic() - started:.0f} s"
            print(progress, f"loss {np.mean(losses):.4f}", report(result.eval()), flush=True)
            losses = []
    return result.eval()


@torch.no_grad()
def _update_average(average: torch.nn.Module, network: torch.nn.Module, weight: float) -> None:
    pairs = zip(average.state_dict().values(), network.state_dict().values(), strict=True)
    for mean, value in pairs:
        if mean.is_floating_point():
            mean.lerp_(value, weight)
