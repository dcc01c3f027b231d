"""Repeated stratified cross-validation, for any test share and any number of trials.

The rows take turns at being tested. A *round* is as many trials as test every row once: five at a share of 0.2.
A group goes to one side whole. Without groups, every row is a group of its own. scikit-learn's splitters offer neither
a share that is not 1/k together with equal turns, nor repeated splits that are both stratified and grouped.
"""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from heldout.core import limits
from heldout.core.config import Split
from heldout.core.errors import HeldoutError
from heldout.core.partition import Partition
from heldout.core.table import Table

_SMALL_TABLE = 3_000  # rows; below it, the luck of the split is a large part of a score's noise, and fits are quick
_ENOUGH_TEST_ROWS = 100_000  # these give an accuracy to within 0.003, well inside the default `rope`
_ROWS_PER_EVENT = 10  # a score's noise follows the events, once they are under a tenth of the rows
_MOST_QUEUE_JUMPERS = 10  # single rows that may go before a small group, to keep the sizes exact


def trials(table: Table, split: Split) -> Iterator[Partition]:
    """A partition for each of `split.trials`."""
    is_auto = split.trials == "auto"
    count = automatic_trials(table, split.test_fraction) if split.trials == "auto" else split.trials
    tests = draw_splits(table.strata, table.groups, count, split.test_fraction, split.stratify, split.seed, is_auto)
    return (Partition(len(table.strata), test) for test in tests)


def automatic_trials(table: Table, test_fraction: float) -> int:
    """Two rounds for a small table, one for a larger one, and part of a round, but two trials, for a very large one.

    A table counts as no larger than its number of groups, or than its rows outside the commonest stratum allow.
    """
    size = len(table.strata) if table.groups is None else count_groups(table.groups)
    size = min(size, _ROWS_PER_EVENT * int(len(table.strata) - np.bincount(table.strata).max()))
    rounds = 2 if size < _SMALL_TABLE else min(Fraction(1), Fraction(_ENOUGH_TEST_ROWS, size))
    return min(max(2, math.ceil(rounds / Fraction(str(test_fraction)))), limits.TRIALS.most)


def folds(table: Table, count: int, rng: np.random.Generator) -> list[Partition]:
    """Stratified k-fold: shuffle the groups of each stratum, and deal them to the folds in turn."""
    group_of_row, stratum_of_group = _stratify_groups(table.strata, table.groups)
    groups = len(stratum_of_group)
    if groups < 2:
        raise HeldoutError("the training rows are all one group, which leaves none to tune on. Remove `tune`.")
    shuffle = rng.permutation(groups)
    fold_of_group = np.empty(groups, dtype=np.int16)
    fold_of_group[shuffle[np.argsort(stratum_of_group[shuffle], kind="stable")]] = np.arange(groups) % count
    fold_of_row = fold_of_group[group_of_row]
    return [Partition(len(fold_of_row), np.flatnonzero(fold_of_row == fold)) for fold in range(min(count, groups))]


def count_groups(groups: np.ndarray) -> int:
    """How many distinct groups these rows belong to."""
    return int(np.count_nonzero(np.bincount(groups)))


def draw_splits(
    strata: np.ndarray,
    groups: np.ndarray | None,
    trials: int,
    test_fraction: float,
    stratify: bool,
    seed: int,
    whole_rounds: bool = False,
) -> Iterator[np.ndarray]:
    """Yield each trial's test rows, in order. A trial does not depend on how many come after it.

    Of a stratum's m rows, ceil((1 - test_fraction) m) train, or as near to that as whole groups allow. The test
    rows are drawn from those that were tested least so far.

    That rounding leaves a few rows short of their turn after a round. `whole_rounds` carries the remainder over from
    trial to trial instead, as k-fold cross-validation does, so that a round tests every row.
    """
    fraction = Fraction(str(test_fraction))
    large = [] if groups is None else _large_groups(strata, groups, test_fraction)
    others = np.delete(np.arange(len(strata)), np.concatenate(large)) if large else np.arange(len(strata))
    balanced_by = strata if stratify else np.zeros_like(strata)
    turns = _take_turns(balanced_by[others], None if groups is None else groups[others], fraction, seed, whole_rounds)
    # Large groups fit in no trial, so they come on top of the others, at evenly spread points of each round.
    phases = [Fraction(2 * number + 1, 2 * len(large)) for number in range(len(large))]
    for trial, held_out in enumerate(itertools.islice(turns, trials)):
        due = [
            rows for rows, phase in zip(large, phases, strict=True) if (fraction * trial + phase) % 1 + fraction >= 1
        ]
        test = np.sort(np.concatenate([others[held_out], *due])) if due else others[held_out]
        if not len(test):
            raise HeldoutError(
                f"split.test_fraction of {test_fraction} leaves no test rows among {len(strata):,} rows"
                + ("" if groups is None else f" in {count_groups(groups):,} groups")
                + ". Raise it, or use a larger table."
            )
        yield test


def _large_groups(strata: np.ndarray, groups: np.ndarray, test_fraction: float) -> list[np.ndarray]:
    """The rows of each unusual group that would fill half a test set alone, unless those are all that a stratum has."""
    sizes = np.bincount(groups)
    is_large = (sizes > test_fraction * len(groups) / 2) & (sizes > 3 * np.median(sizes[sizes > 0]))
    if not np.array_equal(np.unique(strata[~is_large[groups]]), np.unique(strata)):
        return []
    return [np.flatnonzero(groups == group) for group in np.flatnonzero(is_large)]


def _take_turns(
    strata: np.ndarray, groups: np.ndarray | None, fraction: Fraction, seed: int, whole_rounds: bool
) -> Iterator[np.ndarray]:
    """Flags of the test rows, trial after trial. The groups of each stratum queue for their turns."""
    stratum_sizes = np.bincount(strata)
    group_of_row, stratum_of_group = _stratify_groups(strata, groups)
    # A group's size counts only its rows of the stratum in which it queues.
    group_sizes = np.bincount(group_of_row[strata == stratum_of_group[group_of_row]])
    # Rare strata choose first, and a commoner one then makes up what their groups did not bring along.
    rarest_first = np.argsort(stratum_sizes, kind="stable")
    shares = {stratum: fraction * int(stratum_sizes[stratum]) for stratum in rarest_first}
    shares = {stratum: share for stratum, share in shares.items() if share >= 1}  # a smaller stratum only trains
    queues = {stratum: np.flatnonzero(stratum_of_group == stratum) for stratum in shares}
    groups_of_rows = {stratum: group_of_row[strata == stratum] for stratum in shares}
    times_tested = np.zeros(len(group_sizes), dtype=np.int32)

    for trial in itertools.count():
        rng, fair_times_tested = np.random.default_rng([seed, trial]), fraction * (trial + 1)
        held_out = np.zeros(len(group_sizes), dtype=bool)
        for stratum, share in shares.items():
            quota = math.floor(share + (share * trial % 1 if whole_rounds else 0))
            queue = queues[stratum] = _requeue(queues[stratum], times_tested, rng)
            brought_along = int(np.count_nonzero(held_out[groups_of_rows[stratum]]))
            if stratum_sizes[stratum] - brought_along == group_sizes[queue].sum():
                queue = queue[:-1]  # the last group trains, since no other would keep this stratum among training rows
            if brought_along:
                queue = queue[times_tested[queue] < math.ceil(fair_times_tested)]
            if len(queue):
                overdue = int(np.count_nonzero(times_tested[queue] < math.floor(fair_times_tested)))
                chosen = _fill_quota(group_sizes[queue], quota - brought_along, must_take=not brought_along)
                held_out[queue[:overdue] if brought_along and overdue > len(chosen) else queue[chosen]] = True
        times_tested += held_out
        yield held_out[group_of_row]


def _requeue(queue: np.ndarray, times_tested: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Those still waiting for this round's turn keep their places. The rest follow, shuffled for the next round."""
    waiting = times_tested[queue] < times_tested[queue].max(initial=0)
    return np.concatenate([queue[waiting], rng.permutation(queue[~waiting])])


def _fill_quota(sizes: np.ndarray, quota: int, must_take: bool) -> np.ndarray:
    """Places at the front of a queue of groups, whose sizes add up as near to `quota` as can be.

    `must_take` takes the first group whatever its size, or else it would be passed over for good.
    """
    if quota < sizes[0] and must_take:
        return np.arange(1)
    if quota <= 0:
        return np.arange(0)
    reached = np.append(0, sizes.cumsum())
    fitting = int(reached.searchsorted(quota, side="right")) - 1
    shortfall = quota - reached[fitting]
    if not shortfall or fitting == len(sizes):
        return np.arange(fitting)
    singles = fitting + np.flatnonzero(sizes[fitting:] == 1)
    mostly_single_rows = 2 * np.count_nonzero(sizes == 1) > sizes.sum()
    if mostly_single_rows and shortfall <= min(len(singles), _MOST_QUEUE_JUMPERS):
        return np.append(np.arange(fitting), singles[:shortfall])
    return np.arange(fitting + (2 * shortfall > sizes[fitting]))


def _stratify_groups(strata: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered without gaps, and each group's stratum: the rarest among its rows."""
    if groups is None:
        return np.arange(len(strata)), strata
    group_of_row = ((np.bincount(groups) > 0).cumsum() - 1)[groups]
    stratum_of_group = np.empty(group_of_row.max() + 1, dtype=strata.dtype)
    for stratum in np.argsort(np.bincount(strata), kind="stable")[::-1]:
        stratum_of_group[group_of_row[strata == stratum]] = stratum
    return group_of_row, stratum_of_group
