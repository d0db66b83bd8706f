"""The methods and classifiers that the commands know by name."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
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


class Method(NamedTuple):
    features: features.CropFeatures | None  # None for action units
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
    UNITS: Method(None, "svm", voted=True),
}
TRAINABLE = [
    name for name, method in METHODS.items() if name not in ("voting", "pca", "gabor", UNITS)
]

# The sizes and rates of the last four, and k = 7, are those of the region-voting paper.
CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "mlp": lambda seed: MLPClassifier(random_state=seed),
    "svm": lambda seed: SVC(C=10),
    "svm-ovr": lambda seed: OneVsRestClassifier(SVC(C=10)),
    "1nn": lambda seed: KNeighborsClassifier(1),
    "knn": lambda seed: KNeighborsClassifier(7),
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


def learner(
    method_name: str, classifier: str, seed: int, regions: dict[str, list[int]] | None = None
) -> Pipeline:
    """All that follows a method's features, and so must be fitted inside each fold."""
    method, last = METHODS[method_name], CLASSIFIERS[classifier](seed)
    if method_name == UNITS:
        voter = SVC(C=2, gamma=1) if classifier == "svm" else last
        return make_pipeline(ActionUnitEncoder(), RegionVotingClassifier(voter, regions))
    if method.voted:
        return make_pipeline(RegionVotingClassifier(last, n_components=None))
    steps = [SimpleImputer(keep_empty_features=True), StandardScaler()] if method.scaled else []
    return make_pipeline(*steps, *([PCA(0.95)] if method.reduced else []), last)
