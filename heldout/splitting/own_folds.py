"""The folds that the table brings along, in `Table.folds`. Each is held out once."""

from collections.abc import Iterator

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.partition import Partition
from heldout.core.table import Table
from heldout.splitting.random import count_groups


def trials(table: Table) -> Iterator[Partition]:
    """A trial per fold. A study that fits nothing has one fold, which tests every row and leaves none to train on."""
    folds = table.folds
    assert folds is not None
    if folds.any():
        _refuse_unsound_folds(table, folds)
    return (Partition(len(folds), np.flatnonzero(folds == fold)) for fold in np.unique(folds))


def count_parted_groups(groups: np.ndarray, folds: np.ndarray) -> int:
    """How many groups have rows in more than one fold."""
    a_fold_of_group = np.zeros(groups.max() + 1, dtype=folds.dtype)
    a_fold_of_group[groups] = folds
    return count_groups(groups[folds != a_fold_of_group[groups]])


def _refuse_unsound_folds(table: Table, folds: np.ndarray) -> None:
    if table.times is not None:
        raise HeldoutError(
            "split.column holds out each fold after training on all others, and so on later rows, which `time` "
            "forbids. Remove one of the two."
        )
    if table.groups is not None and (parted := count_parted_groups(table.groups, folds)):
        raise HeldoutError(
            f"split.column puts the rows of {parted:,} of the {count_groups(table.groups):,} groups into several "
            "folds, so a model would be tested on groups that it was trained on. Give each group one fold, or remove "
            "split.column."
        )
    if any(np.ptp(table.strata[folds != fold]) == 0 for fold in np.unique(folds)):
        raise HeldoutError(
            "split.column has a fold without which the label hardly varies, so there is nothing to learn when that "
            "fold is held out. Name a column of folds that does not follow the label."
        )
