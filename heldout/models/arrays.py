"""Array operations that are fast for either memory order of a (rows, features) matrix."""

from collections.abc import Iterator

import numpy as np

# A few blocks of this size stay in the processor's cache.
_BLOCK_CELLS = 2**17


def take_rows(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`X[rows]` as a copy in X's own memory order."""
    if X.flags.f_contiguous:
        return X.T.take(rows, axis=1).T
    return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]


def row_blocks(rows: int, features: int) -> Iterator[slice]:
    step = max(128, _BLOCK_CELLS // max(features, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`. On long rows, BLAS takes longer over a matrix of two than over two vectors."""
    return np.array([row @ right for row in left]) if len(left) == 2 and min(right.shape) > 16 else left @ right


def best_class(scores: np.ndarray) -> np.ndarray:
    """The column of each row's highest score; a tie goes to the first."""
    if scores.shape[1] == 2:
        return (scores[:, 1] > scores[:, 0]).astype(np.intp)
    return scores.argmax(axis=1)
