"""An image is a uint8 or uint16 array of (h, w) or (h, w, 1, 3 or 4), in any memory layout; colour
is BGR unless `order` says "rgb" or names a camera format. A batch is a list of images, or an array
with one more axis in front. `gray` is uint8 (h, w), or a batch (n, h, w) for n results. `threads`
share a batch, and never change a result. Work on pixels, networks and model files runs without
the GIL.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

type _Batch = np.ndarray | Iterable[np.ndarray]
type _Layers = tuple[list[np.ndarray], list[np.ndarray]]
# kind, track_id, time, expression, onset, peak, confidence
type _Event = tuple[str, int, float, str | None, float, float | None, float | None]
type _RegionArrays = tuple[np.ndarray, np.ndarray, np.ndarray]

__version__: str
__pyx_capi__: dict[str, object]
ALIGNED_LANDMARKS: np.ndarray  # (5, 2): where an aligned crop has them, from 0 to 1 across it
ALIGNED_SIDE: int
HEAD_FIELDS: tuple[str, ...]  # the fields of a record that a head of the same name fills
MAX_IMAGE_PIXELS: int
MAX_IMAGE_SIDE: int
MAX_LABELS: int
MAX_MODEL_BYTES: int
MESH_POINTS: int
MODEL_FORMAT_VERSION: int

def instruction_set() -> str:
    """The one in use: the fastest, unless the environment variable FERCORE_SIMD names another."""

def instruction_sets() -> list[str]:
    """Those that this CPU has, fastest first."""

def use_instruction_set(name: str) -> None: ...
def to_bgr(image: np.ndarray, order: str = "bgr", bit_depth: int = 0) -> np.ndarray:
    """An (h, w, 3) uint8 copy. uint16 samples fill `bit_depth` bits, 8 to 16; 0 estimates that."""

def estimate_bit_depth(image: np.ndarray, order: str = "bgr", previous: int = 0) -> int:
    """The least of 8, 10, 12, 14 and 16 bits that holds the picture, hot pixels aside. In a video,
    pass the last result as `previous`: a darker scene then keeps its depth while it can be read."""

class ModelError(ValueError): ...

def builtin_model_file() -> bytes: ...
def builtin_detector_file() -> bytes: ...
def pack_model(tensors: Mapping[str, str | ArrayLike]) -> bytes:
    """A model file of text, int8, int32 and float32 tensors; other numbers are converted."""

def unpack_model(file: bytes) -> dict[str, Any]: ...

class Schema:
    """What a model's numbers are called. `columns` names those of fields such as action_units."""
    def __init__(
        self,
        labels: Sequence[str],
        columns: Mapping[str, Sequence[str]] = ...,
        fingerprint: int = 0,
    ) -> None: ...
    @property
    def labels(self) -> tuple[str, ...]: ...
    @property
    def unit_names(self) -> tuple[str, ...]: ...
    @property
    def blendshape_names(self) -> tuple[str, ...]: ...
    @property
    def columns(self) -> dict[str, tuple[str, ...]]: ...
    @property
    def fingerprint(self) -> int:
        """The model file's checksum."""
    def dtype(self, regions: bool = False) -> np.dtype[np.void]:
        """The type of a face's record. Its fields are those of fercore/face.hpp."""
    def conclude(self, records: np.ndarray) -> np.ndarray:
        """A copy in which expression and valence follow from the scores."""

class Baseline:
    def __init__(self, file: bytes) -> None: ...
    @staticmethod
    def of(schema: Schema, records: np.ndarray) -> Baseline:
        """From the records of one person at rest."""
    @property
    def faces(self) -> int: ...
    def file(self) -> bytes: ...
    def apply(self, schema: Schema, records: np.ndarray) -> np.ndarray:
        """A copy, read against this baseline."""

class Model:
    def __init__(self, file: bytes) -> None: ...
    @staticmethod
    def builtin() -> Model: ...
    @property
    def labels(self) -> tuple[str, ...]: ...
    @property
    def uses_colour(self) -> bool: ...
    @property
    def embedding_size(self) -> int: ...
    @property
    def schema(self) -> Schema: ...
    def meshes(self, records: np.ndarray) -> np.ndarray:
        """(n, 478, 3) in pixels."""

class Detector:
    def __init__(self, file: bytes) -> None: ...
    @staticmethod
    def builtin() -> Detector: ...

class Analyzer:
    def __init__(
        self,
        model: Model | None = None,
        detector: Detector | None = None,
        min_face: int = 32,
        threads: int = 1,
        threshold: float | None = None,
        sensitivity: float = 1,
        rotate: int | str = 0,
        bit_depth: int | None = None,
    ) -> None: ...
    @property
    def model(self) -> Model: ...
    def analyze(
        self,
        image: np.ndarray,
        order: str = "bgr",
        boxes: ArrayLike | None = None,
        regions: bool = False,
        baseline: Baseline | None = None,
    ) -> np.ndarray:
        """A record for each face, of the type `model.schema.dtype(regions)`."""
    def locate(
        self, image: np.ndarray, order: str = "bgr", boxes: ArrayLike | None = None
    ) -> np.ndarray:
        """The same records without scores."""
    def read(self, crops: _Batch, order: str = "bgr") -> np.ndarray:
        """A record for each crop."""
    def align(self, image: np.ndarray, landmarks: ArrayLike, order: str = "bgr") -> np.ndarray:
        """(n, 128, 128, 3) BGR crops for (n, 5, 2) landmarks."""
    def crop_to_image(self, landmarks: ArrayLike) -> np.ndarray:
        """(n, 2, 3) matrices from each crop, 0 to 1 across it, to the image."""
    def classify(self, crops: _Batch, order: str = "bgr") -> np.ndarray:
        """(n, labels) scores."""
    def embed(self, crops: _Batch, order: str = "bgr") -> np.ndarray:
        """(n, model.embedding_size)."""
    def classify_regions(self, crops: _Batch, order: str = "bgr") -> _RegionArrays:
        """(n, 3, labels) scores of eyes, mouth and whole; (n, 2) visibilities; (n,) votes."""

def resample_crops(crops: _Batch, order: str = "bgr", threads: int = 1) -> np.ndarray:
    """(n, 128, 128, 3) BGR: what a user's model makes of whole crops before it takes features."""

class Tracker:
    def __init__(
        self,
        analyzer: Analyzer,
        smoothing: float = 0.2,
        max_gap: float = 1.0,
        max_faces: int = 256,
        min_duration: float = 0.25,
        regions: bool = False,
    ) -> None: ...
    def update(
        self, frame: np.ndarray, seconds: float, order: str = "bgr", bit_depth: int = 0
    ) -> np.ndarray: ...
    @property
    def events(self) -> list[_Event]: ...
    @property
    def left_out(self) -> int: ...
    def finish(self) -> list[_Event]: ...
    def set_baseline(self, track_id: int | None, baseline: Baseline | None) -> None:
        """Without an id, for every track that has none of its own."""
    def baseline(self, track_id: int) -> Baseline | None: ...

class ExpressionEvents:
    def __init__(
        self, labels: Sequence[str], min_duration: float = 0.25, track_id: int = 1
    ) -> None: ...
    def update(self, times: ArrayLike, scores: ArrayLike) -> list[_Event]:
        """The started and ended events that the next (n,) times and (n, labels) scores confirm."""
    def finish(self) -> list[_Event]: ...

def threshold(gray: np.ndarray, level: int, threads: int = 1) -> np.ndarray:
    """255 where gray > level, else 0."""

def adaptive_threshold(
    gray: np.ndarray, block: int = 11, offset: int = 2, threads: int = 1
) -> np.ndarray:
    """255 where gray > the mean of its block (odd, 3 to 255) - offset, as OpenCV's MEAN_C."""

def otsu(gray: np.ndarray, threads: int = 1) -> Any:
    """The level, as OpenCV finds it: an int, or an array for a batch."""

def resize_nearest(image: np.ndarray, width: int, height: int, threads: int = 1) -> np.ndarray:
    """As OpenCV's INTER_NEAREST, for an image or a batch. A last axis of up to 4 is channels."""

def tanh_filter(
    gray: np.ndarray, gain: float = 3, centre: float = 128, threads: int = 1
) -> np.ndarray:
    """127.5 * (1 + tanh(gain * (v - centre) / 255)), rounded."""

def sine_filter(gray: np.ndarray, above: int = 0, threads: int = 1) -> np.ndarray:
    """255 * sin(pi * v / 510), rounded, where v > above; other pixels stay."""

def gradient(gray: np.ndarray, radius: int = 2, gain: float = 1, threads: int = 1) -> np.ndarray:
    """The gradient's length under masks of 2 * radius + 1 (radius 1 to 7) that hold -1 and +1 on
    either side of their centre line. A step of height h gives gain * h, up to 255."""

def gradient_sine(
    gray: np.ndarray, radius: int = 2, gain: float = 1, threads: int = 1
) -> np.ndarray:
    """`gradient`, then `sine_filter`."""

def closing(gray: np.ndarray, threads: int = 1) -> np.ndarray:
    """Dilation, then erosion, with a 3x3 cross."""

def ered(
    channel: np.ndarray, gain: float = 3, centre: float = 128, above: int = 128, threads: int = 1
) -> np.ndarray:
    """255 where the tanh- and sine-filtered channel is at most Otsu's level of its closing."""

def edem(
    channel: np.ndarray,
    radius: int = 2,
    gain: float = 1,
    promote_rare: bool = True,
    threads: int = 1,
) -> np.ndarray:
    """255 where `gradient_sine` is over 127 or, with `promote_rare`, rarer than h * w / 255."""

def derbi(mask: np.ndarray, threads: int = 1) -> Any:
    """A record for each 8-connected non-zero region: area, x0, y0, x1, y1 (just outside) and
    density. For a batch, a list of such arrays."""

def epe(
    mask: np.ndarray, step: int = 1, fit_by: str = "least_squares", threads: int = 1
) -> np.ndarray:
    """A cubic through the middle of every `step`th column, as c0, c1, c2, c3, x0, x1; NaN if there
    are too few. Pixel i covers [i, i + 1). `fit_by` may be "newton"."""

def mpe(
    mask: np.ndarray, step: int = 1, fit_by: str = "least_squares", threads: int = 1
) -> np.ndarray:
    """(2, 6): quadratics along the top and the bottom, each as `epe` gives a curve."""

def find_contours(
    crop: np.ndarray, segmentation: str = "adaptive", fit_by: str = "least_squares", step: int = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(4, 6) curves of both eyebrows and both lips, from 0 to 1 across the crop; and (128, 128)
    masks of all that was marked and of what was kept."""

def contour_polynomials(
    crops: _Batch,
    output: str = "points",
    segmentation: str = "adaptive",
    fit_by: str = "least_squares",
    step: int = 1,
    threads: int = 1,
) -> np.ndarray:
    """(n, 80) points or (n, 14) coefficients; NaN for a curve that was not found."""

def merged_image(
    crops: _Batch,
    part: str = "merged",
    lighting: str = "standardise",
    level: int = 230,
    width: int = 40,
    height: int = 30,
    threads: int = 1,
) -> np.ndarray:
    """(n, width * height); see `ferpy.MergedImage`."""

def block_means(
    images: _Batch, grid: tuple[int, int] = (10, 10), channels: int | None = None, threads: int = 1
) -> np.ndarray:
    """(n, channels, rows, columns). Cell i of k starts at pixel i * length // k. `channels` is 1
    for luma or 3 for BGR; by default, as the images are."""

def rsb(
    images: _Batch,
    grid: tuple[int, int] = (10, 10),
    pairs: str = "all",
    standardise: bool = False,
    channels: int | None = None,
    margin: float = 0,
    threads: int = 1,
) -> np.ndarray:
    """(n, channels * pairs): mean[i] - mean[j] for cells i < j; or "adjacent" ones alone.
    `margin` is the share left out at the left, the right and the top."""

def vote(votes: ArrayLike, probabilities: ArrayLike | None = None, whole: int = -1) -> np.ndarray:
    """The winning label of each row of (n, regions) votes, where -1 abstains. A tie goes to the
    highest sum of (n, regions, labels) `probabilities`, else to region `whole`."""

class Mlp:
    """An immutable float32 perceptron. Weights are (inputs, outputs)."""

    def __init__(
        self,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike],
        activation: str = "relu",
        loss: str = "log_loss",
    ) -> None: ...
    @staticmethod
    def random(
        sizes: Sequence[int], activation: str = "relu", loss: str = "log_loss", seed: int = 0
    ) -> Mlp: ...
    @property
    def activation(self) -> str: ...
    @property
    def loss(self) -> str: ...
    def layers(self) -> _Layers:
        """Copies of the weights and the biases."""
    def predict(self, features: ArrayLike, threads: int = 1) -> np.ndarray:
        """(n, outputs) probabilities for (n, inputs)."""
    def loss_and_gradient(
        self, features: ArrayLike, labels: ArrayLike
    ) -> tuple[float, _Layers]: ...
    def trained(
        self,
        features: ArrayLike,
        labels: ArrayLike,
        *,
        validation: tuple[ArrayLike, ArrayLike] | None = None,
        solver: str = "adam",
        alpha: float = 1e-4,
        learning_rate_init: float = 1e-3,
        momentum: float = 0.9,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        nesterovs_momentum: bool = True,
        shuffle: bool = True,
        batch_size: int = 200,
        max_iter: int = 200,
        n_iter_no_change: int = 10,
        tol: float = 1e-4,
        seed: int = 0,
        learning_rate: str = "constant",
        power_t: float = 0.5,
        examples_seen: int = 0,
        after_epoch: Callable[[list[float], list[float]], object] | None = None,
    ) -> tuple[Mlp, list[float], list[float], bool]:
        """A trained copy, each epoch's loss and validation accuracy, and whether it converged.
        `after_epoch` is given those two lists so far."""

# The steps between an image and a network, for the training recipes. A window is (3, 2): its
# centre, and its whole top and left edges as vectors in the image.

def crop_windows(images: Iterable[np.ndarray], windows: ArrayLike, side: int) -> np.ndarray:
    """(n, side, side) gray crops, one from each image. Edges are extended."""

def standardise(
    crops: np.ndarray, margin: int = 0, first_row: int = 0, end_row: int = 256
) -> np.ndarray:
    """Input levels for (n, side, side) crops, judged without `margin`; other rows are blank."""

def tone_curve(gray: np.ndarray) -> np.ndarray:
    """The proposer's input levels for a gray image or a batch."""

def frame_windows(landmarks: ArrayLike, expected: ArrayLike) -> np.ndarray:
    """The windows that put (n, 5, 2) landmarks nearest to `expected`, from -0.5 to 0.5."""

def rolls(landmarks: ArrayLike) -> np.ndarray:
    """Clockwise radians for (n, 5, 2) landmarks."""

def proposals(detector: Detector, image: np.ndarray, min_face: int) -> np.ndarray:
    """The detector's first stage alone: rows of x, y, size, roll and logit."""
