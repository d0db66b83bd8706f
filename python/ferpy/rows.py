"""Results as a flat table: a row for each face, and one for an image or frame without any."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ferpy.results import Faces, is_visible

if TYPE_CHECKING:
    import pandas

Row = tuple[Any, ...]

_LEADING: dict[str, type] = {
    "file": str,
    "frame": int,
    "time": float,
    "faces": int,
    "face": int,
    "track_id": int,
    "expression": str,
    "confidence": float,
    **dict.fromkeys(("x0", "y0", "x1", "y1", "detection_score"), float),
    "eyes_visible": bool,
    "mouth_visible": bool,
}
_POINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
FILE, FRAME, TIME, FACES, FACE, TRACK_ID, EXPRESSION, CONFIDENCE, X0 = range(9)
EYES_VISIBLE, MOUTH_VISIBLE, FIRST_SCORE = range(len(_LEADING) - 2, len(_LEADING) + 1)
ERROR = -1


class RowFormat:
    """The columns for a model's labels, and rows in their order."""

    def __init__(self, labels: Sequence[str], regions: bool = False) -> None:
        self.labels = tuple(labels)
        trailing: dict[str, type] = {f"{p}_{axis}": float for p in _POINTS for axis in "xy"}
        if regions:
            trailing |= {
                f"{r}_{label}": float for r in ("eyes", "mouth", "whole") for label in labels
            }
            trailing["vote"] = str
        trailing["error"] = str
        self.types = dict(_LEADING)
        for column in labels:
            while column in self.types or column in trailing:  # a user's label may be "face"
                column = f"score_{column}"
            self.types[column] = float
        self.types |= trailing
        self.columns = tuple(self.types)

    def rows(
        self, file: str | None, faces: Faces, frame: int | None = None, time: float | None = None
    ) -> list[Row]:
        start = (file, frame, None if time is None else round(time, 6), len(faces))
        rows = []
        for index, record in enumerate(faces.records.tolist()):
            track_id, box, landmarks, detection, eyes, mouth, scores, _ = record
            scores = scores.tolist()
            best = scores.index(max(scores))
            scores = _rounded(scores, 1e5)
            regions: list[Any] = []
            if faces.regions:
                *parts, vote = faces.regions[index]
                regions = [*_rounded((v for part in parts for v in part.values()), 1e5), vote]
            rows.append(
                (
                    *start,
                    index,
                    None if track_id < 0 else track_id,
                    self.labels[best],
                    scores[best],
                    *_rounded(box.tolist(), 10),
                    round(detection, 4),
                    is_visible(eyes),
                    is_visible(mouth),
                    *scores,
                    *_rounded(landmarks.ravel().tolist(), 10),
                    *regions,
                    None,
                )
            )
        return rows or [start + (None,) * (len(self.columns) - len(start))]

    def error_row(self, file: str, message: str) -> Row:
        return (file, *(None,) * (len(self.columns) - 2), message)

    def to_pandas(self, rows: Iterable[Row]) -> pandas.DataFrame:
        try:
            import pandas
        except ImportError:
            raise ImportError("tables need pandas: pip install pandas") from None
        dtypes = {str: "string", int: "Int64", float: "float64", bool: "boolean"}
        table = pandas.DataFrame(list(rows), columns=list(self.columns))
        return table.astype({column: dtypes[kind] for column, kind in self.types.items()})


def _rounded(values: Iterable[float], steps: float) -> list[float]:
    return [round(value * steps) / steps for value in values]  # round(value, n) is far slower
