"""Near copies: small clusters of rows that lie apart from all others and share their label."""

from collections.abc import Iterator

import numpy as np

from heldout.data.leaks.copies import row_hashes
from heldout.data.leaks.links import first_rows, largest_share, linked, numbered
from heldout.data.leaks.points import measured_columns, nearest, ranked, regions, some_columns, spread_over

_NEIGHBOURS = 40
_FEWEST_ROWS = 30
_QUERIES = 600
_SCREENED_ROWS = 20_000
_LINKED_ROWS = 10_000  # all with all; a larger table is divided so as to cost about as much
_SMALLEST_REGION = 600
_SURPRISING = 3.5  # a gap that about one independent row in twenty has
_LEVEL_BITS = 4


def find_near_copies(values: np.ndarray, labels: np.ndarray, categorical: np.ndarray) -> np.ndarray | None:
    """Group numbers that keep near copies together, or None if there are too few to change a score.

    Measurements are tried alone first, since copies often differ in a tag such as left or right.
    """
    measured, every = measured_columns(values, categorical), some_columns(values)
    for columns in [measured, every] if len(measured) < len(every) else [every]:
        if len(columns) < 2:
            continue
        space = _Space(values, categorical, columns)
        rows = space.distinct(next(regions(values, np.arange(len(values)), columns, _SCREENED_ROWS, seed=0)))
        if len(rows) < _FEWEST_ROWS or (usual := _usual_copies(space.points(rows), labels[rows])) is None:
            continue
        for groups in _clusters(space, labels, usual):
            # If most rows seemed to have copies, groups that leave most rows alone are not those.
            if largest_share(groups) < 0.15 and (not usual or groups.max() < 0.9 * len(groups)):
                return groups
    return None


class _Space:
    """Rows as points, by some of their columns."""

    def __init__(self, values: np.ndarray, categorical: np.ndarray, columns: np.ndarray):
        self.values, self.columns, self.is_code = values, columns, categorical[columns]

    def distinct(self, rows: np.ndarray) -> np.ndarray:
        return rows[first_rows(numbered(row_hashes(self.values[np.ix_(rows, self.columns)])))]

    def points(self, rows: np.ndarray) -> np.ndarray:
        block = self.values[np.ix_(rows, self.columns)]
        # Levels have no order, so each gets a random corner of a small cube.
        codes = np.nan_to_num(block[:, self.is_code], nan=-1).astype(np.intp) + 1
        corners = np.random.default_rng(0).integers(0, 2, (codes.max(initial=0) + 1, _LEVEL_BITS))
        corners[1:5] = np.array([[0, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 1, 1, 0]])[: len(corners) - 1]
        return np.hstack([ranked(block[:, ~self.is_code]), 0.3 * corners[codes].reshape(len(rows), -1)])


def _gaps(points: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each query's neighbours, and how surprising the gap in distance after each of them is.

    Among independent points in m dimensions, m j log(d[j + 1] / d[j]) is exponential with mean 1 (Levina and Bickel).
    """
    # Much farther out, the gap after a whole class would count.
    neighbours, distances = nearest(points, queries, min(_NEIGHBOURS, max(8, len(points) // 8)))
    steps = np.arange(1, distances.shape[1]) * np.diff(np.log(distances + 1), axis=1)
    typical = np.quantile(steps.mean(axis=0), 0.25)
    return neighbours, steps / max(typical, 0.01)


def _copies_by_row(surprise: np.ndarray) -> np.ndarray:
    """How many neighbours come before each row's clearest gap; none if no gap is clear."""
    # The more places a gap is looked for in, the clearer it must be.
    clearness = surprise - 2 * np.log(np.arange(1, surprise.shape[1] + 1))
    return np.where(clearness.max(axis=1) > _SURPRISING, clearness.argmax(axis=1) + 1, 0)


def _usual_copies(points: np.ndarray, labels: np.ndarray) -> int | None:
    """How many copies most rows have, which may be 0. None if copies tell no more of a label than other rows do."""
    by_class = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    queries = np.concatenate([own[spread_over(len(own), _QUERIES // len(by_class))] for own in by_class])
    neighbours, surprise = _gaps(points, queries)
    differs = labels[neighbours] != labels[queries, None]
    own = _copies_by_row(surprise)
    # Gaps too faint to see in one row show when many rows have them in the same place.
    on_average = surprise.mean(axis=0)
    common = on_average.argmax() + 1 if on_average.max() > 1.3 + 4 / np.sqrt(len(queries)) else 0
    by_rank = differs.mean(axis=0)
    closest, farthest = by_rank[0], by_rank[-5:].mean()
    if closest < 0.5 * farthest and _labels_end_at(np.where(own, own, common), differs):
        return int(np.argmax(by_rank > 0.3 * closest + 0.7 * farthest))
    return 0 if _labels_end_at(own, differs) else None


def _labels_end_at(copies: np.ndarray, differs: np.ndarray) -> bool:
    """Whether the label differs far more often just beyond a row's copies than at the nearest of them."""
    rows = np.flatnonzero(copies)
    within, beyond = differs[rows, 0].sum(), differs[rows, copies[rows]].sum()
    return bool(within < 0.5 * beyond and beyond - within > 4 * np.sqrt(beyond + within))


def _clusters(space: _Space, labels: np.ndarray, usual: int) -> Iterator[np.ndarray]:
    """Ever smaller groups, which tie rows to the neighbours before their gaps and to up to `usual` more."""
    equal = numbered(row_hashes(space.values, space.columns))
    distinct = first_rows(equal)
    few = np.flatnonzero(np.bincount(equal)[equal] < _NEIGHBOURS)
    links = [(few, distinct[equal[few]], np.zeros_like(few))]
    # Copies that one division of a large table parts, another keeps together.
    size = max(_SMALLEST_REGION, _LINKED_ROWS**2 // len(distinct))
    for seed in range(1 if len(distinct) <= size else 3):
        for rows in regions(space.values, distinct, space.columns, size, seed):
            if len(rows) >= _FEWEST_ROWS:
                row, other, rank = _links(space.points(rows), labels[rows], usual)
                links.append((rows[row], rows[other], rank))
    first, second, ranks = map(np.concatenate, zip(*links, strict=True))
    for most in sorted({usual, usual * 3 // 4, usual // 2, usual // 4, 0}, reverse=True):
        yield linked(len(equal), first[ranks <= most], second[ranks <= most])


def _links(points: np.ndarray, labels: np.ndarray, usual: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of rows, each with the number of copies per row that it takes to believe in it: 0 before a clear gap."""
    neighbours, surprise = _gaps(points, np.arange(len(points)))
    own = _copies_by_row(surprise)
    row, place = np.nonzero(np.arange(neighbours.shape[1]) < np.maximum(own, usual)[:, None])
    other = neighbours[row, place]
    # A lone row beside a cluster has a gap as well, and would chain one cluster to the next. So both rows must agree.
    sees_back = neighbours[other] == row[:, None]
    place_back = np.where(sees_back.any(axis=1), sees_back.argmax(axis=1), _NEIGHBOURS)
    clear = (place < own[row]) & (place_back < own[other])
    rank = np.where(clear, 0, np.where(place == 0, 1, 1 + np.maximum(place, place_back)))
    wanted = clear | ((rank <= usual) & (labels[row] == labels[other]))
    return row[wanted], other[wanted], rank[wanted]
