"""Row selection that is fast for either memory order of a (rows, features) matrix."""

from collections.abc import Iterator

import numpy as np

# A block this size, with one temporary of the same size, stays in a core's cache.
_BLOCK_CELLS = 2**15


def take_rows(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`X[rows]` as a copy in X's own memory order."""
    if X.flags.f_contiguous:
        return X.T.take(rows, axis=1).T
    return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]


def row_blocks(rows: int, features: int) -> Iterator[slice]:
    step = max(128, _BLOCK_CELLS // max(features, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def best_class(scores: np.ndarray) -> np.ndarray:
    """The column of each row's highest score; a tie goes to the first."""
    if scores.shape[1] == 2:
        return (scores[:, 1] > scores[:, 0]).astype(np.intp)
    return scores.argmax(axis=1)
