"""The core's multilayer perceptron as a scikit-learn classifier."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import fercore

_PASSED_ON = (
    "solver alpha learning_rate_init momentum beta_1 beta_2 epsilon nesterovs_momentum shuffle "
    "max_iter tol learning_rate power_t"
).split()
_SOLVERS = ("adam", "sgd", "lbfgs")
_AUTO_BATCH = 200


class MLPClassifier(ClassifierMixin, BaseEstimator):
    """A native perceptron, in float32, with the parameters of scikit-learn's MLPClassifier.

    Beyond those: `loss` is "log_loss" (softmax) or "squared_error" (a linear output, as in the
    merged-image paper); `hidden_layer_sizes="paper"` is one layer of inputs + sqrt(samples) units;
    and NaN stands for a missing value, which is filled with its feature's training mean. A row has
    one label and no weight, and `warm_start` serves in place of `partial_fit`. After fitting,
    `core_` is the `fercore.Mlp` itself.
    """

    classes_: np.ndarray

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int | str = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        loss: str = "log_loss",
        alpha: float = 1e-4,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 1e-3,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Any = None,
        tol: float = 1e-4,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: float = 10,
        max_fun: int = 15000,
    ) -> None:
        self.hidden_layer_sizes, self.activation = hidden_layer_sizes, activation
        self.solver, self.loss, self.alpha, self.batch_size = solver, loss, alpha, batch_size
        self.learning_rate_init, self.max_iter, self.shuffle = learning_rate_init, max_iter, shuffle
        self.random_state, self.tol = random_state, tol
        self.momentum, self.nesterovs_momentum = momentum, nesterovs_momentum
        self.early_stopping, self.validation_fraction = early_stopping, validation_fraction
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, epsilon
        self.n_iter_no_change, self.max_fun = n_iter_no_change, max_fun
        self.learning_rate, self.power_t = learning_rate, power_t
        self.verbose, self.warm_start = verbose, warm_start

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle made before a parameter existed gets its default."""
        super().__setstate__(vars(MLPClassifier()) | state)

    def fit(self, X: Any, y: Any) -> MLPClassifier:
        if self.solver not in _SOLVERS:
            raise ValueError(f"solver must be one of {_SOLVERS}, not {self.solver!r}")
        resumes = self.warm_start and hasattr(self, "core_")
        X, y = validate_data(
            self, X, y, reset=not resumes, dtype=np.float32, order="C", ensure_all_finite=False
        )
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if resumes and not np.array_equal(classes, self.classes_):
            raise ValueError(
                f"warm_start can only be used where `y` has the same classes as before, which were "
                f"{self.classes_}"
            )
        self.classes_ = classes
        self.fill_ = np.ones(len(X), np.float32) @ X / len(X)  # one fast pass, which shows NaN too
        if not np.isfinite(self.fill_).all():
            known = ~np.isnan(X)
            self.fill_ = (X.sum(0, float, where=known) / known.sum(0).clip(1)).astype(np.float32)
            X = self._filled(X)

        seed = int(check_random_state(self.random_state).randint(2**31))
        if resumes:
            weights, biases = self.core_.layers()
            start = fercore.Mlp(weights, biases, self.activation, self.loss)
        else:
            sizes = [X.shape[1], *self._hidden_sizes(*X.shape), len(classes)]
            start = fercore.Mlp.random(sizes, self.activation, self.loss, seed)
            self.t_ = 0
            self.loss_curve_: list[float] = []
            self.validation_scores_: list[float] | None = None
        if self.solver == "lbfgs":
            converged = self._minimise(start, X, labels)
        else:
            converged = self._descend(start, X, labels, seed)
        if not converged:
            message = f"the loss was still falling after {self.n_iter_} iterations; raise max_iter"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(
            self, X, dtype=np.float32, order="C", ensure_all_finite=False, reset=False
        )
        return self.core_.predict(X if np.isfinite(X).all() else self._filled(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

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

    @property
    def n_layers_(self) -> int:
        return len(self.intercepts_) + 1

    @property
    def n_outputs_(self) -> int:
        return len(self.classes_)

    def _descend(self, start: fercore.Mlp, X: np.ndarray, labels: np.ndarray, seed: int) -> bool:
        """Train by "adam" or "sgd", and return whether that converged."""
        validation = None
        if self.early_stopping:
            X, held_out, labels, its_labels = train_test_split(
                X, labels, test_size=self.validation_fraction, stratify=labels, random_state=seed
            )
            validation = held_out, its_labels
        seen = getattr(self, "t_", 0)
        self.core_, losses, scores, converged = start.trained(
            X,
            labels,
            validation=validation,
            batch_size=_AUTO_BATCH if self.batch_size == "auto" else int(self.batch_size),
            n_iter_no_change=int(min(self.n_iter_no_change, self.max_iter)),
            seed=seed,
            examples_seen=seen,
            after_epoch=_print_epoch if self.verbose else None,
            **{name: getattr(self, name) for name in _PASSED_ON},
        )
        self.n_iter_, self.loss_, self.t_ = len(losses), losses[-1], seen + len(losses) * len(X)
        self.loss_curve_ = self.loss_curve_ + losses
        self.best_loss_ = None if self.early_stopping else min(self.loss_curve_)
        self.validation_scores_ = (self.validation_scores_ or []) + scores or None
        self.best_validation_score_ = max(scores, default=None)
        return converged

    def _minimise(self, start: fercore.Mlp, X: np.ndarray, labels: np.ndarray) -> bool:
        """Train by SciPy's L-BFGS on the core's gradient, and return whether that converged."""
        weights, biases = start.layers()
        arrays, depth = [*weights, *biases], len(weights)
        ends = np.cumsum([array.size for array in arrays])

        def network(values: np.ndarray) -> fercore.Mlp:
            pieces = zip(np.split(values, ends[:-1]), arrays, strict=True)
            shaped = [piece.reshape(array.shape) for piece, array in pieces]
            return fercore.Mlp(shaped[:depth], shaped[depth:], self.activation, self.loss)

        def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
            loss, (weight_slopes, bias_slopes) = network(values).loss_and_gradient(X, labels)
            slopes = np.concatenate([*weight_slopes, *bias_slopes], None, dtype=float)
            penalised, strength = values[: ends[depth - 1]], self.alpha / len(X)
            slopes[: len(penalised)] += strength * penalised
            return loss + strength * (penalised @ penalised) / 2, slopes

        result = minimize(
            loss_and_gradient,
            np.concatenate(arrays, None, dtype=float),
            method="L-BFGS-B",
            jac=True,
            options={"maxfun": self.max_fun, "maxiter": self.max_iter, "gtol": self.tol},
        )
        self.core_, self.loss_, self.n_iter_ = network(result.x), float(result.fun), result.nit
        if self.verbose:
            print(f"Iteration {self.n_iter_}, loss = {self.loss_:.8f}")
        return bool(result.status != 1)  # which stands for a limit reached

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


def _print_epoch(losses: list[float], validation_scores: list[float]) -> None:
    print(f"Iteration {len(losses)}, loss = {losses[-1]:.8f}")
    if validation_scores:
        print(f"Validation score: {validation_scores[-1]:f}")
