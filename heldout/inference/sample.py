"""The rows from which the noise in a score is worked out: all of a small table's, and a random share of a large one's.

Scores always come from all rows. Only their variance comes from the sample, which bounds its time and memory.
"""

import math
from functools import cached_property

import numpy as np

from heldout.inference.tested import Tested
from heldout.splitting import FEW_GROUPS, Design, count_groups

_ROWS = 10_000
_FEWEST_UNITS = 2_000
_FEWEST_OF_A_CLASS = 500
_ROUNDS = 4  # how often a row's predictions are kept
_MANY_ROWS = 200_000  # with so many in the sample, two rounds do


class Sample:
    """Which test rows are kept, the same for every classifier.

    A unit is what varies independently: a group if there are many, or else a row. (Few groups are a trial each.)
    """

    def __init__(
        self, labels: np.ndarray, groups: np.ndarray | None, among: np.ndarray, design: Design, test_share: float
    ):
        """`among` flags the rows that are scored, and `test_share` is the share of the table that a trial tests."""
        self.design, self.test_share = design, test_share
        self.rows = int(np.count_nonzero(among))
        own_labels, own_groups = labels[among], None if groups is None else groups[among]
        self.groups = None if own_groups is None else count_groups(own_groups)
        self.clustering = 1.0 if own_groups is None else _design_effect(own_labels, own_groups)
        by_group = (self.groups or 0) > (FEW_GROUPS if design in ("groups", "periods") else 1)
        self._unit_of_row = groups if by_group else None

        self.class_sizes = _class_sizes(labels)
        units = self.groups if self.groups and by_group else self.rows
        rarest = int(_class_sizes(own_labels).min())
        self.share = min(1, max(_ROWS / self.rows, _FEWEST_UNITS / units, _FEWEST_OF_A_CLASS / rarest))
        self._kept = among
        if self.share < 1:
            lots = np.random.default_rng(0).random(len(labels))
            self._kept = among & ((lots if self._unit_of_row is None else lots[self._unit_of_row]) < self.share)
        rounds = _ROUNDS if self.rows * self.share < _MANY_ROWS else 2
        self._trials = math.ceil(rounds / test_share) if design == "random" else math.inf
        self._cells: Cells | None = None

    def keeps(self, tested: Tested) -> np.ndarray:
        """Flags of the test rows that belong to the sample."""
        return self._kept[tested.row] & (tested.trial < self._trials)

    def cells(self, kept: Tested) -> "Cells":
        """The layout of the kept rows, which is worked out once for all classifiers."""
        if self._cells is None:
            units = kept.row if self._unit_of_row is None else self._unit_of_row[kept.row]
            self._cells = Cells(kept.trial, units, kept.row)
        return self._cells


class Cells:
    """Adds up what the sample's rows contribute: by cell, which is one unit in one trial, and by unit."""

    def __init__(self, trial: np.ndarray, unit: np.ndarray, row: np.ndarray):
        self._order = np.lexsort((trial, row, unit))
        self._unit, self._row = unit[self._order], row[self._order]
        self._row_starts = _starts(self._row)
        self._cell_order = np.lexsort((trial, unit))
        self._cell_starts = _starts(unit[self._cell_order] * (trial[-1] + 1.0) + trial[self._cell_order])
        self._unit_starts = _starts(self._unit[self._cell_starts])
        self.turns = np.diff(self._unit_starts, append=len(self._cell_starts))  # each unit's number of trials
        self.repeats = (self.turns - 1).sum()  # cells beyond each unit's first
        trial_of_cell = trial[self._cell_order][self._cell_starts]
        self._trial_order = np.argsort(trial_of_cell, kind="stable")
        self._trial_starts = _starts(trial_of_cell[self._trial_order])

    def by_cell(self, values: np.ndarray) -> np.ndarray:
        """Sums of values that are given per test row."""
        ordered = values.take(self._cell_order, axis=-1)
        return ordered if len(self._cell_starts) == len(self._row) else np.add.reduceat(ordered, self._cell_starts, -1)

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        """Sums of values that are given per cell."""
        return np.add.reduceat(values, self._unit_starts, -1)

    def by_trial(self, values: np.ndarray) -> np.ndarray:
        """Sums of values that are given per cell."""
        return np.add.reduceat(values.take(self._trial_order, axis=-1), self._trial_starts, -1)

    def by_table_row(self, values: np.ndarray) -> np.ndarray:
        """Sums over the trials of values that are given per test row."""
        return np.add.reduceat(values.take(self._order, axis=-1), self._row_starts, -1)

    def departures(self, values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Per cell: its value, less what its size would get at its unit's mean over all trials."""
        return values - sizes * np.repeat(self.by_unit(values) / self.by_unit(sizes), self.turns, axis=-1)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each unit's share of the test rows."""
        return self.by_unit(self.by_cell(np.ones(len(self._row)))) / len(self._row)


def _class_sizes(labels: np.ndarray) -> np.ndarray:
    sizes = np.bincount(labels)
    return sizes[sizes > 0]


def _starts(ordered: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))


def _design_effect(labels: np.ndarray, groups: np.ndarray) -> float:
    """How many rows are worth one independent row, judging by how alike a group's labels are."""
    is_commonest = labels == np.bincount(labels).argmax()
    residuals = is_commonest - is_commonest.mean()
    if not residuals.any():
        return 1.0
    return max(1.0, float((np.bincount(groups, residuals) ** 2).sum() / (residuals**2).sum()))
