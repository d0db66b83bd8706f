"""The one kind of network that the core runs: a plain stack of convolutions."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn

ACTIVATION_MAX = 127  # the core's activations, input included, have seven bits
INPUT_MIDDLE = 64
INPUT_SPREAD = 22  # levels per standard deviation in a standardised crop


class Conv(NamedTuple):
    channels: int
    kernel: int = 3
    stride: int = 1
    padding: int = 1


class ConvStack(nn.Module):
    """Convolution, batch norm and ReLU for each layer, then a linear head.

    Takes the core's own input: (n, height, width) levels from 0 to 127.
    """

    def __init__(self, layers: list[Conv], head: Conv, dropout: float = 0.0) -> None:
        super().__init__()
        self.layers = [*layers, head]
        inputs = [1] + [layer.channels for layer in layers]
        self.convs = nn.ModuleList(
            # The first layer is padded before centring, so that its border is level 0.
            nn.Conv2d(n, c.channels, c.kernel, c.stride, c.padding if i else 0, bias=False)
            for i, (n, c) in enumerate(zip(inputs, layers, strict=False))
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(layer.channels) for layer in layers)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Conv2d(inputs[-1], head.channels, head.kernel, head.stride, head.padding)
        nn.init.normal_(self.head.weight, std=0.005)
        self.to(memory_format=torch.channels_last)

    def forward(self, levels: torch.Tensor) -> torch.Tensor:
        x = nn.functional.pad(levels[:, None].float(), [self.layers[0].padding] * 4)
        x = ((x - INPUT_MIDDLE) / INPUT_SPREAD).contiguous(memory_format=torch.channels_last)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = norm(conv(x)).relu_()
        outputs: torch.Tensor = self.head(self.dropout(x))
        return outputs

    @torch.no_grad()
    def predict(self, levels: np.ndarray) -> np.ndarray:
        self.eval()
        return torch.cat([self(part) for part in torch.from_numpy(levels).split(128)]).numpy()


def standardise(crop: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
    """Input levels from `rows` of a crop alone, as the core makes them; other rows are blank."""
    levels = np.full(crop.shape, INPUT_MIDDLE, np.uint8)
    part = crop[rows].astype(np.float32)
    part -= part.mean()
    deviation = max(float(np.sqrt(np.vdot(part, part) / part.size)), 1.0)
    levels[rows] = (part * (INPUT_SPREAD / deviation) + INPUT_MIDDLE + 0.5).clip(0, ACTIVATION_MAX)
    return levels


def tone_curve(gray: np.ndarray) -> np.ndarray:
    """Input levels for the search, as the core makes them: shadows keep all their detail."""
    return np.asarray(np.minimum(gray, 32 + (gray.astype(np.uint16) * 3 >> 3)), np.uint8)
