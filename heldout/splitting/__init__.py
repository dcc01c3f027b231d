"""Cross-validation: which rows each trial holds out, and which each inner fold of its training rows does.

There is one module for each way to split: `random`, `few_groups`, `periods` and `own_folds`. The table decides which
is used. None of them looks at the features, and of the label they see only `Table.strata`.
"""

from collections.abc import Iterator

import numpy as np

from heldout.core.config import Split
from heldout.core.partition import Design, Partition, Partitions
from heldout.core.table import Table
from heldout.splitting import few_groups, own_folds, periods, random
from heldout.splitting.few_groups import FEW_GROUPS
from heldout.splitting.random import count_groups

__all__ = ["FEW_GROUPS", "Design", "Partition", "Partitions", "count_groups", "design_of", "draw_folds", "draw_trials"]


def draw_trials(table: Table, split: Split) -> Iterator[Partition]:
    """Each trial's partition. All models share them."""
    if table.folds is not None:
        return own_folds.trials(table)
    return {"periods": periods, "groups": few_groups, "random": random}[design_of(table)].trials(table, split)


def draw_folds(table: Table, count: int, rng: np.random.Generator) -> list[Partition]:
    """Up to `count` inner folds of a trial's training rows. They keep groups together and time in order."""
    return (random if table.times is None else periods).folds(table, count, rng)


def design_of(table: Table) -> Design:
    """How the trials of this table depend on each other. The user's own folds count as one round of random splits."""
    if table.folds is not None and not table.folds.any():
        return "fixed"
    if table.times is not None:
        return "periods"
    if table.groups is not None and count_groups(table.groups) <= FEW_GROUPS:
        return "groups"
    return "random"
