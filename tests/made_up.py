"""Videos whose results are given, so that the truth is known and nothing is decoded."""

from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ferpy
from tests import support


class Seen(NamedTuple):
    """A face. `scores` may be one label; None makes the face unreadable."""

    scores: str | dict | None = "neutral"
    track: int = 1
    left: float = 200
    size: float = 100
    quality: float = 0.9


class Videos:
    """Stands in for `Analyzer.stream`. A script gives the faces of each frame by its number."""

    def __init__(self, folder):
        self._folder, self._scripts, self._faces = folder, {}, {}
        self._template = ferpy.analyze(support.PORTRAIT)

    def add(self, name, script, frames, rate=25, times=None):
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("made up")
        self._scripts[path] = script, frames, rate, times
        return path

    def stream(self, source, *_, start=0, end=None, **__):
        script, count, rate, times = self._scripts[Path(source).resolve()]
        clock = enumerate(times or (index / rate for index in range(count)))
        frames = (
            ferpy.Frame(index, time, self._made(script(index)), None)
            for index, time in clock
            if start <= time < (end or np.inf)
        )
        return _Stream(frames, rate)

    def _made(self, seen):
        key = repr(seen)
        if key not in self._faces:
            faces = self._template[np.zeros(len(seen), int)]
            for at, face in enumerate(seen):
                named = {face.scores: 1} if isinstance(face.scores, str) else face.scores
                scores = [(named or {}).get(label, 1e-7) for label in faces.labels]
                faces.scores[at] = faces.raw_scores[at] = scores if named else np.nan
                faces.boxes[at] = face.left, 100, face.left + face.size, 100 + face.size
                faces.track_ids[at], faces.qualities[at] = face.track, face.quality
            self._faces[key] = faces.with_scores(faces.scores)
        return self._faces[key]


class _Stream:
    is_live, damage = False, None

    def __init__(self, frames, rate):
        self._frames, self.rate = frames, Fraction(rate)

    def __iter__(self):
        return self._frames

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._frames.close()
