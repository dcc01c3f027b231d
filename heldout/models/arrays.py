"""Array operations that are fast for either memory order of a (rows, features) matrix."""

from collections.abc import Iterator

import numpy as np

# A few blocks of this size stay in the processor's cache.
_BLOCK_CELLS = 2**17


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


def medians(X: np.ndarray) -> np.ndarray:
    """Each column's median over its observed values, or 0 where it has none."""
    return quantiles(X, [0.5])[0]


def quantiles(X: np.ndarray, shares: list[float]) -> np.ndarray:
    """(shares, columns), as `np.nanquantile` gives them, which loops over the columns in Python."""
    ordered = np.sort(X, axis=0)
    return sorted_quantiles(ordered, np.count_nonzero(~np.isnan(ordered), axis=0), shares)


def sorted_quantiles(ordered: np.ndarray, counts: np.ndarray, shares: list[float]) -> np.ndarray:
    """The same of sorted columns, in which the first `counts` values are observed."""
    last = (counts - 1).clip(0)
    places = np.multiply.outer(shares, last)
    low, high = (np.take_along_axis(ordered, side(places).astype(np.intp), axis=0) for side in (np.floor, np.ceil))
    return np.nan_to_num(low + (high - low) * (places % 1))


def softmax(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=axis, keepdims=True))
    powers /= powers.sum(axis=axis, keepdims=True)
    return powers


def indicators(y: np.ndarray, n_classes: int) -> np.ndarray:
    """(rows, classes), with 1 for each row's class."""
    return np.eye(n_classes, dtype=np.float32)[y]


def class_shares(y: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's share of the rows, with half a row added so that none is 0."""
    return (np.bincount(y, minlength=n_classes) + 0.5) / (len(y) + n_classes / 2)


def evenly(count: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced positions among `count`."""
    return np.arange(min(count, most)) * count // min(max(count, 1), most)
