"""The kernel densities of `heldout.models.kernel` for many features at once, where a loop over them would be slow."""

from dataclasses import dataclass

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import row_blocks, sorted_quantiles
from heldout.models.kernel import FFT_NOISE, FLOOR, POINTS, bandwidth, convolved, heights_at, nearest, needs_shortening

_BATCH = 64


@stored_as("kernel_block")
@dataclass
class KernelBlock:
    """Arrays by class and feature. Only the points that rows fall on are ever worked out from the smoothed grid."""

    features: np.ndarray
    origin: np.ndarray  # (classes, features, 1), as are span and bandwidth
    span: np.ndarray
    bandwidth: np.ndarray
    smooth: np.ndarray  # (classes, features, points), as shares of the peak
    peak: np.ndarray  # (classes, features, 1)

    @classmethod
    def fit(cls, features: np.ndarray, ordered: list[np.ndarray], counts: np.ndarray, sds: np.ndarray) -> "KernelBlock":
        """Take those of `features` that have no far outliers. `ordered` holds each class's sorted (features, rows)."""
        pairs = zip(ordered, counts, strict=True)
        marks = np.array([sorted_quantiles(values.T, count, [0, 0.25, 0.75, 1]) for values, count in pairs])
        lowest, low, high, highest = marks.swapaxes(0, 1)
        h, span = bandwidth(sds, high - low, counts), highest - lowest
        kept = (~needs_shortening(span, h).any(axis=0)).nonzero()[0]
        origin, span, h, counts = (array[:, kept, None] for array in (lowest, span, h, counts))
        smooth, peak = np.empty((len(ordered), len(kept), POINTS), dtype=np.float32), np.empty_like(h)
        for c, values in enumerate(ordered):
            for start in range(0, len(kept), _BATCH):
                own = c, slice(start, start + _BATCH)
                weights = _binned(values[kept[own[1]]] - origin[own], counts[own], span[own], h[own])
                heights = convolved(weights, span[own], h[own])
                peak[own] = heights.max(axis=1, keepdims=True)
                np.multiply(heights, 1 / peak[own], out=smooth[own], casting="same_kind")
        return cls(features[kept], origin, span, h, smooth, peak)

    def add_log_density(self, X: np.ndarray, totals: np.ndarray) -> None:
        """Add the features' sum of log densities to `totals`, of shape (classes, rows)."""
        floor = FLOOR * self.peak.min(axis=0)
        for batch in row_blocks(len(self.features), len(X)):
            values = X.T[self.features[batch]]
            gaps = np.isnan(values)
            for c, total in enumerate(totals):
                own = c, batch
                points = nearest(values - self.origin[own], self.span[own], self.bandwidth[own], POINTS)
                if len(X) > POINTS:
                    table = self._log_heights(own, np.arange(POINTS + 1), floor[batch])
                    terms = table.take(points + np.arange(len(table))[:, None] * table.shape[1])
                else:
                    terms = self._log_heights(own, points, floor[batch])
                terms[gaps] = 0
                total += terms.sum(axis=0)

    def _log_heights(self, own: tuple[int, slice], points: np.ndarray, floor: np.ndarray) -> np.ndarray:
        heights = heights_at(points, self.smooth[own], self.span[own], self.bandwidth[own])
        return np.log(np.maximum(heights * (heights > FFT_NOISE) * self.peak[own], floor))


def _binned(values: np.ndarray, counts: np.ndarray, span: np.ndarray, h: np.ndarray) -> np.ndarray:
    """(features, points): each value's weight, shared between the grid points on either side of it by nearness."""
    observed = ~np.isnan(values)
    place = np.where(observed, (values + 7 * h) * ((POINTS - 1) / (span + 14 * h)), 0)
    below = place.astype(np.intp)
    upper = (place - below) / counts
    below += np.arange(len(values))[:, None] * POINTS
    size = len(values) * POINTS
    weights = np.bincount(below.ravel(), (observed / counts - upper).ravel(), size)
    np.add.at(weights, below.ravel() + 1, upper.ravel())
    return weights.reshape(-1, POINTS)
