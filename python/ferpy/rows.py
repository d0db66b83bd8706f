"""Results as a flat table: a row for each face, and one for an image or frame without any."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

import fercore
from ferpy.face import REGION_FIELDS, Pose, has_regions, is_visible

if TYPE_CHECKING:
    import pandas

Row = tuple[Any, ...]

EXTRAS = ("raw", "blendshapes", "mesh", "regions")
_LEADING: dict[str, type] = {
    "file": str,
    "frame": int,
    "time": float,
    "faces": int,
    "face": int,
    "track_id": int,
    "expression": str,
    "confidence": float,
}
_POINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
_DECIMALS = {"box": 1, "landmarks": 1, "mesh": 2, "pose": 2, "scores": 5, "visibility": 12}
_USUAL_DECIMALS = 4
_EYES, _MOUTH, _FIRST_SCORE = 5, 6, 7  # among the numbers of a row


class _Faces(Protocol):
    records: np.ndarray
    left_out: int

    @property
    def meshes(self) -> np.ndarray: ...


class _Group(NamedTuple):
    """The columns that one field of the records fills."""

    field: str
    names: Sequence[str]
    by_label: bool = False

    @property
    def decimals(self) -> int:
        return _DECIMALS.get(self.field.rpartition("_")[2], _USUAL_DECIMALS)


class RowFormat:
    """The columns for a model's schema, and rows in their order. An unknown value is None.

    `extras` are any of "raw", "blendshapes", "mesh" and "regions". `index` finds a column by name.
    """

    def __init__(
        self, schema: fercore.Schema, extras: Iterable[str] = (), *, regions: bool = False
    ) -> None:
        wanted = {extras} if isinstance(extras, str) else set(extras)
        if not wanted <= set(EXTRAS):
            raise ValueError(f"extra columns must be among {', '.join(EXTRAS)}")
        self.extras = tuple(e for e in EXTRAS if e in wanted or (e == "regions" and regions))
        self.schema, self.labels = schema, schema.labels
        self._regions = "regions" in self.extras
        self._groups = list(_groups(schema, self.extras))

        trailing: dict[str, type] = {"vote": str} if self._regions else {}
        trailing |= {"left_out": int, "error": str}
        taken = {
            *_LEADING,
            *trailing,
            *(n for g in self._groups if not g.by_label for n in g.names),
        }
        named = {
            group.field: _unique(group.names, taken) if group.by_label else tuple(group.names)
            for group in self._groups
        }
        self.types = _LEADING | {name: float for names in named.values() for name in names}
        self.types |= trailing | {"eyes_visible": bool, "mouth_visible": bool}
        self.columns = tuple(self.types)
        if len(self.columns) != len(_LEADING) + sum(map(len, named.values())) + len(trailing):
            raise ValueError("the model gives two columns the same name")
        self.index = {name: index for index, name in enumerate(self.columns)}
        self.score_columns, self.unit_columns = named["scores"], named["action_units"]

        self._steps = np.array([10.0**g.decimals for g in self._groups for _ in g.names])
        record_type = schema.dtype(regions=True)  # the regions come last, and move no other field
        starts = {name: about[1] // 4 for name, about in (record_type.fields or {}).items()}
        self._gather = np.array(  # the mesh comes after the record, and so counts from the end
            [
                starts.get(group.field, -len(group.names)) + offset
                for group in self._groups
                for offset in range(len(group.names))
            ]
        )

    def rows(
        self, file: str | None, faces: _Faces, frame: int | None = None, time: float | None = None
    ) -> list[Row]:
        """For one photo or frame."""
        return self.block(file, faces, [frame], [time], [len(faces.records)], [faces.left_out])

    def block(
        self,
        file: str | None,
        faces: _Faces,
        frames: Iterable[int | None],
        times: Iterable[float | None],
        counts: Sequence[int],
        left_outs: Iterable[int] | None = None,
    ) -> list[Row]:
        """For many frames at once, each of which has its count of the joined `faces`."""
        cells, rows = self._cells(faces), []
        left_outs = [0] * len(counts) if left_outs is None else left_outs
        for frame, time, count, left_out in zip(frames, times, counts, left_outs, strict=True):
            start = (file, frame, None if time is None else round(time, 6), count)
            for rank in range(count):
                rows.append((*start, rank, *next(cells), left_out, None))
            if not count:
                rows.append((*start, *(None,) * (len(self.columns) - len(start) - 2), 0, None))
        return rows

    def _cells(self, faces: _Faces) -> Iterator[list[Any]]:
        """For each face, its cells from `track_id` up to `left_out`."""
        records = faces.records
        if self._regions and not has_regions(records.dtype):
            raise ValueError("these faces were read without their regions")
        numbers = np.frombuffer(records.tobytes(), np.float32).reshape(len(records), -1)
        if "mesh" in self.extras:
            numbers = np.hstack([numbers, faces.meshes.reshape(len(records), -1)])
        rounded = np.rint(numbers.take(self._gather, 1) * self._steps) / self._steps + 0.0  # no -0
        names = (*self.labels, None)  # -1 is no label
        votes = records["vote"].tolist() if self._regions else None
        for index, (cells, track_id, best) in enumerate(
            zip(
                rounded.tolist(),
                records["track_id"].tolist(),
                records["expression"].tolist(),
                strict=True,
            )
        ):
            cells[_EYES], cells[_MOUTH] = is_visible(cells[_EYES]), is_visible(cells[_MOUTH])
            if cells[_EYES] is None or cells[_MOUTH] is None or math.isnan(sum(cells)):
                cells = [None if cell != cell else cell for cell in cells]
            if votes:
                cells.append(names[votes[index]])
            confidence = None if best < 0 else cells[_FIRST_SCORE + best]
            yield [None if track_id < 0 else track_id, names[best], confidence, *cells]

    def error_row(self, file: str, message: str) -> Row:
        return (file, *(None,) * (len(self.columns) - 2), message)

    def to_pandas(self, rows: Iterable[Row]) -> pandas.DataFrame:
        return to_pandas(self.types, rows)


def to_pandas(types: Mapping[str, type], rows: Iterable[Row]) -> pandas.DataFrame:
    """`types` has the columns in their order."""
    try:
        import pandas
    except ImportError:
        raise ImportError("tables need pandas: pip install pandas") from None
    dtypes = {str: "string", int: "Int64", float: "float64", bool: "boolean"}
    table = pandas.DataFrame(list(rows), columns=list(types))
    return table.astype({column: dtypes[kind] for column, kind in types.items()})


def _groups(schema: fercore.Schema, extras: Sequence[str]) -> Iterator[_Group]:
    yield _Group("box", ("x0", "y0", "x1", "y1"))
    yield _Group("detection_score", ["detection_score"])
    yield _Group("eyes_visibility", ["eyes_visible"])
    yield _Group("mouth_visibility", ["mouth_visible"])
    yield _Group("scores", schema.labels, by_label=True)
    yield _Group("landmarks", [f"{point}_{axis}" for point in _POINTS for axis in "xy"])
    yield _Group("valence", ["valence"])
    for field in fercore.HEAD_FIELDS:
        if field not in EXTRAS or field in extras:
            yield _Group(field, _head_columns(schema, field))
    if "raw" in extras:
        yield _Group("raw_scores", [f"raw_{label}" for label in schema.labels], by_label=True)
    if "mesh" in extras:
        points = range(fercore.MESH_POINTS)
        yield _Group("mesh", [f"mesh_{point}_{axis}" for point in points for axis in "xyz"])
    for region, field in REGION_FIELDS.items() if "regions" in extras else ():
        yield _Group(field, [f"{region}_{label}" for label in schema.labels], by_label=True)


def _head_columns(schema: fercore.Schema, field: str) -> Sequence[str]:
    if field == "pose":
        return Pose._fields
    shape = schema.dtype()[field].shape
    numbered = [f"{field}_{index}" for index in range(shape[0])] if shape else [field]
    return schema.columns.get(field, numbered)


def _unique(names: Iterable[str], taken: set[str]) -> tuple[str, ...]:
    """A user's label may be "face", which is taken."""
    found = []
    for name in names:
        while name in taken:
            name = f"score_{name}"
        taken.add(name)
        found.append(name)
    return tuple(found)
