"""Samples gathered in bins of time that can be widened without losing their extremes."""

import io
import math
from base64 import b64decode, b64encode
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Bins:
    """A row for each bin that holds a sample, in time order. NaN is a missing value.

    Widths are powers of two, so that bins of any two widths can be merged exactly.
    """

    width: float  # seconds
    index: np.ndarray  # (n,): a bin starts at index * width
    count: np.ndarray  # (n, columns), like the rest
    total: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, values: np.ndarray, width: float) -> Bins:
        """Bins that are at least `width` wide."""
        width, known = _power_of_two(width), ~np.isnan(values)
        index = np.floor(times / width).astype(np.int64)
        total = np.where(known, values, 0)
        return _gathered(width, index, known.astype(np.int32), total, values, values)

    def to_text(self) -> str:
        file = io.BytesIO()
        np.savez(file, **vars(self))
        return b64encode(file.getvalue()).decode()

    @classmethod
    def from_text(cls, text: str) -> Bins:
        arrays = dict(np.load(io.BytesIO(b64decode(text))))
        return cls(float(arrays.pop("width")), **arrays)

    def __len__(self) -> int:
        return len(self.index)

    def __add__(self, other: Bins) -> Bins:
        width = max(self.width, other.width)
        ours, theirs = self._arrays(width), other._arrays(width)
        return _gathered(width, *map(np.concatenate, zip(ours, theirs, strict=True)))

    def widened(self, width: float) -> Bins:
        if width <= self.width:
            return self
        width = _power_of_two(width)
        return _gathered(width, *self._arrays(width))

    def thinned(self, most: int) -> Bins:
        """The narrowest widening that leaves at most `most` bins, which is two or more."""
        factor = 1
        while len(np.unique(self.index // factor)) > most:
            factor *= 2
        return self.widened(self.width * factor)

    @property
    def mean(self) -> np.ndarray:
        return self.total / np.where(self.count, self.count, np.nan)

    def _arrays(self, width: float) -> tuple[np.ndarray, ...]:
        index = self.index // round(width / self.width)
        return index, self.count, self.total, self.low, self.high


def _power_of_two(least: float) -> float:
    return 2.0 ** math.ceil(math.log2(least))


def _gathered(width: float, index: np.ndarray, *columns: np.ndarray) -> Bins:
    order = np.argsort(index, kind="stable")
    index, starts = np.unique(index[order], return_index=True)
    reduced = (
        how.reduceat(column[order], starts, dtype=column.dtype)
        for how, column in zip((np.add, np.add, np.fmin, np.fmax), columns, strict=True)
    )
    return Bins(width, index, *reduced)
