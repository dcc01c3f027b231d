"""Prediction intervals from the errors on held-out rows: cross-conformal prediction (Vovk 2015), locally weighted.

Each row is predicted by a model that did not train on it, in folds that keep groups whole and follow the time. A second
model learns the typical size s(x) of the errors. The scaled errors (y - prediction) / s(x) of these rows and of a new
row are then about exchangeable, so the interval

    prediction + s(x) * [q((1 - coverage) / 2), q((1 + coverage) / 2)]

holds a new label with the chance `coverage`, where q(p) is the scaled error of rank p (n + 1) among n (Lei et al.
2018, section 5.2). The two ends are found separately, because errors are often skewed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

from heldout.core.errors import HeldoutError
from heldout.core.inputs import Inputs
from heldout.core.stored import stored_as
from heldout.core.table import Table

_TREES = 50
_FOLDS = 5
_QUANTILES = 1999  # that are kept of the scaled errors, enough for a coverage of 99.9%
_SMALLEST_SIZE = 0.01  # of s(x), as a share of the typical error, so that no error is divided by 0


@stored_as("conformal_intervals")
@dataclass
class ConformalIntervals:
    centre: float  # of the predictions
    unit: float  # the typical error; the trees see everything in this unit, so the label's own does not matter
    size_model: ExtraTreesRegressor  # predicts the square root of an error's size, which an outlier moves little
    scaled_errors: np.ndarray  # sorted
    lowest: float  # 0 for a label that is never negative, and else minus infinity

    @classmethod
    def fit(cls, rows: Table, predicted: np.ndarray, seed: int) -> Self:
        """Learn from rows, and from what models that did not train on them predicted."""
        errors = rows.target - predicted
        unit = float(np.sqrt(np.abs(errors)).mean() ** 2) or 1.0
        # A leaf must hold enough errors to tell their size, and the more rows there are, the more it can have.
        leaf = max(5, round(len(errors) ** 0.5 / 2))
        trees = ExtraTreesRegressor(_TREES, min_samples_leaf=leaf, random_state=seed)
        self = cls(float(np.median(predicted)), unit, trees, errors, 0.0 if rows.target.min() >= 0 else -np.inf)

        X, roots = self._columns(predicted, rows.inputs), np.sqrt(np.abs(errors) / unit)
        trees.fit(X, roots)
        # An error must not take part in its own scale, or the scaled errors would be too small.
        sizes = self._sizes(cross_val_predict(trees, X, roots, cv=_folds(rows)) if len(X) > 1 else roots)
        count = min(len(errors), _QUANTILES)
        shares = (np.arange(count) + 0.5) / count
        self.scaled_errors = np.quantile(errors / sizes, shares, weights=rows.weights, method="inverted_cdf")
        return self

    def around(self, predicted: np.ndarray, inputs: Inputs, coverage: float) -> np.ndarray:
        """The low and high ends for these predictions, shape (rows, 2)."""
        count = len(self.scaled_errors)
        rank = round((1 - coverage) / 2 * (count + 1), 9)
        if rank < 1:
            most = np.floor(1000 * (count - 1) / (count + 1)) / 1000
            raise HeldoutError(f"the study's held-out rows allow a coverage of {most:g} at most, not {coverage:g}.")
        ends = np.interp([rank, count + 1 - rank], np.arange(1, count + 1), self.scaled_errors)
        sizes = self._sizes(self.size_model.predict(self._columns(predicted, inputs)))
        return np.maximum(predicted[:, None] + sizes[:, None] * ends, self.lowest)

    def _columns(self, predicted: np.ndarray, inputs: Inputs) -> np.ndarray:
        """What the size of an error may depend on: the prediction, and every feature but free text."""
        features = inputs.values[:, [not feature.is_text for feature in inputs.features]]
        return np.column_stack([(predicted - self.centre) / self.unit, features]).clip(-1e30, 1e30)

    def _sizes(self, roots: np.ndarray) -> np.ndarray:
        return self.unit * np.maximum(roots**2, _SMALLEST_SIZE)


def _folds(rows: Table) -> list[tuple[np.ndarray, np.ndarray]]:
    """Folds that keep groups whole, and otherwise neighbouring rows, which may be close in time."""
    if rows.groups is not None and (count := len(np.unique(rows.groups))) > 1:
        return list(GroupKFold(min(_FOLDS, count)).split(rows.values, groups=rows.groups))
    return list(KFold(min(_FOLDS, len(rows.target))).split(rows.values))
