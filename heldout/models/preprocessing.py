"""Impute, scale, expand and code features, with figures learned from training rows alone."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.core import limits
from heldout.core.stored import stored_as
from heldout.models.arrays import medians
from heldout.models.densities import Normal
from heldout.models.levels import MANY_LEVELS, kept_levels, positions

BASIS_SIZE = 4  # of quadratic splines on three knots
_SPARSE_CELLS = 500_000  # of indicators, past which a sparse matrix repays its overhead
_DENSE_CELLS = 40_000_000  # of indicators, for a model that takes no sparse matrix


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
    seen_levels: list[np.ndarray] | None = None  # by category: the levels that get an indicator
    pooled: list[bool] | None = None  # by category: whether one more indicator stands for all other levels
    sparse: bool = False
    renumbered: list[np.ndarray] | None = None  # by category, without onehot: the levels that keep a code

    @classmethod
    def fit(
        cls,
        X: np.ndarray,
        categorical: np.ndarray,
        steps: Collection[str],
        *,
        may_be_sparse: bool = False,
        most_levels: int | None = None,
    ) -> "Preprocessor":
        """`most_levels` is for a model that takes only so many levels of a category."""
        self = cls(categorical)
        self._fit_numbers(self._numbers(X), steps)
        if "onehot" in steps:
            self._fit_indicators(X.T[categorical], may_be_sparse and self.medians is not None, most_levels)
        elif most_levels:
            self.renumbered = [kept_levels(codes, most_levels)[0] for codes in X.T[categorical]]
        if not self.sparse:
            limits.CELLS.check(len(X) * len(self.output_categorical), "the preprocessed table")
        return self

    def _fit_numbers(self, numbers: np.ndarray, steps: Collection[str]) -> None:
        if "impute" in steps or "splines" in steps:
            self.medians = medians(numbers)
            numbers = self._imputed(numbers)
        if "splines" in steps and numbers.size:
            # Splines do not depend on units, so they replace scaling.
            self.origin = numbers.min(axis=0)
            span = numbers.max(axis=0) - self.origin
            self.factor = reciprocal(span, span > 1e-150)
            middle = (self.medians - self.origin) * self.factor
            self.middle_knots = np.where((middle > 1e-12) & (middle < 1 - 1e-12), middle, 0.5)
        elif "scale" in steps and numbers.size:
            normal = Normal.fit(numbers, np.zeros(len(numbers)), classes=np.zeros(1))
            count = normal.count[0]
            sd = normal.sd[0] * np.sqrt((count - 1).clip(0) / count.clip(1))
            self.origin, self.factor = normal.mean[0], reciprocal(sd, normal.varies)

    def _fit_indicators(self, columns: np.ndarray, may_be_sparse: bool, most_levels: int | None) -> None:
        kept = [kept_levels(codes, most_levels) for codes in columns]
        width = sum(len(levels) for levels, _ in kept)
        cells = width * columns.shape[1]
        is_mostly_zeros = width > 2 * max(MANY_LEVELS, len(self.categorical))
        self.sparse = may_be_sparse and is_mostly_zeros and cells > _SPARSE_CELLS
        if not self.sparse and cells > _DENSE_CELLS:
            kept = [kept_levels(codes, max(MANY_LEVELS, _DENSE_CELLS // columns.size)) for codes in columns]
        self.seen_levels, self.pooled = [levels for levels, _ in kept], [pooled for _, pooled in kept]

    @property
    def indicator_counts(self) -> list[int]:
        """How many columns each category becomes under onehot."""
        seen = self.seen_levels or []
        return [len(levels) + pooled for levels, pooled in zip(seen, self.pooled or [False] * len(seen), strict=True)]

    @property
    def output_categorical(self) -> np.ndarray:
        n_codes = int(self.categorical.sum())
        n_numbers = (len(self.categorical) - n_codes) * (1 if self.middle_knots is None else BASIS_SIZE)
        if self.seen_levels is None:
            return np.repeat([False, True], [n_numbers, n_codes])
        return np.zeros(n_numbers + sum(self.indicator_counts), dtype=bool)

    def transform(self, X: np.ndarray) -> Any:
        """An array, or a scipy CSR matrix if `sparse`."""
        numbers = self._imputed(self._numbers(X))
        if self.factor is not None:
            numbers = numbers - self.origin
            numbers *= self.factor
        if self.middle_knots is not None:
            numbers = _splines(numbers, self.middle_knots)
        if not self.categorical.any():
            return numbers
        columns = X.T[self.categorical]
        if self.seen_levels is not None:
            return self._with_indicators(numbers, columns, self.seen_levels)
        if self.renumbered is not None:
            columns = np.array([positions(codes, kept) for codes, kept in zip(columns, self.renumbered, strict=True)])
        return np.concatenate([numbers.T, columns]).T

    def _with_indicators(self, numbers: np.ndarray, columns: np.ndarray, seen_levels: list[np.ndarray]) -> Any:
        """A gap matches no indicator, and nor does an unseen level unless rare levels are pooled."""
        rows, n_numbers = numbers.shape
        places = np.array([positions(codes, seen) for codes, seen in zip(columns, seen_levels, strict=True)]).T
        matches = places < self.indicator_counts
        *starts, width = np.cumsum([n_numbers, *self.indicator_counts])
        places += starts
        if self.sparse:
            from scipy.sparse import csr_matrix

            stored = np.hstack([np.ones(numbers.shape, dtype=bool), matches])
            values = np.hstack([numbers, matches])[stored]
            indices = np.hstack([np.broadcast_to(np.arange(n_numbers), numbers.shape), places])[stored]
            return csr_matrix((values, indices, np.append(0, stored.sum(axis=1).cumsum())), shape=(rows, width))
        output = np.zeros((rows, width), order="F")
        output[:, :n_numbers] = numbers
        output[matches.nonzero()[0], places[matches]] = 1
        return output

    def _numbers(self, X: np.ndarray) -> np.ndarray:
        return X.T[~self.categorical].T if self.categorical.any() else X

    def _imputed(self, numbers: np.ndarray) -> np.ndarray:
        if self.medians is None or not (missing := np.isnan(numbers)).any():
            return numbers
        return np.where(missing, self.medians, numbers)


def reciprocal(spread: np.ndarray, varies: np.ndarray) -> np.ndarray:
    """1 / spread, or 0 to silence a feature that was constant in training."""
    return np.divide(1, spread, out=np.zeros(len(spread)), where=varies)


def _splines(numbers: np.ndarray, middle_knots: np.ndarray) -> np.ndarray:
    """The quadratic B-splines of scikit-learn's SplineTransformer on the knots 0, middle and 1.

    Three of the four are above 0 on either side of the middle knot, and there they add up to 1.
    """
    x, left = numbers.T.clip(0, 1), middle_knots[:, None]
    right, is_left = 1 - left, x < left
    falling = np.where(is_left, (1 - x / left) ** 2 / 2, (1 - x) ** 2 / right)
    rising = np.where(is_left, x**2 / left, ((x - left) / right) ** 2 / 2)
    hump = 1 - falling - rising
    basis = [falling * is_left, np.where(is_left, hump, falling), np.where(is_left, rising, hump), rising * ~is_left]
    return np.stack(basis, axis=1).reshape(-1, len(numbers)).T
