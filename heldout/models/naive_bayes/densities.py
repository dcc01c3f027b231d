"""Normal and categorical densities per class. Each is fitted to the observed values, and ignores missing ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import row_blocks

_VARIANCE_FLOOR = 1e-9  # times the feature's variance over all classes
_LONG_ROW = 1000  # features, from which broadcasting a row costs nothing extra


@stored_as("normal_density")
@dataclass
class Normal:
    """Arrays of shape (classes, features). The sd has denominator count - 1.

    A class in which a feature is constant gets the variance pooled over the classes, and at least a floor. With
    a spike instead, that one value would outweigh all other features.

    Sums of squares are taken about a value near the data, where rounding stays far below the floor.
    """

    count: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    varies: np.ndarray  # (features,): False for a feature that is constant over all rows

    @classmethod
    def fit(cls, X: np.ndarray, y: np.ndarray, classes: np.ndarray) -> "Normal":
        origin = X[0].copy()
        for j in np.isnan(origin).nonzero()[0]:
            origin[j] = X[np.isnan(X[:, j]).argmin(), j]
        count, sums, squares = np.zeros((3, len(classes), X.shape[1]))
        for block, deviations, observed in _deviations(X, origin):
            members = (y[block] == classes[:, None]).astype(float)
            count += members.sum(axis=1, keepdims=True) if observed is None else _product(members, observed)
            sums += _product(members, deviations)
            deviations *= deviations
            squares += _product(members, deviations)

        overall = _variance(count.sum(axis=0), sums.sum(axis=0), squares.sum(axis=0))
        variance, floor, degrees = _variance(count, sums, squares), _VARIANCE_FLOOR * overall, (count - 1).clip(0)
        if (is_constant := variance <= floor).any():
            pooled = (variance * degrees).sum(axis=0) / degrees.sum(axis=0).clip(1)
            variance = np.where(is_constant, np.maximum(pooled, floor), variance)
        sd = np.sqrt(variance)
        return cls(count, np.nan_to_num(origin) + sums / count.clip(1), sd, overall > 1e-280)

    def select(self, features: np.ndarray) -> "Normal":
        return Normal(self.count[:, features], self.mean[:, features], self.sd[:, features], self.varies[features])

    def add_log_density(self, X: np.ndarray, totals: np.ndarray, keep_missing_log_sd: bool) -> None:
        """Add the features' sum of -((x - mean) / sd)^2 / 2 - log sd to `totals`, of shape (classes, rows)."""
        precision = self.sd**-2.0
        narrowest = np.take_along_axis(self.mean, precision.argmax(axis=0)[None], axis=0)[0]
        origin = narrowest + ((self.mean - narrowest) * (precision / precision.sum(axis=0))).sum(axis=0)
        slope = (self.mean - origin) * precision
        constant = -0.5 * slope * (self.mean - origin)
        if keep_missing_log_sd:
            totals -= np.log(self.sd).sum(axis=1, keepdims=True)
        else:
            constant -= np.log(self.sd)
        curvature, whole_constant = -0.5 * precision, constant.sum(axis=1, keepdims=True)
        for block, deviations, observed in _deviations(X, origin):
            terms = _product(slope, deviations.T)
            deviations *= deviations
            terms += _product(curvature, deviations.T)
            terms += whole_constant if observed is None else _product(constant, observed.T)
            totals[:, block] += terms


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`. On long rows, BLAS takes longer over a matrix of two rows than over two vectors."""
    return np.array([row @ right for row in left]) if len(left) == 2 and min(right.shape) > 16 else left @ right


def _variance(count: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return (squares - sums**2 / count.clip(1)) / (count - 1).clip(1)


def _deviations(X: np.ndarray, origin: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray | None]]:
    """X - origin by blocks, with 0 for missing values. A block that has some comes with 1s for the others."""
    blocks = list(row_blocks(*X.shape))
    # numpy subtracts arrays of one shape several times faster than it broadcasts a short row.
    buffer = np.empty_like(X[blocks[0]])
    origins = np.empty_like(buffer) if X.shape[1] < _LONG_ROW else np.empty((1, X.shape[1]))
    origins[:] = origin
    for block in blocks:
        values = X[block]
        deviations = np.subtract(values, origins[: len(values)], out=buffer[: len(values)])
        missing = np.isnan(deviations)
        if not missing.any():
            yield block, deviations, None
        else:
            # Gaps fall at random, and a branch per cell costs more than these two passes.
            yield block, np.fmax(deviations, 0) + np.fmin(deviations, 0), (~missing).astype(float)


@stored_as("level_frequencies")
@dataclass
class Frequencies:
    """One categorical feature's level frequencies, add-one smoothed over the levels seen in training."""

    log_shares: np.ndarray  # (classes, levels + 1): 0 for unseen levels, and in the last place for missing

    @classmethod
    def fit(cls, codes_by_class: list[np.ndarray]) -> "Frequencies":
        seen_codes = [codes[~np.isnan(codes)].astype(np.intp) for codes in codes_by_class]
        size = max(codes.max() for codes in seen_codes) + 2
        counts = np.array([np.bincount(codes, minlength=size) for codes in seen_codes])
        seen = counts.any(axis=0)
        return cls(np.log((counts + 1) / (counts.sum(axis=1, keepdims=True) + seen.sum())) * seen)

    def add_log_density(self, codes: np.ndarray, totals: np.ndarray) -> None:
        totals += self.log_shares.take(np.fmin(codes, self.log_shares.shape[1] - 1).astype(np.intp), axis=1)
