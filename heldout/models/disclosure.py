"""Which columns, levels and classes have enough rows behind them for a model's parameters to be shared.

A *cohort* is a set of rows for which a model has separate parameters: each class in classification, and all rows in
regression. A class's mean of a 0/1 column, or that column's odds ratio, would reveal how many of the class's rows have
a 1. So a column is private if between one and nine rows of some cohort differ from the rest of it.
"""

import numpy as np

from heldout.core.inputs import take_rows
from heldout.core.privacy import FEWEST_ROWS
from heldout.core.table import Table
from heldout.models.arrays import medians

_FIRST_LOOK = 40  # rows of a cohort, which are enough to clear most columns


def shown_cohorts(table: Table) -> np.ndarray:
    """For each cohort, whether it has enough rows to be shown."""
    return np.bincount(table.task.learning.cohorts(table), minlength=len(table.schema.classes)) >= FEWEST_ROWS


def shown_columns(table: Table) -> np.ndarray:
    """For each feature, whether it may be shown.

    It may not if it is seldom observed, or if all but a few rows of some cohort have the same number in it.
    """
    shown = np.count_nonzero(~np.isnan(table.values), axis=0) >= FEWEST_ROWS
    is_number, cohorts = ~table.schema.categorical, table.task.learning.cohorts(table)
    for cohort in shown_cohorts(table).nonzero()[0]:
        rows = (cohorts == cohort).nonzero()[0]
        unusual, _ = _unusual_and_usual(take_rows(table.values, rows[:_FIRST_LOOK]))
        if len(doubtful := (is_number & (unusual < FEWEST_ROWS)).nonzero()[0]):
            unusual, usual = _unusual_and_usual(table.values[np.ix_(rows, doubtful)])
            shown[doubtful[_is_few(unusual) & (usual > 1)]] = False
    return shown


def shown_levels(table: Table, codes: np.ndarray) -> np.ndarray:
    """For each level of a category, whether it may be shown. `codes` holds each row's level, counted from 0.

    It may not if it is rare, or if only a few rows of some cohort have it, or only a few lack it.
    """
    is_shown = shown_cohorts(table)
    counts = np.zeros((codes.max() + 1, len(is_shown)), dtype=np.intp)
    np.add.at(counts, (codes, table.task.learning.cohorts(table)), 1)
    having = counts[:, is_shown]
    is_revealing = _is_few(having) | (_is_few(having.sum(axis=0) - having) & (having > 0))
    return (counts.sum(axis=1) >= FEWEST_ROWS) & ~is_revealing.any(axis=1)


def _is_few(counts: np.ndarray) -> np.ndarray:
    return (counts > 0) & (counts < FEWEST_ROWS)


def _unusual_and_usual(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By column, how many observed values differ from the median, and how many equal it."""
    usual = np.count_nonzero(values == medians(values), axis=0)
    return np.count_nonzero(~np.isnan(values), axis=0) - usual, usual
