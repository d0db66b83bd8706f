"""The options that all of a job's files share."""

import hashlib
import math
import os
import re
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ferpy.baseline import Baseline
from ferpy.recordings.smoothing import MOST_SMOOTHING
from ferpy.stream import check_timing

type BaselineSource = Baseline | tuple[float, float] | str | os.PathLike[str] | None
MIN_QUALITY = 0.3

_SPAN = re.compile(r"\s*([-+\d.]*)\s*:\s*([-+\d.]+)\s*")


@dataclass(frozen=True)
class Settings:
    """`analyze_files` says what each means."""

    every: float | None
    start: float
    end: float | None
    rate: float | None
    smoothing: float
    max_gap: float
    max_faces: int
    min_duration: float
    min_quality: float
    single: bool
    baseline: Baseline | tuple[float, float] | None
    extras: tuple[str, ...]

    def __post_init__(self) -> None:
        check_timing(self.every, self.start, self.end, self.rate)
        if not 0 <= self.smoothing <= MOST_SMOOTHING:
            raise ValueError(f"smoothing must be 0 to {MOST_SMOOTHING:g} s, not {self.smoothing}")
        if not 0 <= self.min_quality <= 1:
            raise ValueError(f"min_quality must be 0 to 1, not {self.min_quality}")
        if self.resting and not 0 <= self.resting[0] < self.resting[1] < math.inf:
            raise ValueError("baseline must be FROM:TO in seconds, with FROM before TO")

    @property
    def resting(self) -> tuple[float, float] | None:
        """The span of each video from which its baselines are made."""
        return self.baseline if isinstance(self.baseline, tuple) else None

    @property
    def span_read(self) -> tuple[float, float | None]:
        """From `start` to `end`, and as far beyond as the baselines need."""
        first, last = self.resting or (self.start, self.start)
        return min(self.start, first), self.end and max(self.end, last)

    @property
    def saved_baseline(self) -> Baseline | None:
        return self.baseline if isinstance(self.baseline, Baseline) else None

    @property
    def needs_whole_video(self) -> bool:
        """Whether a frame's results may depend on frames that come much later."""
        return self.single or self.resting is not None

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        if saved := self.saved_baseline:
            values["baseline"] = f"saved, {hashlib.sha256(saved.core.file()).hexdigest()[:8]}"
        return {k: v.item() if isinstance(v, np.generic) else v for k, v in values.items()}


def read_baseline(source: BaselineSource) -> Baseline | tuple[float, float] | None:
    """A baseline, or a span of seconds, from either of those, "FROM:TO" or a file's name."""
    if source is None or isinstance(source, Baseline):
        return source
    if isinstance(source, str) and (span := _SPAN.fullmatch(source)):
        return float(span[1] or 0), float(span[2])
    if isinstance(source, str | os.PathLike):
        if not os.path.exists(source):
            raise ValueError(
                f"baseline {os.fspath(source)!r} is neither FROM:TO in seconds nor a file"
            )
        return Baseline.load(source)
    start, end = source
    return float(start), float(end)
