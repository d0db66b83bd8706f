"""Faces followed through the frames of one camera or video."""

from functools import cached_property

import fercore
from ferpy.baseline import Baseline, core_of
from ferpy.events import Event, events_of
from ferpy.images import ImageSource, read_image
from ferpy.results import Faces
from ferpy.rows import RowFormat


class Tracker:
    """Follows faces from frame to frame. Made by `Analyzer.tracker`."""

    def __init__(
        self, core: fercore.Tracker, model: fercore.Model, regions: bool, bit_depth: int | None
    ) -> None:
        self._core, self._model, self.bit_depth = core, model, bit_depth
        self.schema, self.regions, self.uses_colour = model.schema, regions, model.uses_colour
        self.labels = self.schema.labels

    @cached_property
    def layout(self) -> RowFormat:
        """The columns of its faces."""
        return RowFormat(self.schema, regions=self.regions)

    def update(
        self,
        frame: ImageSource,
        seconds: float,
        order: str = "bgr",
        *,
        bit_depth: int | None = None,
    ) -> Faces:
        """The faces in `frame`, each with a `track_id`. `seconds` is its time on any clock.

        `bit_depth` is this frame's own, in place of the analyzer's.
        """
        pixels, order = read_image(frame, order, self.uses_colour)
        records = self._core.update(pixels, seconds, order, bit_depth or 0)
        return Faces(records, self.schema, self._model, self._core.left_out)

    @property
    def events(self) -> list[Event]:
        """Those that the last `update` or `finish` confirmed."""
        return events_of(self._core.events)

    def finish(self) -> list[Event]:
        """Ends all tracks, as at the end of a video, and gives their closing events."""
        return events_of(self._core.finish())

    def set_baseline(self, track_id: int | None, baseline: Baseline | None) -> None:
        """Reads a track against `baseline` from the next frame on; None takes it away.

        Without a `track_id`, it is for every track that has none of its own.
        """
        self._core.set_baseline(track_id, core_of(baseline))

    def baseline(self, track_id: int) -> Baseline | None:
        """The one that this track is read against."""
        core = self._core.baseline(track_id)
        return None if core is None else Baseline(core)
