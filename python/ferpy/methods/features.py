"""Transformers from face crops to rows of features.

Crops are a list of arrays, (n, h, w) or (n, h, w, 3): uint8, BGR, framed as by `Analyzer.align`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

import fercore
from ferpy.analyzer import ModelSource, read_model

Crops = np.ndarray | Sequence[np.ndarray]


class CropFeatures(TransformerMixin, BaseEstimator):
    """Learns nothing from the data, so features can be computed once for all folds."""

    def fit(self, X: Crops, y: Any = None) -> Self:
        self.n_features_out_ = self.transform([np.zeros((128, 128), np.uint8)]).shape[1]
        return self

    def transform(self, X: Crops) -> np.ndarray:
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        """What a model file needs to compute these features in the core."""
        raise ValueError(f"the core cannot run {type(self).__name__}, so it cannot be saved")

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

    def transform(self, X: Crops) -> np.ndarray:
        return fercore.merged_image(X, **self.get_params())

    def settings(self) -> dict[str, Any]:
        return {"method": "merged", **self._kernel_arguments()}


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

    def transform(self, X: Crops) -> np.ndarray:
        return fercore.rsb(X, **self.get_params())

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

    def transform(self, X: Crops) -> np.ndarray:
        return fercore.contour_polynomials(X, **self.get_params())

    def settings(self) -> dict[str, Any]:
        return {"method": "polynomials", **self._kernel_arguments()}


class Embedding(CropFeatures):
    """The last hidden layer of an expression network; by default, of the built-in one.

    Fitting keeps a copy of the network, so a pickle or a saved model outlives changes to it.
    """

    def __init__(self, model: ModelSource = None, threads: int = 1) -> None:
        self.model, self.threads = model, threads

    def fit(self, X: Crops, y: Any = None) -> Self:
        self.model_file_ = self._read_model_file()
        return super().fit(X, y)

    def transform(self, X: Crops) -> np.ndarray:
        return fercore.Analyzer(_loaded(self._model_file()), threads=self.threads).embed(X)

    def settings(self) -> dict[str, Any]:
        network = fercore.unpack_model(self._model_file())
        needed = [name for name in network if not name.startswith("eyes.")]
        return {"method": "embedding"} | {f"model.{name}": network[name] for name in needed}

    def _model_file(self) -> bytes:
        return getattr(self, "model_file_", None) or self._read_model_file()

    def _read_model_file(self) -> bytes:
        return read_model(self.model)[1] or fercore.builtin_model_file()


_loaded = lru_cache(4)(fercore.Model)


class Pixels(CropFeatures):
    """The crop at `side` pixels square, in gray from 0 to 1: the input of the PCA comparison."""

    def __init__(self, side: int = 32) -> None:
        self.side = side

    def transform(self, X: Crops) -> np.ndarray:
        return fercore.block_means(X, (self.side, self.side), 1).reshape(len(X), -1) / 255


class GaborFeatures(CropFeatures):
    """The strength of Gabor wavelets at each wavelength and orientation, on an 8x8 grid."""

    def __init__(self, wavelengths: tuple[float, ...] = (4, 6, 9), orientations: int = 8) -> None:
        self.wavelengths, self.orientations = wavelengths, orientations

    def transform(self, X: Crops) -> np.ndarray:
        import cv2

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
            [strengths(gray) for gray in Pixels(side).transform(X).reshape(-1, side, side)]
        )
