"""Kernel densities, tabulated by linear binning and FFT as R's `density` does, and read as klaR does.

The density of m values v is f(x) = sum(phi((x - v) / h)) / (m h), where phi is the standard normal density and h the
bandwidth (Silverman 1982, algorithm AS 176). A row gets the height of the table's nearest point.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout.core.stored import stored_as

_POINTS = 512  # as in R
_MOST_POINTS = 2**18
_REACH = 8  # bandwidths from a value, past which its kernel is below the floor
_FFT_NOISE = 1e-14  # times a table's peak
_FLOOR = 1e-13  # times the lowest peak among the feature's classes
_BATCH = 32  # tables that are smoothed in one FFT


@stored_as("kernel_table")
@dataclass
class KernelTable:
    """One class's density of one feature."""

    bandwidth: float
    origin: float  # the lowest value
    span: float  # from there to the highest
    heights: np.ndarray  # evenly spaced, from 3 bandwidths below the origin to 3 above the highest value
    # Where outliers would stretch the table, the empty stretches are cut out of it. Row 0 holds places on the
    # feature's axis and row 1 the same places on the shortened one, both counted from the origin.
    shortening: np.ndarray | None

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """Each value's nearest point in the table, or one past the last point for a missing value."""
        distances = values - self.origin
        if self.shortening is not None:
            distances = np.interp(distances, *self.shortening)
        points, h = len(self.heights), self.bandwidth
        per_unit = (points - 1) / (self.span + 6 * h)
        distances *= per_unit
        distances += 3 * h * per_unit + 0.5
        distances.clip(0, points - 1, out=distances)
        return np.fmin(distances, points, out=distances).astype(np.intp)


def _bandwidth(sd: float, interquartile_range: float, count: int) -> float:
    """Silverman's rule of thumb, as R's bw.nrd0: from the sd alone where the middle half of the values are equal."""
    spread = interquartile_range / 1.34
    return 0.9 * (spread if 1e-100 * sd < spread < sd else sd) * count**-0.2


def tabulate(samples: Sequence[np.ndarray], sds: Sequence[float]) -> list[KernelTable]:
    """A table for each sample of sorted, observed values, given its floored standard deviation."""
    tables = [_binned(values, sd) for values, sd in zip(samples, sds, strict=True)]
    for points in {len(table.heights) for table in tables}:
        alike = [table for table in tables if len(table.heights) == points]
        for start in range(0, len(alike), _BATCH):
            _smooth(alike[start : start + _BATCH])
    return tables


def _binned(ordered: np.ndarray, sd: float) -> KernelTable:
    """A table whose heights are, so far, the sample's weights on a grid that reaches 7 bandwidths past it."""
    count, origin = len(ordered), ordered.item(0)
    values = ordered - origin
    h = _bandwidth(sd, _quantile(values, 0.75) - _quantile(values, 0.25), count)

    points, shortening = _POINTS, None
    if (values.item(-1) + 14 * h) / (points - 1) > h:  # the points would lie more than a bandwidth apart
        values, shortening = _close_gaps(values, _REACH * h)
        points = min(max(points, 2 ** math.ceil(math.log2(4 * (values[-1] / h + 14)))), _MOST_POINTS)
    span = values.item(-1)

    # Each value's weight is shared between the grid points on either side of it, by nearness.
    spacing = (span + 14 * h) / (points - 1)
    grid = np.arange(points) * spacing - 7 * h
    starts = values.searchsorted(grid)
    starts[-1] = count
    counts = starts[1:] - starts[:-1]
    cells = counts.nonzero()[0]
    counts = counts[cells]
    upper = (np.add.reduceat(values, starts[cells]) - counts * grid[cells]) / spacing
    weights = np.zeros(points)
    weights[cells] = counts - upper
    weights[cells + 1] += upper
    return KernelTable(h, origin, span, weights / count, shortening)


def _smooth(tables: list[KernelTable]) -> None:
    """Turn binned weights into heights, for tables of one size at once."""
    h, span = np.array([(table.bandwidth, table.span) for table in tables]).T[:, :, None]
    smooth = _convolved(np.array([table.heights for table in tables]), span, h)
    heights = _heights_at(np.arange(smooth.shape[1]), smooth, span, h)
    heights *= heights > _FFT_NOISE * heights.max(axis=1, keepdims=True)
    for table, row in zip(tables, heights, strict=True):
        table.heights = row


def _convolved(weights: np.ndarray, span: np.ndarray, h: np.ndarray) -> np.ndarray:
    """Binned weights (tables, points) smoothed by normal kernels. `span` and `h` have shape (tables, 1)."""
    points = weights.shape[1]
    spacing = (span + 14 * h) / (points - 1)
    # The grid's empty ends are wide enough that nothing wraps around, so the FFT needs no padding.
    spectrum = np.fft.rfft(weights)
    if (h >= 3 * spacing).all():
        # The transform of so wide a kernel is itself a normal curve, which is nothing past its first few terms.
        rate = 2 * math.pi * h / (spacing * points)
        terms = np.arange(min(int(10 / rate.min()), points // 2) + 1)
        kernel = np.exp(-0.5 * np.minimum(terms * rate, 20) ** 2) / spacing
        return np.fft.irfft(spectrum[:, : len(terms)] * kernel, points)
    half = np.exp(-0.5 * np.minimum(np.arange(points // 2 + 1) * (spacing / h), 20) ** 2)
    half /= np.maximum(h * math.sqrt(2 * math.pi), spacing)
    return np.fft.irfft(spectrum * np.fft.rfft(np.concatenate([half, half[:, -2:0:-1]], axis=1)))


def _heights_at(index: np.ndarray, smooth: np.ndarray, span: np.ndarray, h: np.ndarray) -> np.ndarray:
    """Read points of the tables, which reach 3 bandwidths past the values, off the grid, which reaches 7."""
    points = smooth.shape[1]
    spacing = (span + 14 * h) / (points - 1)
    place = index * ((span + 6 * h) / (points - 1) / spacing) + 4 * h / spacing
    below = np.minimum(place.astype(np.intp), points - 2)
    place -= below
    below += np.arange(len(smooth))[:, None] * points
    heights = smooth.take(below)
    heights += place * (smooth.take(below + 1) - heights)
    return heights


def _quantile(ordered: np.ndarray, share: float) -> float:
    below, fraction = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered.item(int(below)), ordered.item(min(int(below) + 1, len(ordered) - 1))
    return low + fraction * (high - low)


def _close_gaps(ordered: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Shrink each gap wider than twice `reach` to that width; also return the map between the two axes."""
    gaps = np.diff(ordered)
    short = np.concatenate([[0], np.minimum(gaps, 2 * reach).cumsum()])
    wide = (gaps > 2 * reach).nonzero()[0]
    ends = np.column_stack([np.append(0, wide + 1), np.append(wide, len(gaps))])
    return short, np.array([(axis[ends] + [-reach, reach]).ravel() for axis in (ordered, short)])


@stored_as("kernel_density")
class Kernel:
    """One feature's densities, a table per class."""

    def __init__(self, tables: Sequence[KernelTable]):
        self.tables = list(tables)
        floor = _FLOOR * min(table.heights.max() for table in tables)
        # A missing value is sent one past the last point. A height of 1 there has log 0, so it adds nothing.
        self.log_heights = [np.log(np.concatenate([np.maximum(table.heights, floor), [1]])) for table in tables]

    def add_log_density(self, values: np.ndarray, totals: np.ndarray) -> None:
        for total, table, log_heights in zip(totals, self.tables, self.log_heights, strict=True):
            total += log_heights.take(table.nearest(values))
