"""What a report is made from."""

from __future__ import annotations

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
