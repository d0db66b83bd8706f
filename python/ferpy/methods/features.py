"""Transformers from face crops to rows of features.

Crops are a list of arrays, (n, h, w) or (n, h, w, 3): gray or BGR, framed as by `Analyzer.align`.
Whatever their size, the core first resamples them as it does for a saved model.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

import fercore
from ferpy import opencv
from ferpy.analyzer import ModelSource, read_model
from ferpy.data.action_units import regions_of_units
from ferpy.images import as_pixels
from ferpy.methods.covers import covers_among

Crops = np.ndarray | Sequence[np.ndarray]

# Counts changes to where `align` puts a face. In 1, the detector's landmarks placed it; in 2, the
# mesh's do, which comes close but not close enough for features that read single pixels.
_FRAMING = 2
_ALIGNED_SHAPE = (fercore.ALIGNED_SIDE, fercore.ALIGNED_SIDE, 3)
_CROPS_AT_ONCE = 256  # so that enlarging many small crops takes little memory
_CURVES = {"left_eyebrow": 4, "right_eyebrow": 4, "upper_lip": 3, "lower_lip": 3}  # coefficients
_POINTS_A_CURVE = 10


def _in_batches(measure: Callable[[np.ndarray], np.ndarray], crops: Crops) -> np.ndarray:
    """The rows that `measure` gives for the crops, which it gets in the form of `align`'s."""
    if not isinstance(crops, np.ndarray) or crops.dtype == object:
        crops = list(crops)
    elif crops.shape[1:] == _ALIGNED_SHAPE and crops.dtype == np.uint8:
        return measure(crops)
    starts = range(0, max(len(crops), 1), _CROPS_AT_ONCE)
    batches = (crops[first : first + _CROPS_AT_ONCE] for first in starts)
    return np.concatenate([measure(_resampled(batch)) for batch in batches])


def _resampled(crops: Crops) -> np.ndarray:
    is_array = isinstance(crops, np.ndarray)
    return fercore.resample_crops(as_pixels(crops) if is_array else list(map(as_pixels, crops)))


def _visibilities(crops: np.ndarray) -> np.ndarray:
    faces = fercore.Analyzer().read(crops)
    return np.c_[faces["eyes_visibility"], faces["mouth_visibility"]]


class CropFeatures(TransformerMixin, BaseEstimator):
    """The features do not depend on the training data, so they can be computed once for all folds.

    Fitting notes in `covers_` whether the faces' eyes or mouths are covered, for `save_model`.
    """

    _framing = _FRAMING  # of the crops that its pipeline learned from

    def fit(self, X: Crops, y: Any = None) -> CropFeatures:
        self._framing = _FRAMING
        self.n_features_out_ = len(self.get_feature_names_out())
        self.covers_ = covers_among(_in_batches(_visibilities, X), y)
        return self

    def fit_transform(self, X: Crops, y: Any = None) -> np.ndarray:
        crops = X if hasattr(X, "__len__") else list(X)  # both steps read them
        return self.fit(crops, y).transform(crops)

    def transform(self, X: Crops) -> np.ndarray:
        self.check_framing()
        return _in_batches(self.measure, X)

    def check_framing(self) -> None:
        """Warn if this was pickled when `align` gave other crops."""
        if self._framing != _FRAMING:
            warnings.warn(
                f"this {type(self).__name__} was pickled by a ferpy that framed faces differently, "
                "so its pipeline is less accurate on today's crops; align the photos and fit again",
                stacklevel=2,
            )

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_framing": self._framing}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"_framing": 1, **state})

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self._names(), object)

    def measure(self, crops: np.ndarray) -> np.ndarray:
        """`transform`, for (n, 128, 128, 3) crops."""
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        """What a model file needs to compute these features in the core."""
        raise ValueError(f"the core cannot run {type(self).__name__}, so it cannot be saved")

    def _names(self) -> list[str]:
        count = self.measure(np.zeros((1, *_ALIGNED_SHAPE), np.uint8)).shape[1]
        return [f"{type(self).__name__.lower()}{index}" for index in range(count)]

    def _kernel_arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if name != "threads"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class MergedImage(CropFeatures):
    """The eye band above the mouth band, as width * height values (Rázuri et al. 2013).

    `part` is "merged", "eyes" or "mouth". `lighting` is "standardise", which follows the light, or
    a threshold from which on pixels are 0: "otsu", "adaptive", or the paper's "fixed" `level`.
    """

    def __init__(
        self,
        part: str = "merged",
        lighting: str = "standardise",
        level: int = 230,
        width: int = 40,
        height: int = 30,
        threads: int = 1,
    ) -> None:
        self.part, self.lighting, self.level = part, lighting, level
        self.width, self.height, self.threads = width, height, threads

    def measure(self, crops: np.ndarray) -> np.ndarray:
        return fercore.merged_image(crops, **self.get_params())

    def settings(self) -> dict[str, Any]:
        return {"method": "merged", **self._kernel_arguments()}

    def _names(self) -> list[str]:
        return [f"{self.part}_{y}_{x}" for y, x in np.ndindex(self.height, self.width)]


class RelativeSubImages(CropFeatures):
    """Differences between the mean brightness of cells in a grid (Kudiri, Said and Nayan).

    `grid` is rows and columns. `pairs` is "adjacent" or "all" (at most 1,024 cells). `channels` is
    1 for luma or 3 for colour. `margin` is the share of hair and background left out at the
    sides and the top. The paper's form is pairs="all", standardise=False, channels=3, margin=0.
    """

    def __init__(
        self,
        grid: tuple[int, int] = (16, 16),
        pairs: str = "adjacent",
        standardise: bool = True,
        channels: int = 1,
        margin: float = 0.08,
        threads: int = 1,
    ) -> None:
        self.grid, self.pairs, self.standardise = grid, pairs, standardise
        self.channels, self.margin, self.threads = channels, margin, threads

    def measure(self, crops: np.ndarray) -> np.ndarray:
        return fercore.rsb(crops, **self.get_params())

    def settings(self) -> dict[str, Any]:
        return {"method": "rsb", **self._kernel_arguments(), "margin": float(self.margin)}


class ContourPolynomials(CropFeatures):
    """Cubics along both eyebrows and quadratics along both lips, in face coordinates (0 to 1).

    `output` is "points" (ten x, y pairs a curve) or "coefficients" (14 in all). A curve that is not
    found is NaN. `step` is the distance between sampled columns of a 128-pixel crop. The paper's
    form is segmentation="paper", fit_by="newton".
    """

    def __init__(
        self,
        output: str = "points",
        segmentation: str = "adaptive",
        fit_by: str = "least_squares",
        step: int = 1,
        threads: int = 1,
    ) -> None:
        self.output, self.segmentation, self.fit_by = output, segmentation, fit_by
        self.step, self.threads = step, threads

    def measure(self, crops: np.ndarray) -> np.ndarray:
        return fercore.contour_polynomials(crops, **self.get_params())

    def settings(self) -> dict[str, Any]:
        return {"method": "polynomials", **self._kernel_arguments()}

    def _names(self) -> list[str]:
        if self.output == "coefficients":
            return [f"{part}_c{power}" for part, count in _CURVES.items() for power in range(count)]
        points = range(_POINTS_A_CURVE)
        return [f"{part}_{axis}{i}" for part in _CURVES for i in points for axis in "xy"]


class _NetworkFeatures(CropFeatures):
    """Fitting or pickling keeps a copy of the network, so both outlive changes to the built-in."""

    model_file_: bytes | None  # None where a pickle did not say which network it used

    def __init__(self, model: ModelSource = None, threads: int = 1) -> None:
        self.model, self.threads = model, threads

    def fit(self, X: Crops, y: Any = None) -> CropFeatures:
        self.model_file_ = self._read_model_file()
        return super().fit(X, y)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "model_file_": self._model_file()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"model_file_": None, **state})

    def _analyzer(self) -> fercore.Analyzer:
        return fercore.Analyzer(_loaded(self._known_model_file()), threads=self.threads)

    def _network_settings(self) -> dict[str, Any]:
        network = fercore.unpack_model(self._known_model_file())
        spare = ("eyes.", "mouth.", "whole.", "opinions.", "mesh.")
        needed = [name for name in network if not name.startswith(spare)]
        return {f"model.{name}": network[name] for name in needed}

    def _known_model_file(self) -> bytes:
        if (file := self._model_file()) is None:
            raise ValueError(
                f"this {type(self).__name__} was pickled without its network, which may have "
                "changed since; fit the pipeline again"
            )
        return file

    def _model_file(self) -> bytes | None:
        return self.model_file_ if hasattr(self, "model_file_") else self._read_model_file()

    def _read_model_file(self) -> bytes:
        return read_model(self.model)[1] or fercore.builtin_model_file()


_loaded = lru_cache(4)(fercore.Model)


class Embedding(_NetworkFeatures):
    """A hidden layer of an expression network; by default, of the built-in one.

    Fitting keeps a copy of the network, so a pickle or a saved model outlives changes to it.
    """

    def measure(self, crops: np.ndarray) -> np.ndarray:
        return self._analyzer().embed(crops)

    def settings(self) -> dict[str, Any]:
        return {"method": "embedding", **self._network_settings()}


class ActionUnitFeatures(_NetworkFeatures):
    """A network's estimates of action units, from 0 to 1; by default, the built-in one's.

    The units of a covered part are NaN, and so are all those of a face in full profile. As
    `Embedding` does, it keeps a copy of the network.
    """

    @property
    def regions(self) -> dict[str, list[int]]:
        """For `RegionVotingClassifier`."""
        return regions_of_units(self._names())

    def measure(self, crops: np.ndarray) -> np.ndarray:
        self._names()  # which refuses a model without units
        return np.ascontiguousarray(self._analyzer().read(crops)["action_units"])

    def settings(self) -> dict[str, Any]:
        return {"method": "units", **self._network_settings()}

    def _names(self) -> list[str]:
        if not (names := self._analyzer().model.schema.unit_names):
            raise ValueError("this model gives no action units; use the built-in one")
        return list(names)


class Pixels(CropFeatures):
    """The crop at `side` pixels square, in gray from 0 to 1: the input of the PCA comparison."""

    def __init__(self, side: int = 32) -> None:
        self.side = side

    def measure(self, crops: np.ndarray) -> np.ndarray:
        return fercore.block_means(crops, (self.side, self.side), 1).reshape(len(crops), -1) / 255


class GaborFeatures(CropFeatures):
    """The strength of Gabor wavelets at each wavelength and orientation, on an 8x8 grid."""

    def __init__(self, wavelengths: tuple[float, ...] = (4, 6, 9), orientations: int = 8) -> None:
        self.wavelengths, self.orientations = wavelengths, orientations

    def measure(self, crops: np.ndarray) -> np.ndarray:
        cv2 = opencv.load("Gabor wavelets")
        side, angles = 48, np.arange(self.orientations) * np.pi / self.orientations
        wavelets = [
            [
                cv2.getGaborKernel((0, 0), 0.45 * length, angle, length, 1, phase)
                for phase in (0, np.pi / 2)
            ]
            for length in self.wavelengths
            for angle in angles
        ]

        def strengths(gray: np.ndarray) -> np.ndarray:
            gray = (gray - gray.mean()) / (gray.std() + 1e-3)
            maps = [np.hypot(*(cv2.filter2D(gray, -1, part) for part in pair)) for pair in wavelets]
            return np.ravel([cv2.resize(m, (8, 8), interpolation=cv2.INTER_AREA) for m in maps])

        return np.array(
            [strengths(gray) for gray in Pixels(side).measure(crops).reshape(-1, side, side)]
        )
