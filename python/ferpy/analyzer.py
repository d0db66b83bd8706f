"""The Python face of the core's analyzer and tracker."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

import fercore
from ferpy.images import ImageSource, read_image
from ferpy.results import Faces, Regions, regions_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ferpy.stream import Stream

ModelSource: TypeAlias = "str | os.PathLike[str] | bytes | None"
Detector: TypeAlias = "Callable[[np.ndarray], ArrayLike]"


def read_model(source: ModelSource) -> tuple[fercore.Model, bytes | None]:
    """A model and the bytes of its file; None stands for the built-in one."""
    if source is None:
        return fercore.Model.builtin(), None
    if isinstance(source, bytes):
        return fercore.Model(source), source
    with open(os.fspath(source), "rb") as file:
        data = file.read(min(os.fstat(file.fileno()).st_size, fercore.MAX_MODEL_BYTES) + 1)
    try:
        return fercore.Model(data), data
    except fercore.ModelError as error:
        raise fercore.ModelError(f"{os.fsdecode(source)}: {error}") from None


class Analyzer:
    """Finds faces and reads their expressions. Safe to share between threads, and to pickle.

    `model` is a file from `ferpy train`, or its bytes. `min_face` is the smallest face to look
    for, as sqrt(width * height) in pixels. `threads` share the work of one call. `detector`
    replaces the built-in one: it takes a BGR array and returns boxes as rows of x0, y0, x1, y1.

    An image is a path, encoded bytes, a PIL image, or a uint8 or uint16 array of (h, w) or
    (h, w, 3 or 4). An array's `order` is "bgr", "rgb", or a camera format such as "nv12".
    """

    def __init__(
        self,
        model: ModelSource = None,
        min_face: int = 32,
        threads: int = 1,
        detector: Detector | None = None,
    ) -> None:
        loaded, self.model_file = read_model(model)
        self.core = fercore.Analyzer(loaded, None, min_face, threads)
        self.labels: tuple[str, ...] = loaded.labels
        self.uses_colour = loaded.uses_colour or detector is not None
        self.min_face, self.threads, self.detector = min_face, threads, detector

    def __reduce__(self) -> tuple[Any, ...]:
        return Analyzer, (self.model_file, self.min_face, self.threads, self.detector)

    def analyze(
        self,
        image: ImageSource,
        order: str = "bgr",
        *,
        boxes: ArrayLike | None = None,
        regions: bool = False,
    ) -> Faces:
        """Every face, largest first; or, with `boxes` of x0, y0, x1, y1, those in their order.

        With `regions`, each face also has the scores of its eyes, mouth and whole, and their vote.
        """
        pixels, order = read_image(image, order, self.uses_colour)
        if boxes is None and self.detector is not None:
            found = np.reshape(self.detector(fercore.to_bgr(pixels, order)), (-1, 4))
            boxes = found[np.argsort(-(found[:, 2:] - found[:, :2]).prod(1), kind="stable")]
        faces = Faces(self.core.analyze(pixels, order, boxes), self.labels)
        return self.add_regions(faces, pixels, order) if regions else faces

    def add_regions(self, faces: Faces, pixels: np.ndarray, order: str = "bgr") -> Faces:
        """`faces`, which were found in the array `pixels`, with their regions' scores."""
        scores, _, votes = self.core.regions(pixels, faces.landmarks, order)
        return Faces(faces.records, self.labels, regions_of(self.labels, scores, votes))

    def align(
        self, image: ImageSource, order: str = "bgr", *, boxes: ArrayLike | None = None
    ) -> np.ndarray:
        """Upright (n, 128, 128, 3) uint8 BGR crops, in the order of `analyze`."""
        pixels, order = read_image(image, order)
        return self.core.align(pixels, self.analyze(pixels, order, boxes=boxes).landmarks, order)

    def crop_to_image(self, faces: Faces) -> np.ndarray:
        """(n, 2, 3) matrices from each aligned crop, 0 to 1 across it, to the image's pixels."""
        return self.core.crop_to_image(faces.landmarks)

    def classify(self, crops: np.ndarray | Iterable[np.ndarray], order: str = "bgr") -> np.ndarray:
        """(n, labels) scores for face crops of any size: a list, (n, h, w) or (n, h, w, 3)."""
        return self.core.classify(crops, order)

    def classify_regions(
        self, crops: np.ndarray | Iterable[np.ndarray], order: str = "bgr"
    ) -> list[Regions]:
        """The regions' scores and vote for each crop."""
        scores, _, votes = self.core.classify_regions(crops, order)
        return regions_of(self.labels, scores, votes)

    def tracker(
        self, smoothing: float = 0.2, max_gap: float = 1.0, max_faces: int = 256
    ) -> Tracker:
        """A tracker for one camera or video.

        `smoothing` is the scores' time constant, and `max_gap` how long an unseen face keeps its
        id, both in seconds. Beyond `max_faces` in a frame, the smallest are left out.
        """
        if self.detector is not None:
            raise ValueError(
                "tracking needs the built-in detector; make an Analyzer without your own"
            )
        core = fercore.Tracker(self.core, smoothing, max_gap, max_faces)
        return Tracker(core, self.labels, self.uses_colour)

    def stream(
        self,
        source: str | os.PathLike[str] | int,
        every: float | None = None,
        smoothing: float = 0.2,
        *,
        regions: bool = False,
    ) -> Stream:
        """The tracked frames of a video file or a camera number.

        With `every`, only the middle frame of each stretch of that many seconds.
        """
        from ferpy.stream import Stream

        return Stream(self, source, every, smoothing, regions)


class Tracker:
    """Follows faces from frame to frame. Made by `Analyzer.tracker`."""

    def __init__(self, core: fercore.Tracker, labels: tuple[str, ...], uses_colour: bool) -> None:
        self._core, self.labels, self._uses_colour = core, labels, uses_colour

    def update(self, frame: ImageSource, seconds: float, order: str = "bgr") -> Faces:
        """The faces in `frame`, each with a `track_id`. `seconds` is its time on any clock."""
        pixels, order = read_image(frame, order, self._uses_colour)
        return Faces(self._core.update(pixels, seconds, order), self.labels)


@cache
def default_analyzer() -> Analyzer:
    return Analyzer()


def analyze(image: ImageSource, order: str = "bgr", *, regions: bool = False) -> Faces:
    """The faces in a path, encoded bytes, a PIL image or an array, with the default settings."""
    return default_analyzer().analyze(image, order, regions=regions)
