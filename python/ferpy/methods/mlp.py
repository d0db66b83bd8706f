"""The core's multilayer perceptron as a scikit-learn classifier."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import fercore

_PASSED_ON = (
    "solver alpha learning_rate_init momentum beta_1 beta_2 epsilon nesterovs_momentum shuffle "
    "max_iter n_iter_no_change tol"
).split()


class MLPClassifier(ClassifierMixin, BaseEstimator):
    """A native perceptron, in float32, with the parameters of scikit-learn's MLPClassifier.

    Beyond those: `loss` is "log_loss" (softmax) or "squared_error" (a linear output, as in the
    merged-image paper); `hidden_layer_sizes="paper"` is one layer of inputs + sqrt(samples) units;
    and NaN stands for a missing value, which is filled with its feature's training mean. `solver`
    is "adam" or "sgd", at a constant rate. After fitting, `core_` is the `fercore.Mlp` itself.
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int | str = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        loss: str = "log_loss",
        alpha: float = 1e-4,
        batch_size: int | str = "auto",
        learning_rate_init: float = 1e-3,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Any = None,
        tol: float = 1e-4,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: int = 10,
    ) -> None:
        self.hidden_layer_sizes, self.activation = hidden_layer_sizes, activation
        self.solver, self.loss, self.alpha, self.batch_size = solver, loss, alpha, batch_size
        self.learning_rate_init, self.max_iter, self.shuffle = learning_rate_init, max_iter, shuffle
        self.random_state, self.tol = random_state, tol
        self.momentum, self.nesterovs_momentum = momentum, nesterovs_momentum
        self.early_stopping, self.validation_fraction = early_stopping, validation_fraction
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, epsilon
        self.n_iter_no_change = n_iter_no_change

    def fit(self, X: Any, y: Any) -> MLPClassifier:
        X, y = validate_data(self, X, y, dtype=np.float32, order="C", ensure_all_finite=False)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.fill_ = np.ones(len(X), np.float32) @ X / len(X)  # one fast pass, which shows NaN too
        if not np.isfinite(self.fill_).all():
            known = ~np.isnan(X)
            self.fill_ = (X.sum(0, float, where=known) / known.sum(0).clip(1)).astype(np.float32)
            X = self._filled(X)

        seed = int(check_random_state(self.random_state).randint(2**31))
        sizes = [X.shape[1], *self._hidden_sizes(*X.shape), len(self.classes_)]
        validation = None
        if self.early_stopping:
            X, held_out, labels, its_labels = train_test_split(
                X, labels, test_size=self.validation_fraction, stratify=labels, random_state=seed
            )
            validation = held_out, its_labels
        self.core_, self.loss_curve_, scores, converged = fercore.Mlp.random(
            sizes, self.activation, self.loss, seed
        ).trained(
            X,
            labels,
            validation=validation,
            batch_size=200 if self.batch_size == "auto" else int(self.batch_size),
            seed=seed,
            **{name: getattr(self, name) for name in _PASSED_ON},
        )
        self.n_iter_, self.loss_ = len(self.loss_curve_), self.loss_curve_[-1]
        self.validation_scores_, self.best_validation_score_ = (
            scores or None,
            max(scores, default=None),
        )
        if not converged:
            message = f"the loss was still falling after max_iter={self.max_iter} epochs"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(
            self, X, dtype=np.float32, order="C", ensure_all_finite=False, reset=False
        )
        return self.core_.predict(X if np.isfinite(X).all() else self._filled(X))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[best])

    @property
    def coefs_(self) -> list[np.ndarray]:
        """A copy of each layer's (inputs, outputs) weights."""
        return self.core_.layers()[0]

    @property
    def intercepts_(self) -> list[np.ndarray]:
        return self.core_.layers()[1]

    def _filled(self, X: np.ndarray) -> np.ndarray:
        if np.isinf(X).any():
            raise ValueError("the features contain infinity, or a value too large for float32")
        return np.where(np.isnan(X), self.fill_, X)

    def _hidden_sizes(self, samples: int, inputs: int) -> list[int]:
        if isinstance(self.hidden_layer_sizes, str):
            if self.hidden_layer_sizes != "paper":
                raise ValueError("hidden_layer_sizes must be numbers of units, or 'paper'")
            return [round(inputs + math.sqrt(samples))]
        return [int(size) for size in np.ravel(self.hidden_layer_sizes)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
