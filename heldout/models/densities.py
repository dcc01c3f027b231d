"""What naive Bayes knows of each feature: a normal, kernel or categorical density per class.

Each density is fitted to the observed values, and `add_log_density` adds nothing for a missing one. Values to
score come as (features, rows), and totals are (classes, rows).
"""

from dataclasses import dataclass

import numpy as np

from heldout.models.arrays import row_blocks, take_rows

VARIANCE_FLOOR = 1e-9  # times the feature's variance over all classes
_ROUNDING = 1e-14  # a spread this small beside the mean is rounding error
_DENSITY_FLOOR = 1e-13  # times the lowest peak among the feature's classes
_POINTS = 512
_MOST_POINTS = 2**18
_REACH = 8  # bandwidths from a value, past which its kernel is below the floor


@dataclass
class Normal:
    """Arrays of shape (classes, features). The sd has denominator count - 1, and is floored."""

    count: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    varies: np.ndarray  # (features,): False for a feature that is constant over all rows

    @classmethod
    def fit(cls, X: np.ndarray, rows_by_class: list[np.ndarray]) -> "Normal":
        by_class = [_moments(X, rows) for rows in rows_by_class]
        count, mean, squares = np.array(by_class).transpose(1, 0, 2)
        total, centre, total_squares = _pool(by_class)
        variance = total_squares / np.maximum(total - 1, 1)
        sd = np.sqrt(np.maximum(squares / np.maximum(count - 1, 1), VARIANCE_FLOOR * variance))
        return cls(count, mean, sd, (np.sqrt(variance) > _ROUNDING * np.abs(centre)) & (variance > 1e-290))

    def select(self, features: np.ndarray) -> "Normal":
        return Normal(self.count[:, features], self.mean[:, features], self.sd[:, features], self.varies[features])

    def add_log_density(self, values: np.ndarray, totals: np.ndarray, keep_missing_log_sd: bool) -> None:
        """Add -((x - mean) / sd)^2 / 2 - log sd over the features; the constant of 2 pi is left out."""
        missing = np.isnan(values)
        gappy = missing.any()
        log_sd = np.log(self.sd)
        totals -= log_sd @ ~missing if gappy and not keep_missing_log_sd else log_sd.sum(axis=1)[:, None]
        squares = np.empty(values.shape)
        for total, mean, weight in zip(totals, self.mean, -0.5 / self.sd**2, strict=True):
            np.subtract(values, mean[:, None], out=squares)
            squares *= squares
            if gappy:
                np.fmax(squares, 0, out=squares)
            total += weight @ squares


def _moments(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Count, mean and sum of squared deviations of each feature's observed values: (3, features)."""
    blocks = []
    for block in row_blocks(len(rows), X.shape[1]):
        values = np.ascontiguousarray(take_rows(X, rows[block]).T)
        count = np.full(len(values), values.shape[1])
        total = values.sum(axis=1)
        observed = None
        if np.isnan(total).any():
            observed = values == values
            count = np.count_nonzero(observed, axis=1)
            values = np.where(observed, values, 0)
            total = values.sum(axis=1)
        mean = total / np.maximum(count, 1)
        values -= mean[:, None]
        if observed is not None:
            values *= observed
        blocks.append(np.array([count, mean, np.vecdot(values, values)]))
    return _pool(blocks)


def _pool(parts: list[np.ndarray]) -> np.ndarray:
    """The moments of a union from those of its parts, with no cancellation (Chan, Golub and LeVeque)."""
    if len(parts) == 1:
        return parts[0]
    count, mean, squares = np.array(parts).transpose(1, 0, 2)
    total = count.sum(axis=0)
    anchor = np.take_along_axis(mean, count.argmax(axis=0)[None], axis=0)[0]
    centre = anchor + (count * (mean - anchor)).sum(axis=0) / np.maximum(total, 1)
    return np.array([total, centre, (squares + count * (mean - centre) ** 2).sum(axis=0)])


@dataclass
class KernelTable:
    """One class's kernel density of one feature, tabulated as R's `density` does and read as klaR does."""

    bandwidth: float
    origin: float  # the lowest value
    step: float
    heights: np.ndarray  # from origin - 3 bandwidths, `step` apart
    # Where outliers would stretch the table, the empty stretches are cut out of it. Row 0 holds places on the
    # feature's axis and row 1 the same places on the shortened one, both counted from the origin.
    shortening: np.ndarray | None

    @classmethod
    def fit(cls, values: np.ndarray, sd: float) -> "KernelTable":
        """Fit to sorted, observed values, whose floored standard deviation is `sd`."""
        origin = float(values[0])
        values = values - origin
        spread = min(sd, (_quantile(values, 0.75) - _quantile(values, 0.25)) / 1.34)
        h = 0.9 * (spread if spread > 1e-100 * sd else sd) * len(values) ** -0.2

        points, shortening = _POINTS, None
        if (values[-1] + 14 * h) / (points - 1) > h:
            values, shortening = _close_gaps(values, _REACH * h)
            points = int(np.clip(2 ** np.ceil(np.log2(4 * (values[-1] / h + 14))), points, _MOST_POINTS))

        index = np.arange(points)
        spacing = (values[-1] + 14 * h) / (points - 1)
        grid = index * spacing - 7 * h
        half = np.exp(-0.5 * np.minimum(np.arange(points + 1) * (spacing / h), 37) ** 2)
        kernel = np.concatenate([half, half[-2:0:-1]])
        spectra = np.fft.rfft(_bin_linearly(values, grid, spacing), 2 * points) * np.fft.rfft(kernel)
        smooth = np.fft.irfft(spectra)[:points] / (len(values) * max(h * np.sqrt(2 * np.pi), spacing))

        step = (values[-1] + 6 * h) / (points - 1)
        heights = np.interp(index * step - 3 * h, grid, smooth)
        heights[heights < _ROUNDING * heights.max()] = 0
        if values[-1] == 0:
            # The ends stand for every value beyond them, and those of a spike are higher than a real density.
            heights[[0, -1]] = 0
        return cls(float(h), origin, float(step), heights, shortening)

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """Each value's nearest point in the table, or one past the last point for a missing value."""
        place = values - self.origin
        if self.shortening is not None:
            place = np.interp(place, *self.shortening)
        place /= self.step
        place += 3 * self.bandwidth / self.step + 0.5
        place.clip(0, len(self.heights) - 1, out=place)
        return np.fmin(place, len(self.heights), out=place).astype(np.intp)


def _quantile(ordered: np.ndarray, share: float) -> float:
    below, fraction = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[int(below)], ordered[min(int(below) + 1, len(ordered) - 1)]
    return low + fraction * (high - low)


def _bin_linearly(ordered: np.ndarray, grid: np.ndarray, spacing: float) -> np.ndarray:
    """Share each value's unit weight between the grid points on either side of it, by nearness."""
    starts = ordered.searchsorted(grid[:-1])
    counts = np.append(starts[1:], len(ordered)) - starts
    cells = counts.nonzero()[0]
    upper = (np.add.reduceat(ordered, starts[cells]) - counts[cells] * grid[cells]) / spacing
    weights = np.zeros(len(grid))
    weights[cells] = counts[cells] - upper
    weights[cells + 1] += upper
    return weights


def _close_gaps(ordered: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Shrink each gap wider than twice `reach` to that width; also return the map between the two axes."""
    gaps = np.diff(ordered)
    short = np.concatenate([[0], np.minimum(gaps, 2 * reach).cumsum()])
    wide = (gaps > 2 * reach).nonzero()[0]
    ends = np.column_stack([np.append(0, wide + 1), np.append(wide, len(gaps))])
    return short, np.array([(axis[ends] + [-reach, reach]).ravel() for axis in (ordered, short)])


@dataclass
class Kernel:
    """One feature's kernel densities."""

    tables: list[KernelTable]
    log_heights: list[np.ndarray]  # floored, and followed by a 0 for missing values

    @classmethod
    def fit(cls, values_by_class: list[np.ndarray], sd_by_class: np.ndarray) -> "Kernel":
        tables = [KernelTable.fit(*pair) for pair in zip(values_by_class, sd_by_class, strict=True)]
        floor = _DENSITY_FLOOR * min(table.heights.max() for table in tables)
        return cls(tables, [np.append(np.log(np.maximum(table.heights, floor)), 0) for table in tables])

    def add_log_density(self, values: np.ndarray, totals: np.ndarray) -> None:
        for total, table, log_heights in zip(totals, self.tables, self.log_heights, strict=True):
            total += log_heights.take(table.nearest(values))


@dataclass
class Frequencies:
    """One categorical feature's level frequencies, add-one smoothed over the levels seen in training."""

    log_shares: np.ndarray  # (classes, levels + 1): 0 for unseen levels, and in the last place for missing

    @classmethod
    def fit(cls, codes_by_class: list[np.ndarray]) -> "Frequencies":
        seen_codes = [codes[codes == codes].astype(np.intp) for codes in codes_by_class]
        size = max(codes.max() for codes in seen_codes) + 2
        counts = np.array([np.bincount(codes, minlength=size) for codes in seen_codes])
        seen = counts.any(axis=0)
        return cls(np.log((counts + 1) / (counts.sum(axis=1, keepdims=True) + seen.sum())) * seen)

    def add_log_density(self, codes: np.ndarray, totals: np.ndarray) -> None:
        totals += self.log_shares.take(np.fmin(codes, self.log_shares.shape[1] - 1).astype(np.intp), axis=1)
