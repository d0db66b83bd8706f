"""The methods and classifiers that the commands know by name."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from ferpy.methods import features
from ferpy.methods.mlp import MLPClassifier
from ferpy.methods.units import ActionUnitEncoder
from ferpy.methods.voting import RegionVotingClassifier

UNITS = "units"
BUILTIN = "builtin"  # the built-in model, judged as it is


class Method(NamedTuple):
    features: features.CropFeatures
    classifier: str  # by default
    scaled: bool = False
    reduced: bool = False
    voted: bool = False


METHODS = {
    "embedding": Method(features.Embedding(), "mlp"),
    "merged": Method(features.MergedImage(), "mlp"),
    "eyes": Method(features.MergedImage("eyes"), "mlp"),
    "mouth": Method(features.MergedImage("mouth"), "mlp"),
    "rsb": Method(features.RelativeSubImages(), "svm"),
    "polynomials": Method(features.ContourPolynomials(), "svm", scaled=True),
    "coefficients": Method(features.ContourPolynomials("coefficients"), "svm", scaled=True),
    "voting": Method(features.MergedImage(), "svm", voted=True),
    "pca": Method(features.Pixels(), "svm", scaled=True, reduced=True),
    "gabor": Method(features.GaborFeatures(), "svm", scaled=True),
    UNITS: Method(features.ActionUnitFeatures(), "svm", scaled=True, voted=True),
}
TRAINABLE = [name for name, method in METHODS.items() if name not in ("voting", "pca", "gabor")]


class _Neighbours(KNeighborsClassifier):
    """Asks no more neighbours than the average label has faces."""

    def fit(self, X: Any, y: Any) -> Any:
        self.n_neighbors: int = min(self.n_neighbors, len(y) // len(set(y)))
        return super().fit(X, y)


# The sizes and rates of the last four, and k = 7, are those of the region-voting paper.
CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "mlp": lambda seed: MLPClassifier(random_state=seed),
    "svm": lambda seed: SVC(C=10),
    "svm-ovr": lambda seed: OneVsRestClassifier(SVC(C=10)),
    "1nn": lambda seed: KNeighborsClassifier(1),
    "knn": lambda seed: _Neighbours(7),
    "tree": lambda seed: DecisionTreeClassifier(criterion="entropy", random_state=seed),
    "forest": lambda seed: RandomForestClassifier(20, random_state=seed),
    "adaboost": lambda seed: AdaBoostClassifier(
        n_estimators=30, learning_rate=0.05, random_state=seed
    ),
    "boosting": lambda seed: GradientBoostingClassifier(
        n_estimators=50, learning_rate=0.0125, max_features="sqrt", random_state=seed
    ),
}


def check_name(what: str, name: str, known: list[str]) -> str:
    if name.casefold() not in known:
        raise ValueError(f"unknown {what} {name!r}; choose from {', '.join(known)}")
    return name.casefold()


def preparation(method_name: str) -> list[Any]:
    """The steps between a method's features and one classifier of them all."""
    method = METHODS[method_name]
    steps = [SimpleImputer(keep_empty_features=True), StandardScaler()] if method.scaled else []
    return steps + ([PCA(0.95)] if method.reduced else [])


def learner(
    method_name: str, classifier: str, seed: int, regions: dict[str, list[int]] | None, fewest: int
) -> Pipeline:
    """All that follows a method's features, and so must be fitted inside each fold.

    `regions` are the action units' columns, and `fewest` is the size of the rarest label.
    """
    last = CLASSIFIERS[classifier](seed)
    if method_name == UNITS:
        voter = SVC(C=2, gamma=1) if classifier == "svm" else last
        encoder = ActionUnitEncoder(min(ActionUnitEncoder().min_count, fewest))
        return make_pipeline(encoder, RegionVotingClassifier(voter, regions))
    if METHODS[method_name].voted:
        return make_pipeline(RegionVotingClassifier(last, n_components=None))
    return make_pipeline(*preparation(method_name), last)


def fitted(pipeline: Pipeline, table: np.ndarray, labels: np.ndarray) -> Pipeline:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the commands offer no max_iter
        return pipeline.fit(table, labels)
