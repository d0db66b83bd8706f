"""Other light, optics and sensors, for whole batches of gray crops."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.nn import functional


class Exposed(NamedTuple):
    crops: np.ndarray
    resolutions: np.ndarray  # the share of its side that each crop was reduced to
    noise: np.ndarray  # deviation, as a share of the crop's own


def _resized(x: torch.Tensor, side: int) -> torch.Tensor:
    return functional.interpolate(x[None], side, mode="bilinear", antialias=side < x.shape[1])[0]


def _some(count: int, share: float, rng: np.random.Generator) -> np.ndarray:
    return np.flatnonzero(rng.random(count) < share)


def _each(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(values).float()[:, None, None]


def _fields(count: int, cells: int, side: int, low: float, high: float) -> torch.Tensor:
    return _resized(torch.empty(count + 1, cells, cells).uniform_(low, high), side)[1:]


def _backlit(x: torch.Tensor, heads: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
    """A bright window or sky around or beside heads at x, y, size."""
    count, side = x.shape[:2]
    places = torch.arange(side) + 0.5
    across, down = places - _each(heads[:, 0]), places[:, None] - _each(heads[:, 1])
    size, turn = _each(heads[:, 2] * rng.uniform(0.85, 1.2, count)), rng.uniform(0, 6.3, count)
    neck = torch.where(across.abs() < size * _each(rng.uniform(0.25, 1.2, count)), 0, down)
    beyond = torch.hypot(across / 0.5, torch.where(down > 0, neck, down) / 0.72) - size
    beside = across * _each(np.cos(turn)) + down * _each(np.sin(turn))
    beside += size * _each(rng.uniform(-0.4, 4, count))
    glare = torch.minimum(beyond / 2, beside).clamp(0, 1)
    dim = x * _each(rng.uniform(0.15, 0.5, count))
    return dim + glare * (_each(rng.uniform(0.5, 1.3, count)).clamp(0, 1) - dim)


def expose(
    crops: np.ndarray,
    heads: np.ndarray,
    rng: np.random.Generator,
    backlit: float,
    ruined: float = 0.0,
    reduced: np.ndarray | None = None,
) -> Exposed:
    """`backlit` and `ruined` are shares of the crops. `reduced` marks some to be softened."""
    count, side = crops.shape[:2]
    gammas = np.exp(rng.normal(0, 0.28, (count,)) * (rng.random(count) < 0.7))
    x = (torch.from_numpy(crops) / 255) ** _each(gammas)
    rows = _some(count, 0.3, rng)
    x[rows] *= _fields(len(rows), 3, side, 0.45, 1.2)
    rows = _some(count, 0.08, rng)  # shadows crushed and highlights burnt, as in harsh sun
    means = x[rows].mean((1, 2), keepdim=True)
    black = means * _each(rng.uniform(0, 0.8, len(rows)))
    white = means * _each(rng.uniform(1.2, 2.2, len(rows)))
    x[rows] = ((x[rows] - black) / (white - black + 0.01)).clamp(0, 1)
    rows = _some(count, 0.12, rng)  # sharpened by the camera
    blurred = functional.avg_pool2d(x[rows, None], 3, 1, 1, count_include_pad=False)[:, 0]
    x[rows] += _each(rng.uniform(0.3, 1.2, len(rows))) * (x[rows] - blurred)
    gains = np.where(rng.random(count) < 0.15, rng.uniform(0.12, 0.6, count), 1)
    contrasts = gains * 255 * x.std((1, 2)).numpy()
    rows = _some(count, backlit, rng)
    x[rows], gains[rows] = _backlit(x[rows], heads[rows], rng), 1
    haze = rng.uniform(0, 60, count) * (rng.random(count) < 0.4) * (1 - gains) ** 2

    resolutions = np.ones(count)
    if reduced is not None:
        resolutions[reduced] = rng.uniform(0.7, 0.9)
    resolutions[_some(count, 0.07, rng)] = rng.uniform(0.4, 0.75)
    resolutions[_some(count, ruined, rng)] = rng.uniform(0.1, 0.35)
    for share in np.unique(resolutions[resolutions < 1]):
        rows = np.flatnonzero(resolutions == share)
        x[rows] = _resized(_resized(x[rows], round(side * share)), side)

    x = x * _each(255 * gains) + _each(haze + 0.5)
    deviations = np.zeros(count)
    rows = _some(count, 0.25, rng)
    deviations[rows] = rng.uniform(0.8, 5, len(rows)) * gains[rows] ** 0.5
    x[rows] += torch.randn(len(rows), side, side) * _each(deviations[rows])
    result = x.clamp(0, 255).byte().numpy()
    for row in _some(count, 0.15, rng):
        quality = int(rng.integers(50, 92))
        saved = cv2.imencode(".jpg", result[row], (cv2.IMWRITE_JPEG_QUALITY, quality))
        result[row] = cv2.imdecode(saved[1], cv2.IMREAD_GRAYSCALE)
    return Exposed(result, resolutions, deviations / np.maximum(contrasts, 1))
