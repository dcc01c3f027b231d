"""Rows made by SMOTE and its kin, each of which lies on the line between two others of its class."""

import numpy as np

from heldout.data.leaks.points import measured_columns, nearest, regions, spread_over

_FEWEST_COLUMNS = 3
_MOST_COLUMNS = 20
_FEWEST_ROWS = 20
_NEIGHBOURS = 50
_QUERIES = 400
_BENDS = np.array([0.005, 0.02, 0.04, 0.06, 0.09, 0.13, 0.2])  # below which a row counts as on a line; each is tried
_STANDARD_ERRORS = 3.7
_SCREENED_ROWS = 10_000


def find_interpolated_class(values: np.ndarray, labels: np.ndarray, categorical: np.ndarray) -> int | None:
    """The class, if any, in which many rows lie between two others, as exactly as the cells are written."""
    columns = measured_columns(values, categorical)
    classes = np.flatnonzero(np.bincount(labels) >= _FEWEST_ROWS).tolist()
    if len(columns) < _FEWEST_COLUMNS or len(classes) < 2:
        return None
    on_line, stand_out = {}, {}
    for label in classes:
        rows = next(regions(values, np.flatnonzero(labels == label), columns, _SCREENED_ROWS, seed=0))
        block = values[np.ix_(rows, columns)]
        block = np.unique(block[~np.isnan(block).any(axis=1)], axis=0)
        if len(block) < _FEWEST_ROWS:
            continue
        queries = spread_over(len(block), max(50, _QUERIES // len(classes)))
        hits, by_chance = ((bends[:, None] < _BENDS).sum(axis=0) for bends in _bends(block, queries))
        on_line[label] = hits / len(queries)
        stand_out[label] = (hits > 4 * by_chance) & (hits - by_chance > _STANDARD_ERRORS * np.sqrt(hits + by_chance))
    # Oversampling leaves one class alone, whereas a grid of values or filled gaps put all classes on lines.
    for label, share in on_line.items():
        if (stand_out[label] & (share > 4 * np.min(list(on_line.values()), axis=0))).any():
            return label
    return None


def _bends(block: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """(2, queries): the least bend of a line through each row and two neighbours, then that of the row moved a bit."""
    spread = np.maximum(block.std(axis=0), 1e-100)
    # The rows may have been made before or after the columns were scaled.
    count = min(_NEIGHBOURS, len(block) - 1)
    neighbours = np.hstack([nearest(points, queries, count)[0] for points in (block, block / spread)])

    gaps = np.diff(np.sort(block, axis=0), axis=0)
    step = np.maximum(np.where(gaps > 0, gaps, np.inf).min(axis=0), 1e-4 * spread)
    finest = np.argsort(step / spread, kind="stable")[:_MOST_COLUMNS]
    in_steps = block[:, finest] / step[finest]

    rng, bends = np.random.default_rng(0), np.full((2, len(queries)), np.inf)
    around = [in_steps[np.unique(rows)] - in_steps[query] for query, rows in zip(queries, neighbours, strict=True)]
    bends[0] = [_least_bend(ends) for ends in around]
    if np.count_nonzero(bends[0] < _BENDS[-1]) > _STANDARD_ERRORS**2:  # fewer could not stand out even from none
        # Moving towards another row, by whole steps, keeps this one where rows of the table can be.
        moves = np.round(0.15 * (rng.choice(in_steps, len(queries)) - in_steps[queries]))
        bends[1] = [_least_bend(ends - move) for ends, move in zip(around, moves, strict=True)]
    return bends


def _least_bend(ends: np.ndarray) -> float:
    """How far the best line between two of `ends` misses zero, over the distance to its nearer end.

    The unit is the step that each column is rounded to. A line that misses by more than rounding can does not count.
    """
    # Only an end that is clearly elsewhere, in several columns, says anything about a line.
    ends = ends[np.count_nonzero(np.abs(ends) > 2.5, axis=1) >= _FEWEST_COLUMNS]
    # Products of one range also lie on lines, but share most of their figures, which mixed rows do not.
    ends = ends[np.count_nonzero(ends, axis=1) > 0.6 * ends.shape[1]]
    lengths = np.sqrt((ends**2).mean(axis=1))
    directions = ends / np.linalg.norm(ends, axis=1, keepdims=True)
    first, second = np.nonzero(np.triu(directions @ directions.T < -0.9))
    if not len(first):
        return np.inf
    start, along = ends[first], ends[second] - ends[first]
    share = -(start * along).sum(axis=1) / (along * along).sum(axis=1)
    misses = np.sqrt(((start + share[:, None] * along) ** 2).mean(axis=1))
    bends = np.maximum(misses, 0.2) / np.minimum(lengths[first], lengths[second])
    return float(bends.min(where=misses < 0.65, initial=np.inf))
