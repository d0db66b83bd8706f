"""One video's expressions over time, as a picture."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ferpy.figures import FIGURE_SUFFIXES, save_figure
from ferpy.files import Kind, Output
from ferpy.fonts import lettering
from ferpy.palette import css_colours
from ferpy.report.recording import Recording
from ferpy.report.timeline import TIME, Track

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

TIMELINE = Kind("timeline", FIGURE_SUFFIXES)

_MOST_PANELS = 12
_MOST_POINTS = 600  # more would be a blur
_LETTERS_ACROSS = 120  # of markers' names
_FEWEST_LETTERS = 6
_EPISODE_STRIP = (1.05, 0.08)  # its bottom and height, above the scores


def write_timeline(
    output: Output, recording: Recording, provenance: Mapping[str, Any] | None = None
) -> None:
    """A panel for each of the longest tracks: its scores, with its episodes above them."""
    save_figure(_figure(recording), output, 110, json.dumps(provenance or {}, default=str))


def _figure(recording: Recording) -> Figure:
    from matplotlib.figure import Figure

    timeline, tracks = recording.timeline, recording.timeline.tracks
    shown = sorted(list(tracks)[:_MOST_PANELS])
    figure = Figure((10, 1.4 + 1.7 * max(len(shown), 1)), layout="constrained")
    panels = figure.subplots(max(len(shown), 1), sharex=True, squeeze=False)[:, 0]
    for panel, track_id in zip(panels, shown, strict=False):
        _draw_track(panel, recording, track_id, tracks[track_id])
    _draw_markers(panels, recording)
    if recording.start < recording.end:
        panels[-1].set_xlim(recording.start, recording.end)
    panels[-1].set_xlabel("seconds")

    title = recording.file if shown else f"{recording.file}: no face"
    if len(shown) < (total := max(len(tracks), len(recording.summary))) and shown:
        title += f" (the {len(shown)} longest of {total} tracks)"
    _write(figure.suptitle(""), title)
    if shown:
        blanks = [" "] * len(timeline.labels)
        lines = panels[0].lines[: len(blanks)]
        legend = figure.legend(lines, blanks, loc="outside lower center", ncols=8, frameon=False)
        for text, label in zip(legend.get_texts(), timeline.labels, strict=True):
            text.set_fontsize(9)
            _write(text, label)
    return figure


def _draw_track(panel: Axes, recording: Recording, track_id: int, track: Track) -> None:
    timeline, colours = recording.timeline, css_colours(recording.timeline.labels)
    track = Track(track.bins.thinned(_MOST_POINTS))
    gaps, scores = np.flatnonzero(track.follows_gap), timeline.columns("expressions")
    mean, low, high = (
        np.insert(values, gaps, np.nan, axis=0)
        for values in (track.bins.mean, track.bins.low, track.bins.high)
    )
    times, known = mean[:, TIME], np.pad(np.isfinite(mean[:, scores.start]), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]  # a line cannot show these
    for column, label in enumerate(timeline.labels, scores.start):
        colour = colours[label]
        panel.plot(times, mean[:, column], color=colour, linewidth=1.5)
        panel.scatter(times[alone], mean[alone, column], 4, colour)
        if len(track.bins) < track.frames:
            band = times, low[:, column], high[:, column]
            panel.fill_between(*band, color=colour, alpha=0.25, linewidth=0.5)
    episodes = [row for row in recording.episodes if row["track_id"] == track_id]
    spans = [(row["onset"], row["offset"] - row["onset"]) for row in episodes]
    painted = [colours[row["expression"]] for row in episodes]
    panel.broken_barh(spans, _EPISODE_STRIP, color=painted, linewidth=0.5)
    panel.set(ylabel=f"track {track_id}", ylim=(0, sum(_EPISODE_STRIP)), yticks=(0, 0.5, 1))
    panel.spines[["top", "right"]].set_visible(False)


def _draw_markers(panels: np.ndarray, recording: Recording) -> None:
    markers = sorted(
        (max(start, recording.start), min(end, recording.end), name)
        for name, start, end in recording.timeline.markers
        if start <= recording.end and end >= recording.start
    )
    spans = [(start, end - start) for start, end, _ in markers]
    for panel in panels:
        upright = panel.get_xaxis_transform()
        panel.broken_barh(spans, (0, 1), transform=upright, fc="0.95", ec="0.85", zorder=0)
    letter_seconds = (recording.end - recording.start or 1) / _LETTERS_ACROSS
    starts = [start for start, _ in spans]
    for (start, _, name), room in zip(markers, np.diff([*starts, recording.end]), strict=True):
        if (letters := int(room / letter_seconds)) >= min(len(name) + 1, _FEWEST_LETTERS):
            place = panels[0].get_xaxis_transform()
            text = panels[0].text(start, 1.03, "", transform=place, fontsize=9, color="0.3")
            _write(text, name if len(name) < letters else f"{name[: letters - 2]}...")


def _write(text: Text, words: str) -> None:
    """Users' names are never formulas, and get a font that has their letters."""
    words, font = lettering(" ".join(words.split()))
    text.set(text=words, parse_math=False, usetex=False)
    text.get_fontproperties().set_file(font)
