"""Labelled faces, before any is opened."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Sample(NamedTuple):
    name: str  # for messages
    image: Path | np.ndarray
    label: str
    person: str | None = None
    cropped: bool = False  # already a face crop, in which no face is searched for
    split: str | None = None  # "train", "validation" or "test", where the set says


@dataclass
class Dataset:
    layout: str
    samples: list[Sample]
    skipped: list[tuple[str, str]] = field(default_factory=list)  # a name, and why
