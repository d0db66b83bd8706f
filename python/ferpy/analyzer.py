"""The Python face of the core's analyzer."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

import fercore
from ferpy.baseline import Baseline, core_of
from ferpy.face import Regions
from ferpy.images import ImageSource, read_image
from ferpy.results import Faces
from ferpy.samples import as_batch
from ferpy.stream import Stream
from ferpy.tracker import Tracker
from ferpy.video.opening import VideoSource

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

type ModelSource = str | os.PathLike[str] | bytes | None
type Detector = Callable[[np.ndarray], ArrayLike]
type Crops = np.ndarray | Iterable[np.ndarray]


def _load[Kind: (fercore.Model, fercore.Detector)](
    kind: type[Kind], source: ModelSource
) -> tuple[Kind, bytes | None]:
    if source is None:
        return kind.builtin(), None
    if isinstance(source, bytes):
        return kind(source), source
    with open(os.fspath(source), "rb") as file:
        data = file.read(min(os.fstat(file.fileno()).st_size, fercore.MAX_MODEL_BYTES) + 1)
    try:
        return kind(data), data
    except fercore.ModelError as error:
        raise fercore.ModelError(f"{os.fsdecode(source)}: {error}") from None


def read_model(source: ModelSource) -> tuple[fercore.Model, bytes | None]:
    """A model and the bytes of its file; None stands for the built-in one."""
    return _load(fercore.Model, source)


class Analyzer:
    """Finds faces and reads them. Safe to share between threads, and to pickle.

    `model` is a file from `ferpy train`, or its bytes. `min_face` is the smallest face to look
    for, as sqrt(width * height) in pixels. `threads` share the work of one call. `detector`
    replaces the built-in one: a detector file, its bytes, or a function that takes a BGR array and
    returns boxes as rows of x0, y0, x1, y1. `threshold` is the least `detection_score` of a new
    face, in place of the detector's own. More `sensitivity`, from 0 to 2, finds fainter expressions
    and raises more false alarms. `rotate` is the degrees clockwise that make an image upright, or
    "auto" to try all four turns; coordinates stay those of the image as given. `bit_depth` is how
    many bits uint16 pixels fill, which is otherwise estimated.

    An image is a path, an open file, encoded bytes, a PIL image, or an array of (h, w) or
    (h, w, 3 or 4). An array's `order` is "bgr", "rgb", or a camera format such as "nv12".
    """

    def __init__(
        self,
        model: ModelSource = None,
        min_face: int = 32,
        threads: int = 1,
        detector: Detector | ModelSource = None,
        *,
        threshold: float | None = None,
        sensitivity: float = 1.0,
        rotate: int | Literal["auto"] = 0,
        bit_depth: int | None = None,
    ) -> None:
        self._model, self.model_file = read_model(model)
        self.detector = detector if callable(detector) else None
        finder, self.detector_file = _load(
            fercore.Detector, None if callable(detector) else detector
        )
        if self.detector is not None and (threshold is not None or rotate == "auto"):
            raise ValueError("threshold and rotate='auto' do not apply to a detector function")
        self.core = fercore.Analyzer(
            self._model, finder, min_face, threads, threshold, sensitivity, rotate, bit_depth
        )
        self.min_face, self.threads, self.threshold = min_face, threads, threshold
        self.sensitivity, self.rotate, self.bit_depth = sensitivity, rotate, bit_depth
        self.schema = self._model.schema
        self.labels, self.unit_names = self.schema.labels, self.schema.unit_names
        self.blendshape_names = self.schema.blendshape_names
        self.has_regions = self._model.embedding_size > 0
        self.uses_colour = self._model.uses_colour or self.detector is not None

    def _options(self) -> dict[str, Any]:
        names = ("min_face", "threshold", "sensitivity", "rotate", "bit_depth")
        return {name: getattr(self, name) for name in names}

    @property
    def settings(self) -> dict[str, Any]:
        """All that changes results, ready for JSON. Model and detector are given by checksum."""
        if self.detector is None:
            file = self.detector_file or fercore.builtin_detector_file()
            detector = _checksum(zlib.crc32(file[:-4]), self.detector_file)
        else:
            detector = getattr(self.detector, "__name__", type(self.detector).__name__)
        options = {name: np.asarray(value).item() for name, value in self._options().items()}
        model = _checksum(self.schema.fingerprint, self.model_file)
        return {"model": model, "detector": detector, **options}

    def __reduce__(self) -> tuple[Any, ...]:
        detector = self.detector_file if self.detector is None else self.detector
        make = partial(Analyzer, threads=self.threads, detector=detector, **self._options())
        return make, (self.model_file,)

    def analyze(
        self,
        image: ImageSource,
        order: str = "bgr",
        *,
        boxes: ArrayLike | None = None,
        regions: bool = False,
        baseline: Baseline | None = None,
    ) -> Faces:
        """Every face, largest first; or, with `boxes` of x0, y0, x1, y1, those in their order.

        With `regions`, each face also has the scores of its eyes, mouth and whole, and their vote.
        With a `baseline`, every face is read against it.
        """
        pixels, order = read_image(image, order, self.uses_colour)
        boxes = self._boxes(pixels, order, boxes)
        return self._faces(self.core.analyze(pixels, order, boxes, regions, core_of(baseline)))

    def locate(
        self, image: ImageSource, order: str = "bgr", *, boxes: ArrayLike | None = None
    ) -> Faces:
        """The faces of `analyze` without the work of scoring them, so none has an expression."""
        pixels, order = read_image(image, order, self.detector is not None)
        return self._faces(self.core.locate(pixels, order, self._boxes(pixels, order, boxes)))

    def align(
        self,
        image: ImageSource,
        order: str = "bgr",
        *,
        boxes: ArrayLike | None = None,
        faces: Faces | None = None,
    ) -> np.ndarray:
        """Upright (n, 128, 128, 3) uint8 BGR crops, in the order of `analyze`.

        `faces` that were found in this image already spare the search.
        """
        pixels, order = read_image(image, order)
        if faces is None:
            faces = self.locate(pixels, order, boxes=boxes)
        elif boxes is not None:
            raise ValueError("give boxes or faces, not both")
        return self.core.align(pixels, faces.landmarks, order)

    def crop_to_image(self, faces: Faces) -> np.ndarray:
        """(n, 2, 3) matrices from each aligned crop, 0 to 1 across it, to the image's pixels."""
        return self.core.crop_to_image(faces.landmarks)

    def read(self, crops: Crops, order: str = "bgr") -> Faces:
        """Every output for face crops of any size, each in its own crop's coordinates."""
        return self._faces(self.core.read(as_batch(crops), order))

    def classify(self, crops: Crops, order: str = "bgr") -> np.ndarray:
        """(n, labels) scores for face crops of any size: a list, (n, h, w) or (n, h, w, 3)."""
        return self.core.classify(as_batch(crops), order)

    def classify_regions(self, crops: Crops, order: str = "bgr") -> list[Regions]:
        """The regions' scores and vote for each crop."""
        scores, _, votes = self.core.classify_regions(as_batch(crops), order)
        return list(
            map(partial(Regions.of, self.labels), scores.tolist(), votes.tolist(), strict=True)
        )

    def baseline(self, images: ImageSource | Iterable[ImageSource], order: str = "bgr") -> Baseline:
        """From one or more images of one person at rest, each by its largest face."""
        return Baseline.of(self.analyze(image, order)[:1] for image in _each_image(images))

    def tracker(
        self,
        smoothing: float = 0.2,
        max_gap: float = 1.0,
        max_faces: int = 256,
        *,
        min_duration: float = 0.25,
        regions: bool = False,
        baseline: Baseline | None = None,
    ) -> Tracker:
        """A tracker for one camera or video.

        In seconds: `smoothing` is the scores' time constant, `max_gap` how long an unseen face
        keeps its id, and `min_duration` how long something must last to be an event. Past
        `max_faces`, new faces are left out. `regions` and `baseline` are as in `analyze`.
        """
        if self.detector is not None:
            raise ValueError("tracking needs the built-in detector or a detector file")
        core = fercore.Tracker(self.core, smoothing, max_gap, max_faces, min_duration, regions)
        core.set_baseline(None, core_of(baseline))
        return Tracker(core, self._model, regions, self.bit_depth)

    def stream(
        self,
        source: VideoSource,
        every: float | None = None,
        smoothing: float = 0.2,
        *,
        start: float = 0,
        end: float | None = None,
        rate: float | None = None,
        max_gap: float = 1.0,
        max_faces: int = 256,
        min_duration: float = 0.25,
        regions: bool = False,
        baseline: Baseline | None = None,
        warn: bool = True,
    ) -> Stream:
        """The tracked frames of a video, a folder of frames at `rate`, a camera number or a Live.

        It gives those from `start` seconds until `end`; with `every`, only the middle frame of each
        stretch of that many seconds. The other options are those of `tracker`.
        """
        tracker = self.tracker(
            smoothing,
            max_gap,
            max_faces,
            min_duration=min_duration,
            regions=regions,
            baseline=baseline,
        )
        return Stream(
            tracker, source, every, start=start, end=end, rate=rate, threads=self.threads, warn=warn
        )

    def _faces(self, records: np.ndarray) -> Faces:
        return Faces(records, self.schema, self._model)

    def _boxes(self, pixels: np.ndarray, order: str, given: ArrayLike | None) -> ArrayLike | None:
        """Those given, or else those of a detector function, which sees the image upright."""
        if given is not None or self.detector is None:
            return given
        turns = int(self.rotate) // 90
        upright = np.rot90(fercore.to_bgr(pixels, order, self.bit_depth or 0), -turns)
        found = np.reshape(self.detector(np.ascontiguousarray(upright)), (-1, 4)).astype(float)
        height, width = upright.shape[:2]
        for _ in range(turns):
            x0, y0, x1, y1 = found.T
            found, height, width = np.c_[y0, width - x1, y1, width - x0], width, height
        return found[np.argsort(-(found[:, 2:] - found[:, :2]).prod(1), kind="stable")]


def _checksum(value: int, own_file: bytes | None) -> str:
    return f"{'builtin' if own_file is None else 'file'} {value:08x}"


def _each_image(images: Any) -> Iterator[ImageSource]:
    if isinstance(images, np.ndarray):
        single = images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4)
    else:
        single = isinstance(images, str | bytes | bytearray | memoryview) or hasattr(images, "read")
    return iter([images] if single or not isinstance(images, Iterable) else images)


@lru_cache(8)
def default_analyzer(**options: Any) -> Analyzer:
    """One with the built-in networks, kept for the next call."""
    return Analyzer(**options)


def analyze(
    image: ImageSource,
    order: str = "bgr",
    *,
    boxes: ArrayLike | None = None,
    regions: bool = False,
    baseline: Baseline | None = None,
    **options: Any,
) -> Faces:
    """The faces in a path, encoded bytes, a PIL image or an array.

    `options` are those of `Analyzer`. Make one of those to load a model of your own only once.
    """
    own_files = options.get("model") is not None or options.get("detector") is not None
    analyzer = Analyzer(**options) if own_files else default_analyzer(**options)
    return analyzer.analyze(image, order, boxes=boxes, regions=regions, baseline=baseline)
