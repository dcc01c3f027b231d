"""Which rows are held out: by each trial, and by each inner fold of its training rows.

To add a way to split, write a module like `random` and choose it in `_splitter`.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np

from heldout.core.config import Split
from heldout.core.partition import Design, Layout, Partition, Partitions
from heldout.core.table import Table
from heldout.splitting import few_groups, periods, random
from heldout.splitting.few_groups import FEW_GROUPS, count_groups

__all__ = ["FEW_GROUPS", "Design", "Partition", "Partitions", "count_groups", "design_of", "draw_folds", "draw_trials"]


class Splitter(Protocol):
    """A module that partitions rows, and says how its trials depend on each other."""

    DESIGN: Design

    def trials(self, layout: Layout, split: Split) -> Iterator[Partition]: ...

    def folds(self, layout: Layout, count: int, rng: np.random.Generator) -> list[Partition]: ...


def draw_trials(table: Table, split: Split) -> Iterator[Partition]:
    """Every trial's partition, shared by all classifiers. The table's values are not looked at."""
    return _splitter(table).trials(table, replace(split, trials=20) if split.trials == "auto" else split)


def draw_folds(rows: Layout, count: int, rng: np.random.Generator) -> list[Partition]:
    """Up to `count` inner folds of a trial's training rows."""
    return _splitter(rows).folds(rows, count, rng)


def design_of(table: Table) -> Design:
    """How the trials of this table depend on each other."""
    return _splitter(table).DESIGN


def _splitter(layout: Layout) -> Splitter:
    if layout.times is not None:
        return periods
    if layout.groups is not None and count_groups(layout.groups) <= FEW_GROUPS:
        return few_groups
    return random
