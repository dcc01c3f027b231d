"""Which rows are held out: by each trial, and by each inner fold of its training rows.

To add a way to split, write a module like `random` and choose it in `_splitter`.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from heldout.config import Split
from heldout.models.rows import Rows
from heldout.resampling.splitters import few_groups, periods, random
from heldout.resampling.splitters.few_groups import FEW_GROUPS, count_groups
from heldout.resampling.splitters.partition import Design, Layout, Partition, Partitions
from heldout.table.typed import Table

__all__ = ["FEW_GROUPS", "Design", "Partition", "Partitions", "count_groups", "design_of", "draw_folds", "draw_trials"]


class Splitter(Protocol):
    """A module that partitions rows, and says how its trials depend on each other."""

    DESIGN: Design

    def trials(self, layout: Layout, split: Split) -> Iterator[Partition]: ...

    def folds(self, layout: Layout, count: int, rng: np.random.Generator) -> list[Partition]: ...


def draw_trials(table: Table, split: Split) -> Iterator[Partition]:
    """Every trial's partition, shared by all classifiers. The table's values are not looked at."""
    return _splitter(table).trials(table, split)


def draw_folds(rows: Rows, count: int, rng: np.random.Generator) -> list[Partition]:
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
