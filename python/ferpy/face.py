"""One face's results. Coordinates are pixels of the image, x right and y down."""

import math
from typing import Any, NamedTuple

import numpy as np

import fercore


class Pose(NamedTuple):
    """The head's turn in degrees, with a level head at 0."""

    yaw: float  # nose to the image's right
    pitch: float  # nose up
    roll: float  # clockwise


class Regions(NamedTuple):
    """Scores from each region's pixels alone, and the label that the visible regions vote for."""

    eyes: dict[str, float]
    mouth: dict[str, float]
    whole: dict[str, float]
    vote: str | None  # None if the face cannot be read

    @classmethod
    def of(cls, labels: tuple[str, ...], scores: list[list[float]], vote: int) -> Regions:
        eyes, mouth, whole = (dict(zip(labels, part, strict=True)) for part in scores)
        return cls(eyes, mouth, whole, label_at(labels, vote))


REGION_FIELDS = {region: f"{region}_scores" for region in Regions._fields[:3]}
_DESCRIBED = (
    *("track_id", "box", "expression", "confidence", "scores", "raw_scores", "valence"),
    *("landmarks", "detection_score", "rotation", "eyes_visible", "mouth_visible"),
    *fercore.HEAD_FIELDS,
)


class Face:
    """One face. `expression` is what the face shows, which need not be what the person feels.

    It is a view of a row of `Faces`, and builds each value when that is read. A number that cannot
    be measured is NaN.
    """

    __slots__ = ("_mesh", "record", "schema")

    def __init__(
        self, record: np.void, schema: fercore.Schema, mesh: fercore.Model | np.ndarray
    ) -> None:
        self.record, self.schema, self._mesh = record, schema, mesh

    @property
    def box(self) -> tuple[float, float, float, float]:
        """x0, y0, x1, y1, inside the image."""
        return tuple(self.record["box"].tolist())

    @property
    def expression(self) -> str | None:
        """The best label; None if the face cannot be read."""
        return label_at(self.schema.labels, self.record["expression"])

    @property
    def confidence(self) -> float:
        """The score of `expression`."""
        return float(self.record["scores"][self.record["expression"]])

    @property
    def scores(self) -> dict[str, float]:
        """They sum to 1, and are smoothed by a tracker."""
        return self._named("scores", self.schema.labels)

    @property
    def raw_scores(self) -> dict[str, float]:
        """From this frame alone."""
        return self._named("raw_scores", self.schema.labels)

    @property
    def valence(self) -> float:
        """Happiness minus the strongest of sadness, anger, disgust and fear."""
        return float(self.record["valence"])

    @property
    def quality(self) -> float:
        """0 to 1: how far this reading can be trusted."""
        return float(self.record["quality"])

    @property
    def pose(self) -> Pose:
        return Pose(*self.record["pose"].tolist())

    @property
    def action_units(self) -> dict[str, float]:
        """0 to 1, by names such as "AU01". They are estimates, not FACS coding."""
        return self._named("action_units", self.schema.unit_names)

    @property
    def blendshapes(self) -> dict[str, float]:
        """0 to 1, by MediaPipe's names, whose left and right are the person's own."""
        return self._named("blendshapes", self.schema.blendshape_names)

    @property
    def landmarks(self) -> np.ndarray:
        """(5, 2): left eye, right eye, nose tip, left and right mouth corners, as seen."""
        return self.record["landmarks"]

    @property
    def mesh(self) -> np.ndarray:
        """(478, 3) in pixels, in MediaPipe's numbering; computed when first read."""
        if isinstance(self._mesh, fercore.Model):
            self._mesh = self._mesh.meshes(np.asarray(self.record).reshape(1))[0]
        return self._mesh

    @property
    def detection_score(self) -> float:
        return float(self.record["detection_score"])

    @property
    def rotation(self) -> int:
        """The degrees clockwise by which the image was turned to read this face."""
        return int(self.record["rotation"])

    @property
    def eyes_visible(self) -> bool | None:
        """None if that cannot be judged."""
        return is_visible(float(self.record["eyes_visibility"]))

    @property
    def mouth_visible(self) -> bool | None:
        return is_visible(float(self.record["mouth_visibility"]))

    @property
    def track_id(self) -> int | None:
        """From a tracker; not an identity."""
        track_id = int(self.record["track_id"])
        return None if track_id < 0 else track_id

    @property
    def regions(self) -> Regions | None:
        """If they were asked for."""
        if not has_regions(self.record.dtype):
            return None
        scores = [self.record[field].tolist() for field in REGION_FIELDS.values()]
        return Regions.of(self.schema.labels, scores, self.record["vote"])

    def to_dict(self, *, mesh: bool = False) -> dict[str, Any]:
        """Ready for `json.dumps`, with None for NaN. The mesh is left out unless asked for."""
        names = _DESCRIBED + ("regions",) * has_regions(self.record.dtype) + ("mesh",) * mesh
        return {name: _plain(getattr(self, name)) for name in names}

    def _named(self, field: str, names: tuple[str, ...]) -> dict[str, float]:
        return dict(zip(names, self.record[field].tolist(), strict=True))

    def __getattr__(self, name: str) -> Any:
        """A head's output that has no property of its own."""
        if name not in fercore.HEAD_FIELDS:
            raise AttributeError(f"a Face has no attribute {name!r}")
        names = self.schema.columns.get(name)
        return self._named(name, names) if names else self.record[name].tolist()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Face):
            return NotImplemented
        return self.schema == other.schema and self.record.tobytes() == other.record.tobytes()

    def __hash__(self) -> int:
        return hash(self.record.tobytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return Face, (self.record, self.schema, self.mesh)

    def __repr__(self) -> str:
        track = "" if self.track_id is None else f", track_id={self.track_id}"
        box = tuple(round(value) for value in self.box)
        return f"Face({self.expression!r}, confidence={self.confidence:.2f}, box={box}{track})"


def label_at(labels: tuple[str, ...], index: int) -> str | None:
    return None if index < 0 else labels[index]


def has_regions(record_type: np.dtype[Any]) -> bool:
    return "vote" in (record_type.fields or ())


def is_visible(visibility: float) -> bool | None:
    return None if math.isnan(visibility) else visibility >= 0.5


def covered_parts(eyes_visible: bool | None, mouth_visible: bool | None) -> str:
    """Such as "mouth covered"; empty if nothing is."""
    parts = ["eyes"] * (eyes_visible is False) + ["mouth"] * (mouth_visible is False)
    return " and ".join(parts) + " covered" if parts else ""


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Pose | Regions):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value
