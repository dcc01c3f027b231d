"""Impute, scale, expand and code features, with figures learned from training rows alone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from heldout.base import limits
from heldout.base.stored import stored_as
from heldout.models.densities import Normal

_SPLINE_DEGREE = 2
_BASIS_SIZE = 4  # of quadratic splines on three knots


@stored_as("preprocessor")
@dataclass
class Preprocessor:
    """Applies the steps it was fitted for in one order: impute, scale, splines, onehot.

    The first three act on number columns, which come first in the output. None stands for a step not taken.
    """

    categorical: np.ndarray  # flags the input's columns of level codes
    medians: np.ndarray | None = None
    origin: np.ndarray | None = None
    factor: np.ndarray | None = None
    middle_knots: np.ndarray | None = None  # the outer knots are 0 and 1, after origin and factor
    seen_levels: list[np.ndarray] | None = None

    @classmethod
    def fit(cls, X: np.ndarray, categorical: np.ndarray, steps: Collection[str]) -> "Preprocessor":
        self = cls(categorical)
        numbers = self._numbers(X)
        if "impute" in steps or "splines" in steps:
            self.medians = np.array([_median(column) for column in numbers.T])
            numbers = self._imputed(numbers)
        if "splines" in steps and numbers.size:
            # Splines do not depend on units, so they replace scaling.
            self.origin = numbers.min(axis=0)
            span = numbers.max(axis=0) - self.origin
            self.factor = _reciprocal(span, span > 1e-150)
            middle = (self.medians - self.origin) * self.factor
            self.middle_knots = np.where((middle > 1e-12) & (middle < 1 - 1e-12), middle, 0.5)
        elif "scale" in steps and numbers.size:
            normal = Normal.fit(numbers, np.zeros(len(X)), classes=np.zeros(1))
            count = normal.count[0]
            sd = normal.sd[0] * np.sqrt((count - 1).clip(0) / count.clip(1))
            self.origin, self.factor = normal.mean[0], _reciprocal(sd, normal.varies)
        if "onehot" in steps:
            self.seen_levels = [np.unique(codes[codes == codes]) for codes in X.T[categorical]]
        limits.CELLS.check(len(X) * len(self.output_categorical), "the preprocessed table")
        return self

    @property
    def output_categorical(self) -> np.ndarray:
        n_codes = int(self.categorical.sum())
        n_numbers = (len(self.categorical) - n_codes) * (1 if self.middle_knots is None else _BASIS_SIZE)
        if self.seen_levels is None:
            return np.repeat([False, True], [n_numbers, n_codes])
        return np.zeros(n_numbers + sum(map(len, self.seen_levels)), dtype=bool)

    def transform(self, X: np.ndarray) -> np.ndarray:
        numbers = self._imputed(self._numbers(X))
        if self.factor is not None:
            numbers = numbers - self.origin
            numbers *= self.factor
        if self.middle_knots is not None:
            numbers = _splines(numbers, self.middle_knots)
        if not self.categorical.any():
            return numbers
        codes = X.T[self.categorical]
        if self.seen_levels is None:
            return np.concatenate([numbers.T, codes]).T
        # A missing or unseen level matches no indicator.
        indicators = [row == seen[:, None] for row, seen in zip(codes, self.seen_levels, strict=True)]
        return np.concatenate([numbers.T, *indicators]).T

    def output_names(self, names: Sequence[str], levels: Sequence[Sequence[str]]) -> list[str]:
        """Name the output's columns, given each input column's name and levels."""
        numbers = [names[j] for j in (~self.categorical).nonzero()[0].tolist()]
        if self.middle_knots is not None:
            numbers = [f"{name}, spline {i + 1}" for name in numbers for i in range(_BASIS_SIZE)]
        coded = self.categorical.nonzero()[0].tolist()
        if self.seen_levels is None:
            return numbers + [names[j] for j in coded]
        pairs = zip(coded, self.seen_levels, strict=True)
        return numbers + [f"{names[j]} = {levels[j][int(code)]}" for j, seen in pairs for code in seen]

    def _numbers(self, X: np.ndarray) -> np.ndarray:
        return X.T[~self.categorical].T if self.categorical.any() else X

    def _imputed(self, numbers: np.ndarray) -> np.ndarray:
        if self.medians is None or not (missing := np.isnan(numbers)).any():
            return numbers
        return np.where(missing, self.medians, numbers)


def _median(column: np.ndarray) -> float:
    ordered = np.sort(column)
    count = int(ordered.searchsorted(np.nan))
    return (ordered[(count - 1) // 2] + ordered[count // 2]) / 2 if count else 0.0


def _reciprocal(spread: np.ndarray, varies: np.ndarray) -> np.ndarray:
    """1 / spread, or 0 to silence a feature that was constant in training."""
    return np.divide(1, spread, out=np.zeros(len(spread)), where=varies)


def _splines(numbers: np.ndarray, middle_knots: np.ndarray) -> np.ndarray:
    from sklearn.preprocessing import SplineTransformer

    knots = np.array([np.zeros_like(middle_knots), middle_knots, np.ones_like(middle_knots)])
    splines = SplineTransformer(degree=_SPLINE_DEGREE, knots=knots, order="F").fit(knots)
    return splines.transform(numbers.clip(0, 1))
