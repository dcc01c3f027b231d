"""The test rows of all trials, laid end to end, and how they depend on each other."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from heldout.core.partition import Design, Partitions
from heldout.core.table import Table
from heldout.splitting import FEW_GROUPS, count_groups

FEWEST_GROUPS = 4  # two or three groups cannot show how much groups differ


@dataclass(frozen=True)
class HeldOutRows:
    """Each array has an entry per prediction, so a row that two trials test has two. All models share one of these."""

    trial: np.ndarray  # in rising order
    row: np.ndarray  # its number in the table
    target: np.ndarray
    weights: np.ndarray
    strata: np.ndarray
    groups: np.ndarray | None
    design: Design
    test_share: float  # of the table's rows, in an average trial
    table_rows: int

    @classmethod
    def of_trials(cls, table: Table, splits: Partitions, design: Design) -> Self:
        """The rows that these partitions of the table test."""
        tests = [partition.test for partition in splits]
        row, table_rows = np.concatenate(tests), len(table.target)
        return cls(
            trial=np.repeat(np.arange(len(tests)), [len(test) for test in tests]),
            row=row,
            target=table.target[row],
            weights=np.ones(len(row)) if table.weights is None else table.weights[row].astype(float),
            strata=table.strata[row].astype(np.intp),
            groups=None if table.groups is None else table.groups[row],
            design=design,
            test_share=len(row) / len(tests) / table_rows,
            table_rows=table_rows,
        )

    @classmethod
    def of_one_test_set(cls, target: np.ndarray, weights: np.ndarray | None) -> Self:
        """Independent rows that are tested once."""
        zeros = np.zeros(len(target), dtype=np.intp)
        weights = np.ones(len(target)) if weights is None else weights
        return cls(zeros, np.arange(len(target)), target, weights, zeros, None, "fixed", 1, len(target))

    def take(self, entries: np.ndarray) -> Self:
        """Only these entries, such as those of one subgroup."""
        arrays = {name: getattr(self, name)[entries] for name in ("trial", "row", "target", "weights", "strata")}
        return replace(self, groups=None if self.groups is None else self.groups[entries], **arrays)

    def count_rows(self, flags: np.ndarray | None = None) -> int:
        """How many different rows of the table are among the entries, or among the flagged ones."""
        return int(np.count_nonzero(np.bincount(self.row if flags is None else self.row[flags])))

    @cached_property
    def given_weights(self) -> np.ndarray | None:
        """The weights, or None where they are all alike."""
        return self.weights if np.ptp(self.weights) else None

    @cached_property
    def stratum_rows(self) -> np.ndarray:
        """About how many of the table's rows each stratum has."""
        return np.bincount(self.strata) * self.table_rows / len(self.strata)

    @property
    def training_share(self) -> float:
        """The share of the models' training rows that are among these: all in cross-validation, some in a subgroup.

        It is 0 along time and for one fitted model, where the rows that train are not the rows that are tested.
        """
        return self.count_rows() / self.table_rows if self.design in ("random", "groups") else 0.0

    # Trials. A trial that has no entries here is not counted.

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each trial's entries begin."""
        return np.flatnonzero(np.append(True, self.trial[1:] != self.trial[:-1]))

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each trial's number of entries."""
        return np.diff(self.starts, append=len(self.trial))

    @property
    def spans(self) -> list[slice]:
        """Each trial's entries."""
        return [slice(*ends) for ends in itertools.pairwise([*self.starts.tolist(), len(self.trial)])]

    @cached_property
    def trial_weights(self) -> np.ndarray:
        """Each trial's total row weight, which is its weight in a mean over the trials."""
        return self.sum_by_trial(self.weights)

    def sum_by_trial(self, values: np.ndarray) -> np.ndarray:
        """From a value per entry to a sum per trial."""
        return np.add.reduceat(values, self.starts, dtype=float)

    def mean_over_trials(self, values: np.ndarray) -> float:
        """Of a value per trial, without the trials that leave it NaN."""
        is_defined = ~np.isnan(values)
        return (
            float(np.average(values[is_defined], weights=self.trial_weights[is_defined]))
            if is_defined.any()
            else np.nan
        )

    def repeat_by_trial(self, values: np.ndarray) -> np.ndarray:
        """From a value per trial to a value per entry."""
        return np.repeat(values, self.sizes)

    # Units: what varies independently from one table to the next.

    @cached_property
    def units(self) -> np.ndarray:
        """Each entry's unit, numbered from 0: its group if there are enough groups, or else its row.

        A few groups that are held out in turn are no units, since each is a trial, and the trials' spread shows them.
        """
        fewest = {"random": 2, "fixed": FEWEST_GROUPS}.get(self.design, FEW_GROUPS + 1)
        keys = self.groups if self.groups is not None and count_groups(self.groups) >= fewest else self.row
        return ((np.bincount(keys) > 0).cumsum() - 1)[keys]

    @cached_property
    def unit_sizes(self) -> np.ndarray:
        """Each unit's number of entries."""
        return np.bincount(self.units)

    @cached_property
    def unit_shares(self) -> np.ndarray:
        """Each unit's share of all weight."""
        return np.bincount(self.units, self.weights) / self.weights.sum()

    @cached_property
    def turns(self) -> np.ndarray:
        """For each entry, how many earlier trials tested its unit."""
        turns, tested_so_far = np.empty(len(self.row), dtype=np.intp), np.zeros(len(self.unit_shares), dtype=np.intp)
        for span in self.spans:
            turns[span] = tested_so_far[self.units[span]]
            tested_so_far[self.units[span]] += 1
        return turns

    @cached_property
    def times_tested(self) -> np.ndarray:
        """For each unit, how many trials tested it."""
        times = np.zeros(len(self.unit_shares), dtype=np.intp)
        np.maximum.at(times, self.units, self.turns + 1)
        return times

    @cached_property
    def contrast_signs(self) -> np.ndarray:
        """For each entry, +1 and -1 in its unit's alternate turns, and 0 in a last turn that has no partner."""
        return (1.0 - 2 * (self.turns % 2)) * (self.turns < self.times_tested[self.units] // 2 * 2)

    @cached_property
    def has_repeats(self) -> bool:
        """Whether half of the units or more were predicted again by another fit, which shows how stable fits are."""
        return self.design == "random" and bool(np.mean(self.times_tested > 1) >= 0.5)

    @cached_property
    def design_effect(self) -> float:
        """How many rows are worth one independent row, judging by how alike the labels within a group are (Kish)."""
        if self.groups is None or np.ptp(self.strata) == 0:
            return 1.0
        _, first = np.unique(self.row, return_index=True)
        residuals = self.strata[first] - self.strata[first].mean()
        return max(1.0, float((np.bincount(self.groups[first], residuals) ** 2).sum() / (residuals**2).sum()))
