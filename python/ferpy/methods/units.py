"""Action units as features (Agrawal, Christopher and Arunachalam 2021)."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ferpy.data.action_units import UNGRADED


class ActionUnitEncoder(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Prepares a table of intensities from `read_action_units`, learning from training rows only.

    A unit that is present but ungraded (-1) becomes its mean intensity. One seen in fewer than
    `min_count` rows becomes 0 everywhere, so columns keep their places. An absent unit stays 0,
    unless `absent="mean"`, the paper's form, which hides its absence. NaN stays NaN.
    """

    def __init__(self, min_count: int = 10, absent: str = "zero") -> None:
        self.min_count, self.absent = min_count, absent

    def fit(self, X: Any, y: Any = None) -> ActionUnitEncoder:
        if self.absent not in ("zero", "mean"):
            raise ValueError(f"absent must be 'zero' or 'mean', not {self.absent!r}")
        X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")
        graded = X > 0
        self.means_ = np.where(graded.any(0), X.sum(0, where=graded) / graded.sum(0).clip(1), 1)
        self.rare_ = (graded | (X == UNGRADED)).sum(0) < self.min_count
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        filled = (X == UNGRADED) | ((X == 0) & (self.absent == "mean"))
        return np.asarray(np.where(filled, self.means_, X) * ~self.rare_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
