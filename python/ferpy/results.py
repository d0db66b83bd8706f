"""What an analysis returns. Coordinates are pixels of the upright image, x right and y down."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np

if TYPE_CHECKING:
    import pandas


class Regions(NamedTuple):
    """Scores from each region's pixels alone, and the label that the visible regions vote for."""

    eyes: dict[str, float]
    mouth: dict[str, float]
    whole: dict[str, float]
    vote: str


class Face(NamedTuple):
    """One face. `expression` is what the face shows, which need not be what the person feels."""

    box: tuple[float, float, float, float]  # x0, y0, x1, y1, inside the image
    expression: str
    confidence: float  # the score of `expression`
    scores: dict[str, float]  # sum to 1; smoothed by a tracker
    raw_scores: dict[str, float]  # from this frame alone
    landmarks: np.ndarray  # (5, 2): eyes, nose tip, mouth corners
    detection_score: float
    eyes_visible: bool | None  # None if the model does not judge it
    mouth_visible: bool | None
    track_id: int | None  # from a tracker; not an identity
    regions: Regions | None  # if asked for

    def __repr__(self) -> str:
        track = "" if self.track_id is None else f", track_id={self.track_id}"
        box = tuple(round(value) for value in self.box)
        return f"Face({self.expression!r}, confidence={self.confidence:.2f}, box={box}{track})"


def is_visible(visibility: float) -> bool | None:
    return None if math.isnan(visibility) else visibility >= 0.5


def covered_parts(eyes_visible: bool | None, mouth_visible: bool | None) -> str:
    """Such as "mouth covered"; empty if nothing is."""
    parts = ["eyes"] * (eyes_visible is False) + ["mouth"] * (mouth_visible is False)
    return " and ".join(parts) + " covered" if parts else ""


def regions_of(labels: Sequence[str], scores: np.ndarray, votes: np.ndarray) -> list[Regions]:
    """From the core's (n, 3, labels) scores and (n,) votes."""
    named = ([dict(zip(labels, part, strict=True)) for part in face] for face in scores.tolist())
    return [
        Regions(eyes, mouth, whole, labels[vote])
        for (eyes, mouth, whole), vote in zip(named, votes, strict=True)
    ]


class Faces(Sequence[Face]):
    """The faces of one image, largest first, as a sequence and as parallel arrays."""

    __slots__ = ("labels", "records", "regions")

    def __init__(
        self, records: np.ndarray, labels: tuple[str, ...], regions: list[Regions] | None = None
    ) -> None:
        self.records, self.labels, self.regions = records, labels, regions

    @property
    def boxes(self) -> np.ndarray:
        """(n, 4): x0, y0, x1, y1."""
        return self.records["box"]

    @property
    def scores(self) -> np.ndarray:
        """(n, labels); rows sum to 1."""
        return self.records["scores"]

    @property
    def raw_scores(self) -> np.ndarray:
        """(n, labels), before a tracker's smoothing."""
        return self.records["raw_scores"]

    @property
    def landmarks(self) -> np.ndarray:
        """(n, 5, 2): left eye, right eye, nose tip, left and right mouth corners, as seen."""
        return self.records["landmarks"]

    @property
    def track_ids(self) -> np.ndarray:
        """(n,); -1 without a tracker."""
        return self.records["track_id"]

    @property
    def expressions(self) -> list[str]:
        return [self.labels[best] for best in self.scores.argmax(1)]

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each face, with the columns of `ferpy analyze`."""
        from ferpy.rows import RowFormat

        layout = RowFormat(self.labels, regions=self.regions is not None)
        return layout.to_pandas(layout.rows(None, self) if self else [])

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[Face]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Face: ...
    @overload
    def __getitem__(self, index: slice) -> Faces: ...
    def __getitem__(self, index: int | slice) -> Face | Faces:
        if isinstance(index, slice):
            return Faces(self.records[index], self.labels, self.regions and self.regions[index])
        track_id, box, landmarks, detection, eyes, mouth, scores, raw = self.records[index].item()
        named = dict(zip(self.labels, scores.tolist(), strict=True))
        expression = self.labels[scores.argmax()]
        return Face(
            tuple(box.tolist()),
            expression,
            named[expression],
            named,
            dict(zip(self.labels, raw.tolist(), strict=True)),
            landmarks,
            detection,
            is_visible(eyes),
            is_visible(mouth),
            None if track_id < 0 else track_id,
            self.regions[index] if self.regions else None,
        )

    def __repr__(self) -> str:
        return f"Faces({list(self)})"


class Frame:
    """One analysed frame of a video or camera."""

    __slots__ = ("_image", "faces", "index", "time")

    def __init__(
        self, index: int, time: float, faces: Faces, image: Callable[[], np.ndarray]
    ) -> None:
        self.index = index  # among all the source's frames, from 0
        self.time = time  # seconds from the start
        self.faces = faces
        self._image = image

    @property
    def image(self) -> np.ndarray:
        """The upright (h, w, 3) BGR picture, converted when asked for."""
        return self._image()

    def __repr__(self) -> str:
        return f"Frame(index={self.index}, time={self.time:.3f}, faces={self.faces})"
