"""Batches of the core's windows: (n, 3, 2), each a centre and its top and left edges as vectors."""

from collections.abc import Sequence

import numpy as np

import fercore


def square_windows(centres: np.ndarray, sides: np.ndarray, rolls: np.ndarray) -> np.ndarray:
    """`rolls` are clockwise radians."""
    x, y = sides * np.cos(rolls), sides * np.sin(rolls)
    return np.stack([centres, np.c_[x, y], np.c_[-y, x]], 1)


def within(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The windows that `inner` marks out, in the coordinates (-0.5 to 0.5) of `outer`'s crops."""
    windows = inner @ outer[:, 1:]
    windows[:, 0] += outer[:, 0]
    return np.asarray(windows)


def relative(outer: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """The inverse of `within`."""
    moved = windows.copy()
    moved[:, 0] -= outer[:, 0]
    return np.asarray(moved @ np.linalg.inv(outer[:, 1:]))


def mirrored(windows: np.ndarray, which: np.ndarray) -> np.ndarray:
    result = windows.copy()
    result[which, 1] *= -1
    return result


def to_crop(windows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, k, 2) points of the images, from -0.5 to 0.5 across the crops."""
    return np.asarray((points - windows[:, :1]) @ np.linalg.inv(windows[:, 1:]))


def sides_of(windows: np.ndarray) -> np.ndarray:
    return np.asarray(abs(np.linalg.det(windows[:, 1:])) ** 0.5)


def textures(
    photos: Sequence[np.ndarray], count: int, side: int, rng: np.random.Generator
) -> np.ndarray:
    """Pieces of these photos, at any turn and scale."""
    chosen = [photos[i] for i in rng.integers(len(photos), size=count).tolist()]
    centres = rng.uniform(0.2, 0.8, (count, 2)) * np.reshape(
        [p.shape[::-1] for p in chosen], (-1, 2)
    )
    windows = square_windows(centres, rng.uniform(30, 140, count), rng.uniform(0, 6.3, count))
    return fercore.crop_windows(chosen, windows, side)
