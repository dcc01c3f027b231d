"""Which rows are held out: by each trial, and by each inner fold of its training rows."""

from collections.abc import Iterator

import numpy as np

from heldout.config import Split
from heldout.models.rows import Rows
from heldout.resampling.splitters import random
from heldout.resampling.splitters.partition import Partition, Partitions
from heldout.table.typed import Table

__all__ = ["Partition", "Partitions", "draw_folds", "draw_trials"]


def draw_trials(table: Table, split: Split) -> Iterator[Partition]:
    """Every trial's partition, shared by all classifiers. The table's values are not looked at."""
    tests = random.draw_splits(
        table.labels, table.groups, split.trials, split.test_fraction, split.stratify, split.seed
    )
    return (Partition(len(table.labels), test) for test in tests)


def draw_folds(rows: Rows, count: int, rng: np.random.Generator) -> list[Partition]:
    """Up to `count` inner folds of a trial's training rows."""
    folds = random.draw_folds(rows.labels, rows.groups, count, rng)
    return [Partition(len(folds), (folds == fold).nonzero()[0]) for fold in range(folds.max() + 1)]
