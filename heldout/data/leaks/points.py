"""Rows as points in space, and their nearest neighbours, at a cost that stays small on a large table."""

from collections.abc import Iterator

import numpy as np

_MOST_COLUMNS = 200
_JUDGED_ROWS = 2000
_MANY_VALUES = 10
_DISTANCES_AT_ONCE = 2**21


def spread_over(count: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced positions among `count`."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)


def some_columns(values: np.ndarray) -> np.ndarray:
    """Enough of the columns to tell which rows are alike."""
    return spread_over(values.shape[1], _MOST_COLUMNS)


def measured_columns(values: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """Those of `some_columns` that hold many different numbers."""
    sample, columns = spread_over(len(values), _JUDGED_ROWS), some_columns(values)
    return columns[[not categorical[j] and len(np.unique(values[sample, j])) > _MANY_VALUES for j in columns]]


def ranked(block: np.ndarray) -> np.ndarray:
    """Each column's ranks between 0 and 1, so that neither units nor outliers count. A gap is in the middle."""
    ranks = np.full(block.shape, 0.5)
    for column, out in zip(block.T, ranks.T, strict=True):
        filled = ~np.isnan(column)
        _, index, counts = np.unique(column[filled], return_inverse=True, return_counts=True)
        out[filled] = ((counts.cumsum() - counts / 2) / max(len(index), 1))[index]
    return ranks


def regions(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, most: int, seed: int) -> Iterator[np.ndarray]:
    """Divide `rows` into sets of at most `most` that lie near each other.

    A random sample would part a row from its copies. Cutting at the median of one column after another seldom does.
    """
    rng, waiting = np.random.default_rng(seed), [rows]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= most:
            yield rows
            continue
        lower = np.arange(len(rows)) < len(rows) // 2
        for column in rng.permutation(columns)[:10]:
            cells = np.nan_to_num(values[rows, column])
            below = cells <= np.median(cells[spread_over(len(rows), _JUDGED_ROWS)])
            if below.mean() < 0.9:
                lower = below
                break
        waiting += [rows[~lower], rows[lower]]


def nearest(points: np.ndarray, queries: np.ndarray, count: int, apart: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The `count` other points nearest to each of `queries`, and their distances, both (queries, count).

    Points up to `apart` positions before or after a query do not count.
    """
    # Sums of whole numbers are exact in any order, so the neighbours are the same on every machine.
    points = points - points.min(axis=0)
    points = np.round(points * (2**14 / (points.max() or 1)))
    squares = np.einsum("ij,ij->i", points, points)
    # Each key ends in the point's position, which settles ties.
    size = len(points)
    keys = []
    for part in np.array_split(queries, len(queries) * size // _DISTANCES_AT_ONCE + 1):
        found = (-2 * size * points[part]) @ points.T
        found += size * squares + np.arange(size)
        np.put_along_axis(found, (part[:, None] + np.arange(-apart, apart + 1)).clip(0, size - 1), np.inf, axis=1)
        found.partition(count - 1, axis=1)
        keys.append(np.sort(found[:, :count], axis=1) + size * squares[part, None])
    squared, neighbours = np.divmod(np.concatenate(keys).astype(np.int64), size)
    return neighbours, np.sqrt(squared)
