"""Prediction intervals from the errors on held-out rows: cross-conformal prediction (Vovk 2015), locally weighted.

Each row is predicted by a model that did not train on it, in folds that keep groups whole and follow the time. A second
model learns the typical size s(x) of the errors. The scaled errors (y - prediction) / s(x) of these rows and of a new
row are then about exchangeable, so the interval

    prediction + s(x) * [q((1 - coverage) / 2), q((1 + coverage) / 2)]

holds a new label with the chance `coverage`, where q(p) is the scaled error of rank p (n + 1) among n (Lei et al.
2018, section 5.2). The two ends are found separately, because errors are often skewed. Where the rows of a group err
alike, n is their effective number, which is smaller.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata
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
_LEAST_SLOPE = 0.5  # few rows can hide that errors vary in size, and ignoring it costs more than assuming it


@stored_as("error_size")
@dataclass
class ErrorSize:
    """s(x). Trees predict the square root of an error's size, which an outlier moves little."""

    trees: ExtraTreesRegressor
    centre: float  # of the predictions
    unit: float  # the typical error; the trees see everything in this unit, so the label's own does not matter
    slope: float = 1.0  # of the roots on the trees' held-out predictions, by which those are shrunk to their mean

    @classmethod
    def fit(cls, rows: Table, predicted: np.ndarray, seed: int) -> tuple[Self, np.ndarray]:
        """Also gives each row's s(x) from trees that did not see its error, which would otherwise scale itself."""
        errors = np.abs(rows.target - predicted)
        # A leaf must hold enough errors to tell their size, and the more rows there are, the more it can have.
        trees = ExtraTreesRegressor(_TREES, min_samples_leaf=max(5, round(len(errors) ** 0.5 / 2)), random_state=seed)
        self = cls(trees, float(np.median(predicted)), float(np.sqrt(errors).mean() ** 2) or 1.0)
        X, roots = self._columns(predicted, rows.inputs), np.sqrt(errors / self.unit)  # whose mean is 1
        trees.fit(X, roots)
        held_out = cross_val_predict(trees, X, roots, cv=_folds(rows)) if len(X) > 1 else roots
        slope = np.mean(held_out * (roots - 1)) / (held_out.var() or 1)
        self.slope = float(np.clip(slope, _LEAST_SLOPE, 1))
        return self, self._sizes(held_out)

    def predict(self, predicted: np.ndarray, inputs: Inputs) -> np.ndarray:
        return self._sizes(self.trees.predict(self._columns(predicted, inputs)))

    def _columns(self, predicted: np.ndarray, inputs: Inputs) -> np.ndarray:
        """What the size of an error may depend on: the prediction, and every feature but free text."""
        features = inputs.values[:, [not feature.is_text for feature in inputs.features]]
        return np.column_stack([(predicted - self.centre) / self.unit, features]).clip(-1e30, 1e30)

    def _sizes(self, roots: np.ndarray) -> np.ndarray:
        return self.unit * np.maximum((1 + self.slope * (roots - 1)) ** 2, _SMALLEST_SIZE)


@stored_as("conformal_intervals")
@dataclass
class ConformalIntervals:
    size: ErrorSize
    scaled_errors: np.ndarray  # evenly spaced quantiles; of a small table, the errors themselves in rising order
    effective_rows: float  # how many independent errors they are worth
    lowest: float  # 0 for a label that is never negative, and else minus infinity

    @classmethod
    def fit(cls, rows: Table, predicted: np.ndarray, seed: int) -> Self:
        """Learn from rows, and from what models that did not train on them predicted."""
        size, sizes = ErrorSize.fit(rows, predicted, seed)
        scaled = (rows.target - predicted) / sizes
        count = min(len(scaled), _QUANTILES)
        quantiles = np.quantile(scaled, (np.arange(count) + 0.5) / count, weights=rows.weights, method="inverted_cdf")
        return cls(size, quantiles, _effective_rows(scaled, rows), 0.0 if rows.target.min() >= 0 else -np.inf)

    def around(self, predicted: np.ndarray, inputs: Inputs, coverage: float) -> np.ndarray:
        """The low and high ends for these predictions, shape (rows, 2)."""
        count, n = len(self.scaled_errors), self.effective_rows
        if coverage > (most := (count - 1) / (count + 1)):
            raise HeldoutError(
                f"the study's held-out rows allow a coverage of {np.floor(1000 * most) / 1000:g} at most, "
                f"not {coverage:g}."
            )
        # The error of rank r among n stands at the share (r - 1/2) / n of their distribution.
        tail = ((1 - coverage) / 2 * (n + 1) - 0.5) / n
        ends = np.interp([tail, 1 - tail], (np.arange(count) + 0.5) / count, self.scaled_errors)
        return np.maximum(predicted[:, None] + self.size.predict(predicted, inputs)[:, None] * ends, self.lowest)


def _effective_rows(errors: np.ndarray, rows: Table) -> float:
    """The rows, divided by the design effect (Kish 1965) that groups and weights have on the errors' mean rank."""
    ranks = rankdata(errors) - (len(errors) + 1) / 2
    weighted = ranks if rows.weights is None else ranks * rows.weights / rows.weights.mean()
    totals = weighted if rows.groups is None else np.bincount(rows.groups, weighted)
    design_effect = (totals**2).sum() / (ranks**2).sum() if ranks.any() else 1
    return len(errors) / max(float(design_effect), 1)


def _folds(rows: Table) -> list[tuple[np.ndarray, np.ndarray]]:
    """Folds that keep groups whole, and otherwise neighbouring rows, which may be close in time."""
    if rows.groups is not None and (count := len(np.unique(rows.groups))) > 1:
        return list(GroupKFold(min(_FOLDS, count)).split(rows.values, groups=rows.groups))
    return list(KFold(min(_FOLDS, len(rows.target))).split(rows.values))
