"""What an analysis returns. Coordinates are pixels of the image, x right and y down."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np

import fercore
from ferpy.events import Event
from ferpy.face import Face as Face
from ferpy.face import Regions as Regions
from ferpy.face import covered_parts as covered_parts
from ferpy.face import has_regions, label_at
from ferpy.rows import RowFormat

if TYPE_CHECKING:
    import pandas
    from numpy.typing import ArrayLike

_MOST_ROWS_SHOWN = 60
_COLUMNS_SHOWN = (
    *("face", "track_id", "expression", "confidence", "valence", "quality"),
    *("yaw", "pitch", "roll", "x0", "y0", "x1", "y1"),
)
_MESH_PLACE = 6  # the numbers at the start of a mesh code that are in pixels


class _Field:
    """A field of the records, as an array with a row for each face. Writing to it changes them."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, faces: Faces, owner: type | None = None) -> np.ndarray:
        return self if faces is None else faces.records[self._name]


class Faces(Sequence[Face]):
    """The faces of one image, largest first, as a sequence and as parallel arrays.

    A slice, a mask or a list of indices gives a `Faces`. `left_out` counts the faces of a tracked
    frame that were past `max_faces`.
    """

    __slots__ = ("_meshes", "left_out", "records", "schema")

    boxes = _Field("box")  # (n, 4): x0, y0, x1, y1
    landmarks = _Field("landmarks")  # (n, 5, 2)
    scores = _Field("scores")  # (n, labels); a row sums to 1, or is NaN
    raw_scores = _Field("raw_scores")  # (n, labels), before a tracker's smoothing
    valences = _Field("valence")
    qualities = _Field("quality")
    poses = _Field("pose")  # (n, 3): yaw, pitch, roll
    action_units = _Field("action_units")  # (n, unit_names)
    blendshapes = _Field("blendshapes")  # (n, blendshape_names)
    detection_scores = _Field("detection_score")
    rotations = _Field("rotation")
    eyes_visibilities = _Field("eyes_visibility")  # probabilities
    mouth_visibilities = _Field("mouth_visibility")
    track_ids = _Field("track_id")  # -1 without a tracker

    def __init__(
        self,
        records: np.ndarray,
        schema: fercore.Schema,
        meshes: fercore.Model | np.ndarray,
        left_out: int = 0,
    ) -> None:
        """`meshes` are the faces' own, or the model that can compute them."""
        self.records, self.schema, self._meshes, self.left_out = records, schema, meshes, left_out

    @staticmethod
    def join(parts: Iterable[Faces | Face]) -> Faces:
        """All of `parts` in their order. They must come from one model, with the same options."""
        every = [part if isinstance(part, Faces) else _alone(part) for part in parts]
        if not every:
            raise ValueError("there are no faces to join")
        first = every[0]
        schema, record_type = first.schema, first.records.dtype
        if any(
            (part.schema is not schema and part.schema != schema)
            or part.records.itemsize != record_type.itemsize
            for part in every
        ):
            raise ValueError("faces from different models or options cannot be joined")
        # np.concatenate compares record types field by field, which takes far longer.
        joined = bytearray().join([part.records.tobytes() for part in every])
        meshes = first._meshes
        if not all(isinstance(part._meshes, fercore.Model) for part in every):
            meshes = np.concatenate([part.meshes for part in every])
        left_out = sum(part.left_out for part in every)
        return Faces(np.frombuffer(joined, record_type), schema, meshes, left_out)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.schema.labels

    @property
    def unit_names(self) -> tuple[str, ...]:
        return self.schema.unit_names

    @property
    def blendshape_names(self) -> tuple[str, ...]:
        return self.schema.blendshape_names

    @property
    def expressions(self) -> list[str | None]:
        """None for a face that cannot be read."""
        labels = self.labels
        return [label_at(labels, index) for index in self.records["expression"].tolist()]

    @property
    def readable(self) -> np.ndarray:
        """(n,) bool: which faces have an expression."""
        return self.records["expression"] >= 0

    @property
    def confidences(self) -> np.ndarray:
        return self.scores.max(1)

    @property
    def meshes(self) -> np.ndarray:
        """(n, 478, 3) in pixels, in MediaPipe's numbering; computed when first read."""
        if isinstance(self._meshes, fercore.Model):
            self._meshes = self._meshes.meshes(self.records)
        return self._meshes

    @property
    def regions(self) -> list[Regions] | None:
        """If they were asked for."""
        if not has_regions(self.records.dtype):
            return None
        return [regions for face in self if (regions := face.regions)]

    def with_records(self, records: np.ndarray) -> Faces:
        """The same faces in the same places, with other readings."""
        return Faces(records, self.schema, self._meshes, self.left_out)

    def with_scores(self, scores: ArrayLike) -> Faces:
        """A copy with other (n, labels) `scores`, from which expression and valence follow."""
        records = self.records.copy()
        records["scores"] = scores
        return self.with_records(self.schema.conclude(records))

    def scaled(self, factor: float) -> Faces:
        """A copy for the same image at `factor` times its size."""
        records, meshes = self.records.copy(), self._meshes
        for pixels in records["box"], records["landmarks"], records["mesh_code"][:, :_MESH_PLACE]:
            pixels *= factor
        if isinstance(meshes, np.ndarray):
            meshes = meshes * np.float32(factor)
        return Faces(records, self.schema, meshes, self.left_out)

    def to_dict(self, *, mesh: bool = False) -> dict[str, Any]:
        """Ready for `json.dumps`: `faces` is a list of `Face.to_dict`, beside `left_out`."""
        return {"faces": [face.to_dict(mesh=mesh) for face in self], "left_out": self.left_out}

    def to_pandas(self, extras: Iterable[str] = ()) -> pandas.DataFrame:
        """A row for each face, with the columns of `ferpy analyze`.

        `extras` adds those of "raw", "blendshapes" and "mesh".
        """
        layout = RowFormat(self.schema, extras, regions=has_regions(self.records.dtype))
        return layout.to_pandas(layout.rows(None, self) if self else [])

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[Face]:
        return map(self._face, range(len(self.records)))

    def _face(self, index: SupportsIndex) -> Face:
        meshes = self._meshes
        mesh = meshes[index] if isinstance(meshes, np.ndarray) else meshes
        return Face(self.records[index], self.schema, mesh)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Face: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> Faces: ...
    def __getitem__(self, index: Any) -> Face | Faces:
        if isinstance(index, int | np.integer):
            return self._face(int(index))
        if not isinstance(index, slice):
            index = np.asarray(index)
            if index.ndim != 1 or (index.size and index.dtype.kind not in "biu"):
                raise TypeError("index faces by a number, a slice, a mask or a list of numbers")
            index = index if index.size else index.astype(int)
        meshes = self._meshes[index] if isinstance(self._meshes, np.ndarray) else self._meshes
        return Faces(self.records[index], self.schema, meshes, self.left_out)

    def __reduce__(self) -> tuple[Any, ...]:
        # With the meshes, since the model that is built in where this is unpickled may be another.
        return Faces, (self.records, self.schema, self.meshes, self.left_out)

    def __repr__(self) -> str:
        left_out = f", left_out={self.left_out}" if self.left_out else ""
        return f"Faces({list(self)}{left_out})"

    def _repr_html_(self) -> str:
        layout = RowFormat(self.schema)
        columns = (*_COLUMNS_SHOWN, *layout.score_columns)
        shown = self[:_MOST_ROWS_SHOWN]
        lines = [_html_row("th", columns)] + [
            _html_row("td", [row[layout.index[column]] for column in columns])
            for row in (layout.rows(None, shown) if shown else ())
        ]
        caption = f"{len(self)} face{'s' * (len(self) != 1)}"
        caption += f", of which the first {len(shown)}" * (len(shown) < len(self))
        caption += f"; {self.left_out} left out" * bool(self.left_out)
        return f"<table><caption>{caption}</caption>{''.join(lines)}</table>"


def _alone(face: Face) -> Faces:
    if not isinstance(face, Face):
        raise TypeError(f"expected Faces or a Face, not {type(face).__name__}")
    mesh = face._mesh[None] if isinstance(face._mesh, np.ndarray) else face._mesh
    return Faces(np.asarray(face.record).reshape(1), face.schema, mesh)


def _html_row(tag: str, cells: Iterable[Any]) -> str:
    texts = (
        "" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else html.escape(str(cell))
        for cell in cells
    )
    return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"


class Frame:
    """One analysed frame of a video or camera."""

    __slots__ = ("_image", "events", "faces", "index", "time")

    def __init__(
        self,
        index: int,
        time: float,
        faces: Faces,
        image: Callable[[], np.ndarray],
        events: Iterable[Event] = (),
    ) -> None:
        self.index = index  # among all the source's frames, from 0
        self.time = time  # seconds from the start
        self.faces = faces
        self.events = list(events)  # those that this frame confirmed; their times are earlier
        self._image = image

    @property
    def image(self) -> np.ndarray:
        """The upright (h, w, 3) BGR picture, converted when asked for."""
        return self._image()

    def __repr__(self) -> str:
        return f"Frame(index={self.index}, time={self.time:.3f}, faces={self.faces})"
