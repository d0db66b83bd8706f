"""The detector's first stage, which scans a pyramid level for anything like a face."""

import numpy as np
import torch
from torch.nn import functional

import fercore
from training import frames
from training.network import Conv, ConvStack
from training.photos import Photos

STRIDE = 8
FIRST_CELL = 2  # the middle of the first cell's field, in pixels
SMALLEST_SIZE, UNIT_SIZE = 14, 22  # one level finds faces of 14 to 32 px
GEOMETRY = {
    "proposer.first_cell": float(FIRST_CELL),
    "proposer.unit_size": float(UNIT_SIZE),
    "proposer.smallest_size": float(SMALLEST_SIZE),
}
BATCH_PIXELS = 112 * 56 * 56
# Shares of the windows. Some faces are far too large: their parts must not look like faces.
FITTING, TOO_LARGE = 0.7, 0.06
RATES = 0.02, 0.5  # for `optimisers_for`
LAYERS = [Conv(16, 8, 4, 2), Conv(16, stride=2), Conv(16), Conv(16), Conv(32, 1, 1, 0)]


def network() -> ConvStack:
    """Each cell gives a logit, x and y offsets in cells, the log of size / UNIT_SIZE and roll."""
    stack = ConvStack(LAYERS, Conv(5, 1, 1, 0))
    # Faces are rare. Left to learn that, so narrow a network spends channels on a constant.
    stack.head_weights()[1].data[0] = -4
    return stack


def batch(photos: Photos, side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Input levels, and for each cell what the network should give; NaN where anything goes."""
    count = min(160, BATCH_PIXELS // side**2)
    fitting, large = round(FITTING * count), round(TOO_LARGE * count)
    faces = photos.faces.draw(rng, fitting + large)
    sizes = np.exp(
        np.r_[rng.uniform(np.log(13), np.log(35), fitting), rng.uniform(3.9, 5.3, large)]
    )
    zooms = sizes / photos.sizes[faces]
    offsets = rng.uniform(-1, 1, (len(faces), 2)) * (side / 2 - 3) / zooms[:, None]
    others, places = photos.anywhere(count - len(faces), rng)
    zooms = np.r_[zooms, np.exp(rng.uniform(-1.8, 0, len(others)))]
    tilted = rng.random(count) < 0.25
    rolls = np.where(tilted, rng.uniform(-0.95, 0.95, count), rng.normal(0, 0.2, count))
    windows = frames.square_windows(
        np.r_[photos.centres[faces] + offsets, places], side / zooms, rolls
    )
    flips = rng.random(count) < 0.5
    windows, shown = frames.mirrored(windows, flips), np.r_[photos.owners[faces], others]
    levels = fercore.tone_curve(photos.render(shown, windows, side, faces[:fitting], rng))
    return levels, _targets(photos, shown, windows, side, rolls, flips)


def _targets(
    photos: Photos,
    shown: np.ndarray,
    windows: np.ndarray,
    side: int,
    rolls: np.ndarray,
    flips: np.ndarray,
) -> np.ndarray:
    spans = [np.arange(photos.starts[photo], photos.starts[photo + 1]) for photo in shown]
    faces, rows = np.concatenate(spans), np.repeat(range(len(shown)), [*map(len, spans)])
    centres = (frames.to_crop(windows[rows], photos.centres[faces, None])[:, 0] + 0.5) * side
    sizes = photos.sizes[faces] * side / frames.sides_of(windows)[rows]
    near = (abs(centres - side / 2).max(1) < (side + sizes) / 2) & (sizes > 7)
    near &= (sizes < 50) | photos.ignored[faces]
    faces, rows, centres, sizes = faces[near], rows[near], centres[near], sizes[near, None, None]

    cells = np.arange(side // STRIDE) * STRIDE + FIRST_CELL
    dx, dy = centres[:, 0, None, None] - cells, centres[:, 1, None, None] - cells[:, None]
    distances, real = np.maximum(abs(dx), abs(dy)), ~photos.ignored[faces, None, None]
    turns = ((photos.rolls[faces] - rolls[rows]) * np.where(flips[rows], -1, 1))[:, None, None]
    targets = np.full((len(shown), 5, len(cells), len(cells)), np.nan, np.float32)
    targets[:, 0] = 0

    def put(plane: int, where: np.ndarray, values: np.ndarray | float) -> None:
        face, y, x = np.nonzero(where)
        targets[rows[face], plane, y, x] = np.broadcast_to(values, where.shape)[where]

    put(0, distances < 0.4 * sizes + 3, np.nan)
    nearest = distances.min((1, 2), keepdims=True, initial=7).clip(4.5)
    put(0, real & (sizes > 12.5) & (sizes < 36) & (distances <= nearest), 1)
    placed = real & (sizes > 11) & (sizes < 44) & (distances < 7.5)
    for plane, values in enumerate((dx / STRIDE, dy / STRIDE, np.log(sizes / UNIT_SIZE), turns), 1):
        put(plane, placed, values)
    return targets


def loss(photos: Photos, proposer: ConvStack, rng: np.random.Generator) -> torch.Tensor:
    side = int(rng.choice((24, 40, 56, 80), p=(0.04, 0.21, 0.6, 0.15)))
    levels, targets = map(torch.from_numpy, batch(photos, side, rng))
    outputs, known, targets = proposer(levels).cpu(), ~targets.isnan(), targets.nan_to_num()
    misses = functional.binary_cross_entropy_with_logits(
        outputs[:, 0], targets[:, 0], reduction="none"
    )
    errors = functional.smooth_l1_loss(outputs[:, 1:], targets[:, 1:], reduction="none", beta=0.1)
    errors = (errors * known[:, 1:]).sum((0, 2, 3)) @ torch.tensor([0.3, 0.3, 1.0, 0.6])
    return ((misses * known[:, 0]).sum() + errors * 0.7) / len(levels)
