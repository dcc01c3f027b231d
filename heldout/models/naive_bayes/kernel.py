"""Kernel densities, tabulated from linearly binned values as R's `density` does, and read as klaR does.

The density of m values v is f(x) = sum(phi((x - v) / h)) / (m h), where phi is the standard normal density and h the
bandwidth. A row gets the height of the table's nearest point.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout.core.stored import stored_as

_POINTS = 512  # as in R
_MOST_POINTS = 2**18
_REACH = 8  # bandwidths from a value, past which its kernel is below the floor
_FLOOR = 1e-13  # times the lowest peak among the feature's classes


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
    bandwidth = 0.9 * (spread if 1e-100 * sd < spread < sd else sd) * count**-0.2
    # The sd's last bit differs between processors, and would decide where a value halfway between two points goes.
    return float(f"{bandwidth:.12g}")


def tabulate(ordered: np.ndarray, sd: float) -> KernelTable:
    """The table of a sample of sorted, observed values, given its floored standard deviation."""
    count, origin = len(ordered), ordered.item(0)
    values = ordered - origin
    h = _bandwidth(sd, _quantile(values, 0.75) - _quantile(values, 0.25), count)

    points, shortening = _POINTS, None
    if (values.item(-1) + 14 * h) / (points - 1) > h:  # the points would lie more than a bandwidth apart
        values, shortening = _close_gaps(values, _REACH * h)
        points = min(max(points, 2 ** math.ceil(math.log2(4 * (values[-1] / h + 14)))), _MOST_POINTS)
    span = values.item(-1)

    spacing = (span + 14 * h) / (points - 1)
    grid = np.arange(points) * spacing - 7 * h
    # R convolves by FFT, whose rounding errors swamp the tails and differ between processors. A direct sum has none.
    reach = min(int(_REACH * h / spacing) + 1, points // 2 - 1)
    kernel = np.exp(-0.5 * np.minimum(np.abs(np.arange(-reach, reach + 1.0)) * (spacing / h), 20) ** 2)
    kernel /= count * max(h * math.sqrt(2 * math.pi), spacing)
    density = np.convolve(_binned(values, grid, spacing), kernel, mode="same")
    heights = np.interp(np.arange(points) * ((span + 6 * h) / (points - 1)) - 3 * h, grid, density)
    return KernelTable(h, origin, span, heights, shortening)


def _binned(ordered: np.ndarray, grid: np.ndarray, spacing: float) -> np.ndarray:
    """Linear binning: each value's weight of 1 is shared between the grid points on either side of it, by nearness."""
    starts = ordered.searchsorted(grid)
    starts[-1] = len(ordered)
    counts = starts[1:] - starts[:-1]
    cells = counts.nonzero()[0]
    counts = counts[cells]
    upper = (np.add.reduceat(ordered, starts[cells]) - counts * grid[cells]) / spacing
    weights = np.zeros(len(grid))
    weights[cells] = counts - upper
    weights[cells + 1] += upper
    return weights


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
