"""Small array operations that several models share."""

from collections.abc import Iterator

import numpy as np

_BLOCK_CELLS = 2**17  # a few blocks of this size stay in the processor's cache


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    step = max(128, _BLOCK_CELLS // max(columns, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def best_class(scores: np.ndarray) -> np.ndarray:
    """The column of each row's highest score. A tie goes to the first."""
    if scores.shape[1] == 2:
        return (scores[:, 1] > scores[:, 0]).astype(np.intp)
    return scores.argmax(axis=1)


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    """The log of each row's softmax."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def medians(X: np.ndarray) -> np.ndarray:
    """Each column's median over its observed values, or 0 where it has none.

    `np.nanmedian` would warn of an empty column, and loop over the columns in Python.
    """
    ordered = np.sort(X, axis=0)  # NaN goes last
    last = (np.count_nonzero(~np.isnan(ordered), axis=0) - 1).clip(0)
    low, high = np.take_along_axis(ordered, np.array([last // 2, (last + 1) // 2]), axis=0)
    return np.nan_to_num(low + (high - low) / 2)
