"""The one kind of network that the core runs: a plain stack of convolutions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from training.fit import DEVICE, low_precision

ACTIVATION_MAX = 127  # the core's activations, input included, have seven bits
INPUT_MIDDLE = 64
INPUT_SPREAD = 22  # levels per standard deviation in a standardised crop
SKIP = 0.6  # beside filters of norm 1


class Conv(NamedTuple):
    channels: int
    kernel: int = 3
    stride: int = 1
    padding: int = 1


class Mirror(NamedTuple):
    """What mirroring the input does to the outputs: each becomes a sign times another."""

    sources: Sequence[int]
    signs: Sequence[int]


def mirrored_filters(filters: torch.Tensor) -> torch.Tensor:
    return filters.flip(3).roll(filters.shape[1] // 2, 1)


class Layer(nn.Module):
    """Convolution, batch norm and ReLU. If `symmetric`, half the filters mirror the others."""

    def __init__(self, inputs: int, shape: Conv, symmetric: bool) -> None:
        super().__init__()
        self.shape, self.copies = shape, 1 + symmetric
        size = (shape.channels // self.copies, inputs, shape.kernel, shape.kernel)
        self.filters = nn.Parameter(torch.randn(size) / (inputs * shape.kernel**2) ** 0.5)
        self.gain, self.shift = (nn.Parameter(torch.full(size[:1], v)) for v in (1.0, 0.0))
        self.mean, self.variance = (nn.Buffer(torch.full([shape.channels], v)) for v in (0.0, 1.0))
        # A skip connection that is part of the filters costs nothing, in training or after it.
        self.skip = nn.Buffer(torch.zeros(size), persistent=False)
        if shape == Conv(inputs):
            self.skip[:, :, 1, 1] = SKIP * torch.eye(*size[:2])

    def weights(self) -> torch.Tensor:
        own = self.filters + self.skip
        return torch.cat([own, mirrored_filters(own)][: self.copies])

    def folded(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The weights and bias that include the batch norm."""
        mean, variance = (x.view(self.copies, -1).mean(0) for x in (self.mean, self.variance))
        gain = self.gain / (variance + 1e-5).sqrt()
        bias = (self.shift - gain * mean).repeat(self.copies)
        return self.weights() * gain.repeat(self.copies)[:, None, None, None], bias

    def forward(self, x: torch.Tensor, padding: int) -> torch.Tensor:
        if not self.training:
            return _convolve(x, *self.folded(), self.shape.stride, padding).relu_()
        x = _convolve(x, self.weights(), None, self.shape.stride, padding)
        gain, shift = self.gain.repeat(self.copies), self.shift.repeat(self.copies)
        return functional.batch_norm(x, self.mean, self.variance, gain, shift, True).relu_()


def _convolve(
    x: torch.Tensor, weights: torch.Tensor, bias: torch.Tensor | None, stride: int, padding: int
) -> torch.Tensor:
    """PyTorch is slow to convolve a single channel or to a single pixel, and fast to multiply."""
    kernel = weights.shape[2]
    if not padding and (x.shape[1] == 1 or x.shape[2:] == weights.shape[2:]):
        windows = x.unfold(2, kernel, stride).unfold(3, kernel, stride).permute(0, 2, 3, 4, 5, 1)
        rows = weights.permute(0, 2, 3, 1).flatten(1)
        return functional.linear(windows.flatten(3), rows, bias).permute(0, 3, 1, 2)
    weights = weights.contiguous(memory_format=torch.channels_last)
    return functional.conv2d(x, weights, bias, stride, padding)


class ConvStack(nn.Module):
    """Layers, then a linear head. Takes the core's own input: (n, height, width) from 0 to 127.

    With `mirror`, a mirrored input gives exactly the mirrored outputs, provided that every layer's
    windows lie symmetrically on its input.
    """

    def __init__(
        self, layers: list[Conv], head: Conv, dropout: float = 0.0, mirror: Mirror | None = None
    ) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.shapes, self.mirror = [*layers, head], mirror
        inputs = [1] + [layer.channels for layer in layers]
        pairs = zip(inputs, layers, strict=False)
        self.layers = nn.ModuleList(Layer(count, shape, bool(mirror)) for count, shape in pairs)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Conv2d(inputs[-1], *head)
        nn.init.normal_(self.head.weight, std=0.003)
        self.to(DEVICE)

    def head_weights(self) -> tuple[torch.Tensor, torch.Tensor]:
        weights, bias = self.head.weight, self.head.bias
        if not self.mirror:
            return weights, bias
        sources, signs = (torch.tensor(part, device=DEVICE) for part in self.mirror)
        reflected = mirrored_filters(weights)[sources] * signs[:, None, None, None]
        return weights + reflected, bias + bias[sources] * signs

    def forward(self, levels: torch.Tensor) -> torch.Tensor:
        # The first layer is padded before centring, so that its border is level 0.
        x = functional.pad(levels.to(DEVICE)[:, None], [self.shapes[0].padding] * 4)
        with low_precision() as precision:
            x = (x.to(precision) - INPUT_MIDDLE) / INPUT_SPREAD
            for index, layer in enumerate(self.layers):
                x = layer(x, layer.shape.padding if index else 0)
        return _convolve(self.dropout(x).float(), *self.head_weights(), *self.shapes[-1][2:])

    @torch.no_grad()
    def predict(self, levels: np.ndarray) -> np.ndarray:
        self.eval()
        return torch.cat([self(part).cpu() for part in torch.from_numpy(levels).split(128)]).numpy()
