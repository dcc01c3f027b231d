"""Rows made by SMOTE and its kin, each of which lies on the line between two others of its class."""

import numpy as np

from heldout.table.dependence.points import measured_columns, nearest, regions, spread_over

_FEWEST_COLUMNS = 3
_MOST_COLUMNS = 20
_FEWEST_ROWS = 20
_NEIGHBOURS = 50
_QUERIES = 200
_SCREENED_ROWS = 10_000


def find_interpolated_class(values: np.ndarray, labels: np.ndarray, categorical: np.ndarray) -> int | None:
    """The class, if any, in which many rows lie between two others, as exactly as the cells are written."""
    columns = measured_columns(values, categorical)
    classes = np.flatnonzero(np.bincount(labels) >= _FEWEST_ROWS).tolist()
    if len(columns) < _FEWEST_COLUMNS or len(classes) < 2:
        return None
    on_line, suspects = {}, []
    for label in classes:
        rows = next(regions(values, np.flatnonzero(labels == label), columns, _SCREENED_ROWS, seed=0))
        block = values[np.ix_(rows, columns)]
        block = np.unique(block[~np.isnan(block).any(axis=1)], axis=0)
        if len(block) < _FEWEST_ROWS:
            continue
        queries = spread_over(len(block), max(50, _QUERIES // len(classes)))
        hits, by_chance = _count_on_lines(block, queries)
        on_line[label] = hits / len(queries)
        if on_line[label] > 0.1 and hits > 4 * by_chance and hits - by_chance > 3.5 * np.sqrt(hits + by_chance):
            suspects.append(label)
    # Oversampling leaves one class alone, whereas a grid of values or filled gaps put all classes on lines.
    return next((label for label in suspects if on_line[label] > 4 * min(on_line.values())), None)


def _count_on_lines(block: np.ndarray, queries: np.ndarray) -> tuple[int, int]:
    """How many of `queries` lie between two neighbours, and how many still do when moved a little."""
    spread = np.maximum(block.std(axis=0), 1e-100)
    # The rows may have been made before or after the columns were scaled.
    count = min(_NEIGHBOURS, len(block) - 1)
    neighbours = np.hstack([nearest(points, queries, count)[0] for points in (block, block / spread)])

    # Measured in the steps that each column is rounded to, a made row misses its line by less than 1.
    gaps = np.diff(np.sort(block, axis=0), axis=0)
    step = np.maximum(np.where(gaps > 0, gaps, np.inf).min(axis=0), 1e-4 * spread)
    finest = np.argsort(step / spread, kind="stable")[:_MOST_COLUMNS]
    in_steps = block[:, finest] / step[finest]

    rng, hits, by_chance = np.random.default_rng(0), 0, 0
    for query, around in zip(queries, neighbours, strict=True):
        ends = in_steps[np.unique(around)] - in_steps[query]
        hits += _is_between(ends)
        # Moving towards neighbours keeps the row where rows of this table can be.
        by_chance += _is_between(ends - np.round(0.2 * ends[rng.integers(len(ends), size=2)].sum(axis=0)))
    return hits, by_chance


def _is_between(ends: np.ndarray) -> bool:
    """Whether the line between two of `ends` passes through zero."""
    # Only an end that is clearly elsewhere, in several columns, says anything about a line.
    ends = ends[np.count_nonzero(np.abs(ends) > 3.5, axis=1) >= _FEWEST_COLUMNS]
    directions = ends / np.linalg.norm(ends, axis=1, keepdims=True)
    first, second = np.nonzero(np.triu(directions @ directions.T < -0.9))
    start, along = ends[first], ends[second] - ends[first]
    share = -(start * along).sum(axis=1) / (along * along).sum(axis=1)
    return bool((np.abs(start + share[:, None] * along).max(axis=1) < 0.8).any())
