"""One video's readings over time, in a bounded amount of memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ferpy.report.bins import Bins

POSE = ("yaw", "pitch", "roll")
STEP, TIME, USABLE, FIRST_READING = range(4)  # the columns of a track's bins

_FINEST_BIN = 2.0**-10  # seconds
_MOST_BINS = 5000  # for all of a video's tracks together: an hour of one face in bins of a second
_FEWEST_BINS = 32  # that a track in a crowd is thinned to
_MOST_TRACKS = 32
_TRACK_OVER_AFTER = 120.0  # seconds unseen, after which a short track may be dropped
_BATCH = 2048  # frames of a track that wait to be binned together
_MOST_WAITING = 8 * _BATCH
_MARKER_BINS = 48  # at most, across a marker and its margins
_FINEST_MARKER_BIN = 2.0**-4  # seconds; longer than a frame at usual rates
_LEAST_MARGIN = 1.0  # seconds shown before and after a marker


@dataclass
class Track:
    """A face's bins from the video's start, and from the start of each marker, by its name."""

    bins: Bins
    around: dict[str, Bins] = field(default_factory=dict)

    @property
    def frames(self) -> int:
        return int(self.bins.count[:, STEP].sum())

    @property
    def frame_seconds(self) -> float:
        """The mean time from one analysed frame to the next."""
        span = self.bins.high[-1] - self.bins.low[0]
        return float(span[TIME] / max(span[STEP], 1))

    @property
    def follows_gap(self) -> np.ndarray:
        """For each bin, whether the face went unseen since the bin before."""
        return np.append(False, self.bins.low[1:, STEP] - self.bins.high[:-1, STEP] > 1)

    @property
    def losses(self) -> tuple[np.ndarray, np.ndarray]:
        """For each bin, the shares of its frames that lack the face, and that were too poor."""
        frames = self.bins.high[:, STEP] - self.bins.low[:, STEP] + 1
        seen, usable = self.bins.count[:, STEP], self.bins.total[:, USABLE]
        return 1 - seen / frames, (seen - usable) / frames


class Timeline:
    """Keeps each reading's mean, least and greatest value in bins that widen as a video goes on.

    So a peak or a gap of a single frame still shows. `markers` are this video's (name, start,
    end) in seconds; the readings around them keep their own, finer bins.
    """

    def __init__(
        self,
        labels: Sequence[str],
        unit_names: Sequence[str] = (),
        markers: Iterable[tuple[str, float, float]] = (),
    ) -> None:
        self.labels, self.unit_names = tuple(labels), tuple(unit_names)
        self.markers = [(name, float(start), float(end)) for name, start, end in markers]
        self._starts, ends = np.reshape([marker[1:] for marker in self.markers], (-1, 2)).T
        margins = np.maximum(_LEAST_MARGIN, (ends - self._starts) / 4)
        self._windows = np.stack([self._starts - margins, ends + margins])
        self._tracks: dict[int, Track] = {}
        self._waiting: dict[int, list[np.ndarray]] = {}
        self._waiting_frames = 0

    @property
    def panels(self) -> dict[str, tuple[str, ...]]:
        """The readings' names by kind, in the order of their columns."""
        return {
            "expressions": self.labels,
            "valence": ("valence",),
            "units": self.unit_names,
            "pose": POSE,
            "quality": ("quality",),
        }

    def columns(self, panel: str) -> slice:
        """Where a kind of reading is in a track's bins."""
        counts = [len(names) for names in self.panels.values()]
        position = list(self.panels).index(panel)
        first = FIRST_READING + sum(counts[:position])
        return slice(first, first + counts[position])

    def add(
        self,
        track_id: int,
        steps: np.ndarray,
        times: np.ndarray,
        *,
        scores: np.ndarray,
        valences: np.ndarray,
        action_units: np.ndarray,
        poses: np.ndarray,
        qualities: np.ndarray,
        usable: np.ndarray,
    ) -> None:
        """Take any number of frames of one track, as arrays with a row for each.

        `steps` number the analysed frames one by one, so a jump means that the face was not seen.
        Of a frame that is not `usable`, only the pose and the quality are kept.
        """
        if not len(times):
            return
        shown = np.column_stack([scores, valences, action_units])
        shown = np.where(np.asarray(usable, bool)[:, None], shown, np.nan)
        block = np.column_stack([steps, times, usable, shown, poses, qualities])
        if block.shape[1] != FIRST_READING + sum(map(len, self.panels.values())):
            raise ValueError("the arrays' columns do not match this timeline's labels and units")
        self._waiting.setdefault(int(track_id), []).append(block)
        self._waiting_frames += len(block)
        if self._waiting_frames >= min(_BATCH * len(self._waiting), _MOST_WAITING):
            self._bin_waiting()

    @property
    def tracks(self) -> dict[int, Track]:
        """The longest tracks by their ids, longest first."""
        self._bin_waiting()
        return {id_: self._tracks[id_] for id_ in self._longest(self._tracks)[:_MOST_TRACKS]}

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        tracks = [
            (id_, track.bins.to_text(), {name: b.to_text() for name, b in track.around.items()})
            for id_, track in self.tracks.items()
        ]
        names = {"labels": self.labels, "unit_names": self.unit_names}
        return {**names, "markers": self.markers, "tracks": tracks}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Timeline:
        timeline = cls(saved["labels"], saved["unit_names"], saved["markers"])
        for id_, bins, around in saved["tracks"]:
            around = {name: Bins.from_text(text) for name, text in around.items()}
            timeline._tracks[id_] = Track(Bins.from_text(bins), around)
        return timeline

    def _bin_waiting(self) -> None:
        if not self._waiting:
            return
        for track_id, blocks in self._waiting.items():
            self._bin(track_id, np.concatenate(blocks))
        self._waiting, self._waiting_frames = {}, 0
        self._drop_short_tracks()
        self._thin()

    def _bin(self, track_id: int, block: np.ndarray) -> None:
        times, values = block[:, TIME], block.astype(np.float32)
        if track := self._tracks.get(track_id):
            track.bins += Bins.of(times, values, track.bins.width)
        else:
            track = self._tracks[track_id] = Track(Bins.of(times, values, _FINEST_BIN))
        opens, closes = self._windows
        for marker in np.flatnonzero((opens <= times.max()) & (closes > times.min())):
            inside = (opens[marker] <= times) & (times < closes[marker])
            if not inside.any():
                continue
            width = max(_FINEST_MARKER_BIN, (closes[marker] - opens[marker]) / _MARKER_BINS)
            since = times[inside] - self._starts[marker]
            bins = Bins.of(since, values[inside], width)
            name = self.markers[marker][0]
            track.around[name] = track.around[name] + bins if name in track.around else bins

    def _longest(self, ids: Iterable[int]) -> list[int]:
        return sorted(ids, key=lambda id_: (-self._tracks[id_].frames, id_))

    def _drop_short_tracks(self) -> None:
        last_seen = {id_: track.bins.high[-1, TIME] for id_, track in self._tracks.items()}
        long_ago = max(last_seen.values()) - _TRACK_OVER_AFTER
        over = self._longest(id_ for id_, time in last_seen.items() if time < long_ago)
        for id_ in over[_MOST_TRACKS:]:
            del self._tracks[id_]

    def _thin(self) -> None:
        """Share the bins out: what short tracks leave over goes to the long ones."""
        tracks, left = sorted(self._tracks.values(), key=lambda track: len(track.bins)), _MOST_BINS
        for done, track in enumerate(tracks):
            track.bins = track.bins.thinned(max(_FEWEST_BINS, left // (len(tracks) - done)))
            left -= len(track.bins)
