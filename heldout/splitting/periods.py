"""Splits along time: train on earlier rows, and test on the period that follows them."""

from collections.abc import Iterator

import numpy as np

from heldout.core.config import Split
from heldout.core.errors import HeldoutError
from heldout.core.partition import Design, Layout, Partition
from heldout.splitting import random

DESIGN: Design = "periods"
_FEWEST_PERIODS, _MOST_PERIODS = 5, 10
_RARE_ROWS_PER_PERIOD = 10
_LEAST_TRAINING_SHARE = 0.1
_GROUP_TURNS = 4


def trials(layout: Layout, split: Split) -> Iterator[Partition]:
    """The later half of the rows in periods of equal size, or less of it if there are very few trials."""
    count = min(split.trials, _affordable_periods(layout.strata))
    share = max(split.test_fraction, min(0.5, count * split.test_fraction))
    partitions = _periods(layout, count, share, np.random.default_rng(split.seed))
    if not partitions:
        raise HeldoutError(
            "`time` leaves no period that has earlier rows of two classes to train on. It needs a column with "
            "several dates or numbers, and both classes among the earlier rows. Choose another, or remove `time`."
        )
    return iter(partitions)


def folds(layout: Layout, count: int, rng: np.random.Generator) -> list[Partition]:
    """As the trials. Rows that are all of one time have no order to respect, and are dealt at random."""
    partitions = _periods(layout, min(count, _affordable_periods(layout.strata)), 0.5, rng)
    return partitions or random.folds(layout, count, rng)


def _affordable_periods(labels: np.ndarray) -> int:
    """As many as leave each period enough rows of the rarest class to be scored."""
    sizes = np.bincount(labels)
    rarest_in_later_half = sizes[sizes > 0].min() // 2
    return int(np.clip(rarest_in_later_half // _RARE_ROWS_PER_PERIOD, _FEWEST_PERIODS, _MOST_PERIODS))


def _periods(layout: Layout, count: int, tested_share: float, rng: np.random.Generator) -> list[Partition]:
    times, groups = layout.times, layout.groups
    assert times is not None
    starts = _starts(times, count, tested_share)
    turn_of_row = None if groups is None else rng.permutation(groups.max() + 1)[groups]
    partitions = []
    for number, start in enumerate(starts):
        train, test = times < start, times >= start
        if number + 1 < len(starts):
            test &= times < starts[number + 1]
        if turn_of_row is not None:
            train, test = _keep_groups_apart(train, test, turn_of_row, number)
        if train.any() and np.ptp(layout.strata[train]) > 0:
            partitions.append(Partition(len(times), np.flatnonzero(test), np.flatnonzero(~(train | test))))
    return partitions


def _starts(times: np.ndarray, count: int, tested_share: float) -> np.ndarray:
    """Each period's first time. Cutting at a time rather than at a row keeps equal times together."""
    ordered = np.sort(times)
    shares = 1 - tested_share * np.arange(count, 0, -1) / count
    starts = np.unique(ordered[np.minimum((shares * len(times)).round().astype(int), len(times) - 1)])
    starts = starts[starts > ordered[0]] if starts[-1] > ordered[0] else ordered[ordered > ordered[0]][:1]
    well_trained = ordered.searchsorted(starts) >= _LEAST_TRAINING_SHARE * len(times)
    return starts[well_trained] if well_trained.any() else starts


def _keep_groups_apart(
    earlier: np.ndarray, period: np.ndarray, groups: np.ndarray, number: int
) -> tuple[np.ndarray, np.ndarray]:
    """Flags of the training and test rows, with the tested groups' earlier rows left out of training."""
    present = np.unique(groups[period])
    train = earlier & ~np.isin(groups, present)
    if 2 * train.sum() >= earlier.sum():
        return train, period
    # Groups that last, as hospitals do, would leave little to train on. They take turns at being tested.
    turns = min(_GROUP_TURNS, len(present))
    held = np.isin(groups, present[number % turns :: turns])
    return earlier & ~held, period & held
