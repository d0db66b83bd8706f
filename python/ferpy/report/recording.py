"""What a report is made from."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ferpy.report.timeline import Timeline


class Recording(NamedTuple):
    """One video's results. Rows are those of the tables that `ferpy analyze` writes."""

    file: str
    timeline: Timeline
    start: float  # seconds, of the first and the last frame that were analysed
    end: float
    summary: Sequence[Mapping[str, Any]] = ()  # a row for each track
    marker_summary: Sequence[Mapping[str, Any]] = ()  # a row for each track and marker
    episodes: Sequence[Mapping[str, Any]] = ()
    portraits: Mapping[int, bytes] | None = None  # a JPEG for each track, only if asked for
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        portraits = [
            (id_, b64encode(jpeg).decode()) for id_, jpeg in (self.portraits or {}).items()
        ]
        return self._asdict() | {"timeline": self.timeline.to_dict(), "portraits": portraits}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Recording:
        portraits = {id_: b64decode(text) for id_, text in saved["portraits"]}
        timeline = Timeline.from_dict(saved["timeline"])
        return cls(**{**saved, "timeline": timeline, "portraits": portraits or None})
