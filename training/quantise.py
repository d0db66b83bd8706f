"""From a trained float network to the tensors of the core's int8 engine."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from training.network import (
    ACTIVATION_MAX,
    INPUT_MIDDLE,
    INPUT_SPREAD,
    Conv,
    ConvStack,
    mirrored_filters,
)

CHAIN = 32  # consecutive weights whose products the core adds in two 16-bit sums
CHAIN_LIMIT = 32767 // ACTIVATION_MAX
PAIRED_CHANNELS = 32  # the core halves the work of symmetric layers with multiples of this
MOST_WINDOWS = 40_000


@torch.no_grad()
def quantise(
    network: ConvStack,
    levels: np.ndarray,
    prefix: str,
    head: tuple[torch.Tensor, torch.Tensor] | None = None,
) -> tuple[dict[str, Any], list[np.ndarray]]:
    """Quantise layer by layer on the sample inputs `levels`; each layer sees the errors before it.

    Also gives what one level is worth in each hidden layer's channels. `head` replaces the
    network's own weights and bias.
    """
    tensors: dict[str, Any] = {f"{prefix}.layers": len(network.shapes)}
    units = []
    exact = rounded = torch.from_numpy(levels)[:, None].float()
    unit = torch.ones(1)
    for index, (weight, bias) in enumerate(_folded(network, head)):
        layer, is_head = network.shapes[index], index == len(network.shapes) - 1
        wanted = functional.conv2d(exact, weight, bias, layer.stride, layer.padding)
        copies = 2 if network.mirror and not is_head else 1
        integers, step = _rounded_filters(
            weight * unit[:, None, None], bias, _covariance(rounded, layer), copies
        )
        sums = functional.conv2d(rounded, integers, None, *layer[2:])
        offset = wanted.mean((0, 2, 3)) / step - sums.mean((0, 2, 3))  # leaves no mean error
        offset = offset.view(copies, -1).mean(0).repeat(copies)
        if is_head:
            scale = step
        else:
            exact = wanted.relu()
            ceiling = _ceiling(exact).view(copies, -1).amax(0).repeat(copies)
            unit = torch.maximum(ceiling / ACTIVATION_MAX, step)
            units.append(unit.numpy())
            scale = step / unit
            offset += 0.5 / scale  # the core truncates
            rounded = (sums + offset.round()[:, None, None]) * scale[:, None, None]
            rounded = rounded.trunc().clamp(0, ACTIVATION_MAX)
        halved = copies == 2 and integers.shape[1] % 2 == 0
        fields = {
            **({"mirrored": 1} if halved else {}),
            "weights": integers[: len(integers) // (1 + halved)]
            .permute(0, 2, 3, 1)
            .to(torch.int8)
            .numpy(),
            "bias": offset.round().int().numpy(),
            "scale": scale.numpy(),
            "stride": layer.stride,
            "padding": layer.padding,
        }
        tensors |= {f"{prefix}.{index}.{name}": value for name, value in fields.items()}
    return tensors, units


def _folded(
    network: ConvStack, head: tuple[torch.Tensor, torch.Tensor] | None
) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Each layer's weights and bias, with batch norm and the input's centring folded in."""
    layers = [*(layer.folded() for layer in network.layers), head or network.head_weights()]
    weight, bias = layers[0]
    layers[0] = weight / INPUT_SPREAD, bias - weight.sum((1, 2, 3)) * INPUT_MIDDLE / INPUT_SPREAD
    return [(weight.cpu(), bias.cpu()) for weight, bias in layers]


def _ceiling(activations: torch.Tensor) -> torch.Tensor:
    """Per channel, the value that the top level stands for."""
    values = activations.transpose(0, 1).flatten(1)
    ceiling = values.topk(1 + values.shape[1] // 20_000).values[:, -1]
    return torch.maximum(ceiling, ceiling.median() / 3)


def _covariance(inputs: torch.Tensor, layer: Conv) -> torch.Tensor:
    """Of the layer's windows, in the core's order: row, column, channel."""
    per_input = inputs[0, 0].numel() // layer.stride**2 if inputs.shape[2] > layer.kernel else 1
    some = inputs[: MOST_WINDOWS // per_input]
    windows = functional.unfold(some, layer.kernel, 1, layer.padding, layer.stride)
    windows = windows.unflatten(1, (inputs.shape[1], -1)).permute(2, 1, 0, 3).flatten(2)
    return torch.cov(windows.flatten(0, 1))


def _largest_sums(chains: torch.Tensor) -> torch.Tensor:
    """Per row, of the same-signed weights that share a 16-bit sum."""
    return torch.maximum(chains.relu().sum((2, 4)), (-chains).relu().sum((2, 4))).amax((1, 2))


def _chain_load(rows: torch.Tensor) -> torch.Tensor:
    """Per row, the share of the limit that its fullest chain takes."""
    chains = functional.pad(rows, (0, -rows.shape[1] % CHAIN)).view(len(rows), -1, CHAIN // 4, 2, 2)
    return _largest_sums(chains) / CHAIN_LIMIT


def _paired_chain_load(kernel: int, rows: torch.Tensor) -> torch.Tensor:
    """The same where the core multiplies sums and differences of a tap and its mirror image."""
    own, partner = rows.view(len(rows), kernel, kernel, 2, -1).unbind(3)
    chains = torch.stack([own + partner.flip(2), own - partner.flip(2)], 1)
    return _largest_sums(chains.reshape(len(rows), -1, CHAIN // 8, 2, 2)) / ACTIVATION_MAX


def _rounded_filters(
    filters: torch.Tensor, bias: torch.Tensor, covariance: torch.Tensor, copies: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Integers, and each filter's step. With two `copies`, they stay each other's mirror images."""
    channels, inputs, kernel, _ = filters.shape
    paired = copies == 2 and inputs % PAIRED_CHANNELS == channels % PAIRED_CHANNELS == 0

    def whole(rows: torch.Tensor) -> torch.Tensor:
        own = rows.view(len(rows), kernel, kernel, inputs).permute(0, 3, 1, 2)
        return torch.cat([own, mirrored_filters(own)][:copies])

    def load(rows: torch.Tensor) -> torch.Tensor:
        if paired:
            return _paired_chain_load(kernel, rows)
        return _chain_load(whole(rows).permute(0, 2, 3, 1).flatten(1)).view(copies, -1).amax(0)

    rows = filters[: channels // copies].permute(0, 2, 3, 1).flatten(1)
    integers, step = _round_rows(rows, covariance, bias[: len(rows)].abs() / 2**27, load)
    return whole(integers), step.repeat(copies)


def _round_rows(
    rows: torch.Tensor,
    covariance: torch.Tensor,
    floor: torch.Tensor,
    load: Callable[[torch.Tensor], torch.Tensor],
) -> tuple[torch.Tensor, torch.Tensor]:
    """Integers and a step for each row. Later weights make up for the rounding of earlier ones
    (Frantar et al. 2022), and a row's step grows until its chains fit."""
    damped = covariance.double() + 0.05 * covariance.diag().mean() * torch.eye(len(covariance))
    spread = torch.linalg.cholesky(torch.linalg.inv(damped), upper=True).float()
    step = torch.maximum(rows.abs().amax(1) / 127, 1.01 * load(rows))
    step = torch.maximum(step, floor + 1e-12)
    while True:
        integers = (rows / step[:, None]).T.contiguous()
        for i in range(len(integers)):
            nearest = integers[i].round().clamp(-127, 127)
            error = (integers[i] - nearest) / spread[i, i]
            integers[i + 1 :].addr_(spread[i, i + 1 :], error, alpha=-1)
            integers[i] = nearest
        result = integers.T.contiguous()
        overflowing = load(result) > 1
        if not overflowing.any():
            return result, step
        step[overflowing] *= 1.03
