"""The data that the report's page draws, ready for JSON."""

import math
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from ferpy.palette import css_colours
from ferpy.report.group import Group, Response
from ferpy.report.recording import Recording
from ferpy.report.timeline import TIME, Timeline, Track

_MISSING = 255  # the byte that stands for NaN; the others span a curve's range


def content(recordings: Iterable[Recording], provenance: Mapping[str, Any]) -> dict[str, Any]:
    """Holds one of `recordings` at a time."""
    layout, group, packed = Timeline(()), Group(), list[dict[str, Any]]()
    for recording in recordings:
        if packed and recording.timeline.panels != layout.panels:
            raise ValueError("a report's recordings must all be read by one model")
        layout = recording.timeline
        group.add(recording.timeline)
        packed.append(_recording(recording))
    folder = _shared_folder([recording["file"] for recording in packed])
    for each in packed:
        each["file"] = each["file"].removeprefix(folder)
    colours = css_colours(layout.labels)
    return {
        "panels": layout.panels,
        "colours": [colours[label] for label in layout.labels],
        "recordings": packed,
        "responses": [_response(response, layout) for response in group.responses()],
        "provenance": _flattened(provenance),
    }


def _shared_folder(files: list[str]) -> str:
    """It tells no two recordings apart, and may say more than its owner wants to pass on."""
    if any("://" in file for file in files):
        return ""
    levels = zip(*(file.rstrip("/").split("/")[:-1] for file in files), strict=False)
    return "".join(
        f"{names[0]}/" for names in takewhile(lambda names: len(set(names)) == 1, levels)
    )


def _recording(recording: Recording) -> dict[str, Any]:
    timeline = recording.timeline
    tracks = {id_: _track(track, timeline) for id_, track in timeline.tracks.items()}
    for track in tracks.values():
        track["episodes"] = []
    for row in recording.episodes:
        if row["track_id"] in tracks:
            times = (round(row[column], 3) for column in ("onset", "peak", "offset"))
            episode = [timeline.labels.index(row["expression"]), *times]
            tracks[row["track_id"]]["episodes"].append(episode)
    for row in recording.summary:
        if row["track_id"] in tracks:
            tracks[row["track_id"]]["summary"] = _summary(row, timeline.labels)
    for row in recording.marker_summary:
        if row["track_id"] in tracks:
            summary = {"marker": row["marker"], **_summary(row, timeline.labels)}
            tracks[row["track_id"]].setdefault("byMarker", []).append(summary)
    for id_, jpeg in (recording.portraits or {}).items():
        if id_ in tracks:
            tracks[id_]["portrait"] = b64encode(jpeg).decode()
    seen = {row["track_id"] for row in recording.summary if row["frames"]}
    return {
        "file": recording.file,
        "start": _number(recording.start),
        "end": _number(recording.end),
        "error": recording.error,
        "markers": timeline.markers,
        "tracks": [{"id": id_, **track} for id_, track in tracks.items()],
        "shorterTracks": len(seen - set(tracks)),
    }


def _summary(row: Mapping[str, Any], labels: Sequence[str]) -> dict[str, Any]:
    return {
        "usable": _number(row["usable_share"]),
        "valence": _number(row["valence"]),
        "shares": [_number(row[f"share_{label}"]) for label in labels],
    }


def _track(track: Track, timeline: Timeline) -> dict[str, Any]:
    bins = track.bins
    mean, (unseen, poor) = bins.mean, track.losses
    thinned = len(bins) < track.frames
    curves = {}
    for panel in timeline.panels:
        shown = {"mean": mean, "low": bins.low, "high": bins.high} if thinned else {"mean": mean}
        if panel == "units":  # a heat map has room for one value, and peaks matter most
            shown = {"high": bins.high}
        curves[panel] = _curves(shown, timeline.columns(panel))
    return {
        "frames": track.frames,
        "frameSeconds": track.frame_seconds,
        "binSeconds": bins.width if thinned else None,
        "first": b64encode(bins.low[:, TIME].astype("<f4").tobytes()).decode(),
        "last": b64encode(bins.high[:, TIME].astype("<f4").tobytes()).decode(),
        "afterGap": np.flatnonzero(track.follows_gap).tolist(),
        "unseen": _packed(np.ceil(unseen * 100) / 100),  # rounded up, so that one frame shows
        "poor": _packed(np.ceil(poor * 100) / 100),
        "curves": curves,
    }


def _response(response: Response, layout: Timeline) -> dict[str, Any]:
    shown = {"mean": response.mean, "deviation": response.deviation}
    return {
        "marker": response.marker,
        "duration": response.duration,
        "times": response.times.tolist(),
        "tracks": {
            panel: response.tracks[:, layout.columns(panel)].max(axis=1, initial=0).tolist()
            for panel in layout.panels
        },
        "curves": {panel: _curves(shown, layout.columns(panel)) for panel in layout.panels},
    }


def _curves(statistics: Mapping[str, np.ndarray], columns: slice) -> dict[str, Any]:
    return {name: list(map(_packed, values[:, columns].T)) for name, values in statistics.items()}


def _packed(curve: np.ndarray) -> tuple[float, float, str] | None:
    """The least and greatest value, and a byte for each; None if there is no value at all."""
    known = np.isfinite(curve)
    if not known.any():
        return None
    low, high = float(curve[known].min()), float(curve[known].max())
    steps = np.rint((curve - low) / (high - low or 1) * (_MISSING - 1))
    packed = np.where(known, steps, _MISSING).astype(np.uint8)
    return round(low, 4), round(high, 4), b64encode(packed.tobytes()).decode()


def _number(value: float | None) -> float | None:
    return round(float(value), 4) if value is not None and math.isfinite(value) else None


def _flattened(settings: Mapping[str, Any]) -> list[tuple[str, str]]:
    rows = []
    for name, value in settings.items():
        if isinstance(value, Mapping):
            rows += _flattened(value)
        elif value not in (None, (), []):
            rows.append((name, str(value)))
    return rows
