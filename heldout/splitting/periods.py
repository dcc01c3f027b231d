"""Splits along time, with an expanding window: train on all earlier rows, and test on the period that follows."""

from collections.abc import Iterator

import numpy as np

from heldout.core.config import Split
from heldout.core.errors import HeldoutError
from heldout.core.partition import Partition
from heldout.core.table import Table
from heldout.splitting import random

_FEWEST_PERIODS, _MOST_PERIODS = 5, 10  # enough to see how the score varies between them, at the cost of a fit each
_RARE_ROWS_PER_PERIOD = 10  # of the rarest stratum; with fewer, a period's score is mostly noise
_LEAST_TRAINING_SHARE = 0.1  # a model fitted on less says little about one that is fitted on all rows
_GROUP_TURNS = 4  # lasting groups are tested a quarter at a time, which leaves most of them to train on


def trials(table: Table, split: Split) -> Iterator[Partition]:
    """The later half of the rows in periods of equal size, or less of it if there are very few trials."""
    count = _period_count(table.strata)
    if split.trials != "auto":
        count = min(count, split.trials)
    tested_share = max(split.test_fraction, min(0.5, count * split.test_fraction))
    partitions = _periods(table, count, tested_share, np.random.default_rng(split.seed))
    if not partitions:
        raise HeldoutError(
            "`time` leaves no period that has earlier rows with different labels to train on. It needs a column with "
            "several dates or numbers, and a label that varies among the earlier rows. Choose another, or remove "
            "`time`."
        )
    return iter(partitions)


def folds(table: Table, count: int, rng: np.random.Generator) -> list[Partition]:
    """Inner folds that are periods too. Rows that all have one time have no order to respect, and are dealt out."""
    partitions = _periods(table, min(count, _period_count(table.strata)), 0.5, rng)
    return partitions or random.folds(table, count, rng)


def _period_count(strata: np.ndarray) -> int:
    """As many periods as leave each one enough rows of the rarest stratum to be scored."""
    sizes = np.bincount(strata)
    rarest_in_later_half = sizes[sizes > 0].min() // 2
    return int(np.clip(rarest_in_later_half // _RARE_ROWS_PER_PERIOD, _FEWEST_PERIODS, _MOST_PERIODS))


def _periods(table: Table, count: int, tested_share: float, rng: np.random.Generator) -> list[Partition]:
    times, groups = table.times, table.groups
    assert times is not None
    starts = _period_starts(times, count, tested_share)
    shuffled_groups = None if groups is None else rng.permutation(groups.max() + 1)[groups]
    partitions = []
    for number, start in enumerate(starts):
        train, test = times < start, times >= start
        if number + 1 < len(starts):
            test &= times < starts[number + 1]
        if shuffled_groups is not None:
            train, test = _keep_groups_apart(train, test, shuffled_groups, number)
        if train.any() and np.ptp(table.strata[train]) > 0:
            partitions.append(Partition(len(times), np.flatnonzero(test), np.flatnonzero(~(train | test))))
    return partitions


def _period_starts(times: np.ndarray, count: int, tested_share: float) -> np.ndarray:
    """Each period's first time. Cutting at a time rather than at a row keeps equal times together."""
    ordered = np.sort(times)
    shares = 1 - tested_share * np.arange(count, 0, -1) / count
    starts = np.unique(ordered[np.minimum((shares * len(times)).round().astype(int), len(times) - 1)])
    # The earliest time starts no period, since no row comes before it.
    starts = starts[starts > ordered[0]] if starts[-1] > ordered[0] else ordered[ordered > ordered[0]][:1]
    well_trained = ordered.searchsorted(starts) >= _LEAST_TRAINING_SHARE * len(times)
    return starts[well_trained] if well_trained.any() else starts


def _keep_groups_apart(
    earlier: np.ndarray, period: np.ndarray, groups: np.ndarray, number: int
) -> tuple[np.ndarray, np.ndarray]:
    """Flags of the training and test rows of period `number`, without the tested groups' earlier rows."""
    present = np.unique(groups[period])
    train = earlier & ~np.isin(groups, present)
    if 2 * train.sum() >= earlier.sum():
        return train, period
    # Groups that last, as hospitals do, would leave little to train on. They take turns at being tested.
    turns = min(_GROUP_TURNS, len(present))
    held_out = np.isin(groups, present[number % turns :: turns])
    return earlier & ~held_out, period & held_out
