"""The detector's first stage, which scans a pyramid level for anything like a face."""

import numpy as np
import torch
from torch.nn import functional

from training.augment import similarity
from training.network import Conv, ConvStack, tone_curve
from training.windows import Photo, Windows

STRIDE = 8
FIRST_CELL = 2  # the middle of the first cell's field, in pixels
SMALLEST_SIZE, UNIT_SIZE = 14, 22  # one level finds faces of 14 to 32 px
BATCH_PIXELS = 96 * 64 * 64


def network() -> ConvStack:
    """Each cell gives a logit, x and y offsets in cells, the log of size / UNIT_SIZE and roll."""
    layers = [Conv(32, 8, 4, 2), Conv(32, stride=2), Conv(32), Conv(32), Conv(32, 1, 1, 0)]
    return ConvStack(layers, Conv(5, 1, 1, 0))


def sample(windows: Windows, side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    kind, mirror = rng.random(), rng.random() < 0.5
    roll = rng.normal(0, 0.2) if rng.random() < 0.75 else rng.uniform(-0.95, 0.95)
    if kind < 0.75:
        photo, index = windows.face(rng)
        # Some faces are far too large for this level: their parts must not look like faces.
        size = np.exp(rng.uniform(*np.log((13, 35) if kind < 0.69 else (50, 200))))
        zoom = size / photo.sizes[index]
        centre = photo.centres[index] + rng.uniform(-1, 1, 2) * (side / 2 - 3) / zoom
    else:
        photo, centre = windows.background(rng)
        zoom = np.exp(rng.uniform(-1.8, 0))
    to_window = similarity(centre, zoom, roll, side, mirror)
    landmarks = None
    if kind < 0.69:
        landmarks = photo.scene.landmarks[index] @ to_window[:, :2].T + to_window[:, 2]
    window = windows.render(photo, to_window, side, rng, landmarks)
    rolls = (photo.rolls - roll) * (-1 if mirror else 1)
    return tone_curve(window), _targets(photo, to_window, zoom, rolls, side)


def _targets(
    photo: Photo, to_window: np.ndarray, zoom: float, rolls: np.ndarray, side: int
) -> np.ndarray:
    """Per cell, what the network should give; NaN where anything goes."""
    cells = np.arange(side // STRIDE) * STRIDE + FIRST_CELL
    targets = np.full((5, len(cells), len(cells)), np.nan, np.float32)
    targets[0] = 0
    centres, sizes = photo.centres @ to_window[:, :2].T + to_window[:, 2], photo.sizes * zoom
    near = (abs(centres - side / 2).max(1, initial=0) < side / 2 + sizes / 2) & (sizes > 7)
    for i in np.flatnonzero(near & ((sizes < 50) | photo.scene.ignored)):
        dx, dy = centres[i, 0] - cells[None], centres[i, 1] - cells[:, None]
        distance = np.maximum(abs(dx), abs(dy))
        targets[0, (distance < 0.4 * sizes[i] + 3) & (targets[0] == 0)] = np.nan
        if not photo.scene.ignored[i] and 11 < sizes[i] < 44:
            if 12.5 < sizes[i] < 36:
                targets[0, distance <= max(4.5, min(distance.min(), 7))] = 1
            values = (dx / STRIDE, dy / STRIDE, np.log(sizes[i] / UNIT_SIZE), rolls[i])
            for plane, value in zip(targets[1:], values, strict=True):
                np.copyto(plane, value, where=distance < 7.5)
    return targets


def loss(windows: Windows, proposer: ConvStack, rng: np.random.Generator) -> torch.Tensor:
    side = int(rng.choice((24, 40, 64, 96), p=(0.04, 0.16, 0.6, 0.2)))
    samples = [sample(windows, side, rng) for _ in range(min(128, BATCH_PIXELS // side**2))]
    levels, targets = (torch.from_numpy(np.array(part)) for part in zip(*samples, strict=True))
    outputs, known, targets = proposer(levels), ~targets.isnan(), targets.nan_to_num()
    misses = functional.binary_cross_entropy_with_logits(
        outputs[:, 0], targets[:, 0], reduction="none"
    )
    errors = functional.smooth_l1_loss(outputs[:, 1:], targets[:, 1:], reduction="none", beta=0.1)
    errors = (errors * known[:, 1:]).sum((0, 2, 3)) @ torch.tensor([0.3, 0.3, 1.0, 0.6])
    return ((misses * known[:, 0]).sum() + errors * 0.5) / len(levels)


def false_proposals(proposer: ConvStack, photo: Photo) -> list[np.ndarray]:
    """Rows of x, y, size and roll where the network sees a face and the labels have none."""
    found = []
    for level, gray in enumerate(photo.levels):
        outputs = proposer.predict(tone_curve(gray)[None])[0]
        for row, column in np.argwhere(outputs[0] > -3.5):
            _, dx, dy, log_size, roll = outputs[:, row, column]
            centre = (np.array([column + dx, row + dy]) * STRIDE + FIRST_CELL) * 2**level
            size = UNIT_SIZE * np.exp(log_size) * 2**level
            if is_background(photo, centre, size):
                found.append(np.array([*centre, size, roll]))
    return found


def is_background(photo: Photo, centre: np.ndarray, size: float) -> bool:
    distances, ratios = abs(photo.centres - centre).max(1, initial=0), size / photo.sizes
    alike = ((ratios > 0.45) | photo.scene.ignored) & (ratios < 2.4)
    return not (alike & (distances < 0.55 * np.maximum(size, photo.sizes))).any()
