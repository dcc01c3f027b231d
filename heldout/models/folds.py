"""The inner folds: cross-validation within a trial's training rows."""

from dataclasses import replace

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.partition import Partition
from heldout.core.table import Table
from heldout.splitting import draw_folds

FOLDS = 5
_TRAINING_ROWS = 30_000  # a budget for all folds together. A large table needs fewer folds to judge a fit.
_RARE_ROWS = 100  # the folds together should hold out this many rows from outside the commonest class


def inner_folds(table: Table, seed: int) -> list[Partition]:
    """The folds on which all models that are fitted to `table` with this seed are stopped, calibrated and blended.

    A small table gets five-fold cross-validation. A larger one gets the last one to four folds of ten, so each fit
    still trains on nine rows in ten.
    """
    rows = len(table.target)
    rare_rows = max(1, rows - np.bincount(table.strata).max())
    needed = max(_TRAINING_ROWS // rows, -(-2 * FOLDS * _RARE_ROWS // rare_rows))
    if needed >= FOLDS:
        return folds_of(table, FOLDS, seed)
    return folds_of(table, 2 * FOLDS, seed)[-needed:]


def folds_of(table: Table, count: int, seed: int) -> list[Partition]:
    """Up to `count` folds, which keep groups together and time in order wherever that leaves any."""
    try:
        return draw_folds(table, count, np.random.default_rng(seed))
    except HeldoutError:
        # The rows are all one group, so single rows are the only thing left to hold out.
        return draw_folds(replace(table, groups=None, times=None), count, np.random.default_rng(seed))
