"""Voting over regions of the face (Agrawal, Christopher and Arunachalam 2021)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import fercore
from ferpy.data.action_units import regions_of_units, unit_number

ABSTAINS = -1


class RegionVotingClassifier(ClassifierMixin, BaseEstimator):
    """Trains a copy of `estimator` (an SVC by default) on each region, and takes the majority.

    `regions` maps a name to columns, by position or name. By default, columns named as action
    units (AU01, AU12_r) fall into the paper's "eyes", "mouth" and "face"; of any other table, the
    first half is the eyes and the second the mouth, as in ferpy's image features. The region named
    `whole` is reduced to `n_components` by PCA, unless that is None.

    A tie goes to the highest summed probability or, without probabilities, to `whole`. A region
    that is all NaN in a row does not vote; other NaN are filled with the training mean.
    """

    def __init__(
        self,
        estimator: Any = None,
        regions: Mapping[str, Any] | None = None,
        whole: str = "face",
        n_components: int | None = 10,
    ) -> None:
        self.estimator, self.regions = estimator, regions
        self.whole, self.n_components = whole, n_components

    def fit(self, X: Any, y: Any) -> RegionVotingClassifier:
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        self.regions_ = self._columns()
        self.estimators_: dict[str, Pipeline] = {}
        for name, columns in self.regions_.items():
            if (seen := _seen(X[:, columns])).any():
                self.estimators_[name] = self._fit_region(name, X[seen][:, columns], y[seen])
        if not self.estimators_:
            raise ValueError("no region has any values to learn from")
        return self

    def predict(self, X: Any) -> np.ndarray:
        votes, probabilities = self._votes(X)
        names = list(self.regions_)
        winners = fercore.vote(
            votes, probabilities, names.index(self.whole) if self.whole in names else -1
        )
        if (winners == ABSTAINS).any():
            row = np.flatnonzero(winners == ABSTAINS)[0]
            raise ValueError(
                f"row {row} is all NaN, so no region can vote; leave out rows without a face"
            )
        return np.asarray(self.classes_[winners])

    def predict_regions(self, X: Any) -> dict[str, np.ndarray]:
        """Each region's own label for each row; None where it does not vote."""
        votes, _ = self._votes(X)
        choices = np.array([*self.classes_, None], object)
        return dict(zip(self.regions_, choices[votes.T], strict=True))

    def _columns(self) -> dict[str, np.ndarray]:
        everything, names = (
            np.arange(self.n_features_in_),
            list(getattr(self, "feature_names_in_", ())),
        )
        regions = self.regions
        if regions is None and any(map(unit_number, names)):
            regions = regions_of_units(names)
        elif regions is None:
            eyes, mouth = np.array_split(everything, 2)
            regions = {"eyes": eyes, "mouth": mouth, "face": everything}
        found = {}
        for region, columns in regions.items():
            try:
                if not isinstance(columns, slice):
                    columns = [names.index(c) if isinstance(c, str) else c for c in columns]
                found[region] = everything[columns]
            except IndexError, ValueError:
                raise ValueError(f"region {region!r} names a column that the table lacks") from None
        return found

    def _fit_region(self, name: str, X: np.ndarray, y: np.ndarray) -> Pipeline:
        steps = [SimpleImputer(keep_empty_features=True)]
        if name == self.whole and self.n_components and self.n_components < min(X.shape):
            steps.append(PCA(self.n_components, random_state=0))
        estimator = SVC() if self.estimator is None else clone(self.estimator)
        if len(np.unique(y)) == 1 < len(self.classes_):
            estimator = DummyClassifier()
        return make_pipeline(*steps, estimator).fit(X, y)

    def _votes(self, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        votes = np.full((len(X), len(self.regions_)), ABSTAINS)
        probabilities = np.zeros((*votes.shape, len(self.classes_)))
        weighed = all(hasattr(model, "predict_proba") for model in self.estimators_.values())
        for index, (name, columns) in enumerate(self.regions_.items()):
            rows = np.flatnonzero(_seen(X[:, columns]))
            if name in self.estimators_ and len(rows):
                model, part = self.estimators_[name], X[np.ix_(rows, columns)]
                votes[rows, index] = np.searchsorted(self.classes_, model.predict(part))
                if weighed:
                    known = np.searchsorted(self.classes_, model.classes_)
                    probabilities[rows[:, None], index, known] = model.predict_proba(part)
        return votes, probabilities if weighed else None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _seen(region: np.ndarray) -> np.ndarray:
    return np.asarray(~np.isnan(region).all(1))
