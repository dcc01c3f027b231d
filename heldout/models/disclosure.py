"""Which columns, levels and classes have enough rows behind them for a model's parameters to be shared.

A *cohort* is a set of rows that a model's parameters describe apart, such as one class. A class's mean of a flag, or
the flag's odds ratio, would tell how many of the class's rows have it. So a column is private if it sets between one
and nine rows of some cohort apart from the rest.
"""

import numpy as np

from heldout.core.inputs import take_rows
from heldout.core.privacy import FEWEST_ROWS
from heldout.core.table import Table
from heldout.models.arrays import medians

_FIRST_LOOK = 40  # rows of a cohort, which are enough to clear most columns


def shown_cohorts(table: Table) -> np.ndarray:
    return np.bincount(table.task.learning.cohorts(table), minlength=len(table.schema.classes)) >= FEWEST_ROWS


def shown_columns(table: Table) -> np.ndarray:
    """Not those that are seldom observed, nor numbers in which a cohort has one value but for a few rows."""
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
    """By level, given each row's code from 0: not a rare one, nor one that a few rows of some cohort have, or lack."""
    is_shown = shown_cohorts(table)
    counts = np.zeros((codes.max() + 1, len(is_shown)), dtype=np.intp)
    np.add.at(counts, (codes, table.task.learning.cohorts(table)), 1)
    having = counts[:, is_shown]
    is_telling = _is_few(having) | (_is_few(having.sum(axis=0) - having) & (having > 0))
    return (counts.sum(axis=1) >= FEWEST_ROWS) & ~is_telling.any(axis=1)


def _is_few(counts: np.ndarray) -> np.ndarray:
    return (counts > 0) & (counts < FEWEST_ROWS)


def _unusual_and_usual(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By column, how many observed values differ from the median, and how many equal it."""
    usual = np.count_nonzero(values == medians(values), axis=0)
    return np.count_nonzero(~np.isnan(values), axis=0) - usual, usual
