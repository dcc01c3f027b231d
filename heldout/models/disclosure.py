"""Which columns, levels and classes have enough rows behind them for a model's figures to be shown."""

import numpy as np

from heldout.core.inputs import take_rows
from heldout.models.arrays import medians
from heldout.models.base import FEWEST_SHOWN
from heldout.models.rows import Rows

_FIRST_LOOK = 40  # rows of a class, which clear most columns


def shown_classes(rows: Rows) -> np.ndarray:
    return np.bincount(rows.target, minlength=rows.n_classes) >= FEWEST_SHOWN


def shown_columns(rows: Rows) -> np.ndarray:
    """Not those that are seldom observed, nor numbers in which a class has one value but for a few rows.

    The class's mean, or the column's odds ratio, would tell how many those few are.
    """
    shown = np.count_nonzero(~np.isnan(rows.values), axis=0) >= FEWEST_SHOWN
    is_number = ~rows.categorical
    for label in shown_classes(rows).nonzero()[0]:
        own = (rows.target == label).nonzero()[0]
        unusual, _ = _unusual_and_usual(take_rows(rows.values, own[:_FIRST_LOOK]))
        if len(doubtful := (is_number & (unusual < FEWEST_SHOWN)).nonzero()[0]):
            unusual, usual = _unusual_and_usual(rows.values[np.ix_(own, doubtful)])
            shown[doubtful[_is_few(unusual) & (usual > 1)]] = False
    return shown


def shown_levels(rows: Rows, column: int) -> np.ndarray:
    """By level code: not a rare level, nor one that only a few rows of some class have, or lack."""
    observed = ~np.isnan(rows.values[:, column])
    cells = rows.values[observed, column].astype(np.intp) * rows.n_classes + rows.target[observed]
    size = len(rows.schema.features[column].levels) * rows.n_classes
    counts = np.bincount(cells, minlength=size).reshape(-1, rows.n_classes)
    in_shown = counts[:, shown_classes(rows)]
    is_telling = _is_few(in_shown) | (_is_few(in_shown.sum(axis=0) - in_shown) & (in_shown > 0))
    return (counts.sum(axis=1) >= FEWEST_SHOWN) & ~is_telling.any(axis=1)


def _is_few(counts: np.ndarray) -> np.ndarray:
    return (counts > 0) & (counts < FEWEST_SHOWN)


def _unusual_and_usual(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By column, how many observed values differ from the median, and how many equal it."""
    usual = np.count_nonzero(values == medians(values), axis=0)
    return np.count_nonzero(~np.isnan(values), axis=0) - usual, usual
