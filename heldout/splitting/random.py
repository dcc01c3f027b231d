"""Random splits that take turns, so that every row is tested equally often.

A group goes to one side whole. Without groups, every row is a group of its own.
"""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from heldout.core.config import Split
from heldout.core.errors import HeldoutError
from heldout.core.partition import Design, Layout, Partition

DESIGN: Design = "random"
_MOST_QUEUE_JUMPERS = 10  # single rows that may go before a small group, to keep the sizes exact


def trials(layout: Layout, split: Split) -> Iterator[Partition]:
    """A partition for each of `split.trials`."""
    tests = draw_splits(layout.strata, layout.groups, split.trials, split.test_fraction, split.stratify, split.seed)
    return (Partition(len(layout.strata), test) for test in tests)


def folds(layout: Layout, count: int, rng: np.random.Generator) -> list[Partition]:
    """Shuffle the groups of each class, and deal them to the folds in turn."""
    group_of_row, home = _homes(layout.strata, layout.groups)
    if len(home) < 2:
        raise HeldoutError("the training rows are all one group, which leaves none to tune on. Remove `tune`.")
    shuffle = rng.permutation(len(home))
    fold_of_group = np.empty(len(home), dtype=np.int16)
    fold_of_group[shuffle[np.argsort(home[shuffle], kind="stable")]] = np.arange(len(home)) % count
    fold_of_row = fold_of_group[group_of_row]
    return [Partition(len(fold_of_row), np.flatnonzero(fold_of_row == fold)) for fold in range(min(count, len(home)))]


def draw_splits(
    labels: np.ndarray, groups: np.ndarray | None, trials: int, test_fraction: float, stratify: bool, seed: int
) -> Iterator[np.ndarray]:
    """Yield each trial's test rows, in order. A trial does not depend on how many come after it.

    Of a class's m rows, ceil((1 - test_fraction) m) train, or as near to that as whole groups allow. The test
    rows are drawn from those that were tested least so far.
    """
    fraction = Fraction(str(test_fraction))
    strata = labels if stratify else np.zeros_like(labels)
    large = [] if groups is None else _large_groups(labels, groups, test_fraction)
    others = np.delete(np.arange(len(labels)), np.concatenate(large)) if large else np.arange(len(labels))
    rotation = _rotate(strata[others], None if groups is None else groups[others], fraction, seed)
    for trial, held in enumerate(itertools.islice(rotation, trials)):
        # Large groups fit in no trial, so they come on top of the others, spread evenly over each round.
        phases = (Fraction(2 * number + 1, 2 * len(large)) for number in range(len(large)))
        due = [
            rows for rows, phase in zip(large, phases, strict=True) if (fraction * trial + phase) % 1 + fraction >= 1
        ]
        test = np.sort(np.concatenate([others[held], *due])) if due else others[held]
        if not len(test):
            raise HeldoutError(
                f"split.test_fraction of {test_fraction} leaves no test rows among {len(labels):,} rows"
                + ("" if groups is None else f" in {len(np.unique(groups)):,} groups")
                + ". Raise it, or use a larger table."
            )
        yield test


def _large_groups(labels: np.ndarray, groups: np.ndarray, test_fraction: float) -> list[np.ndarray]:
    """The rows of each group that would fill much of a test set alone, unless they are all that a class has."""
    sizes = np.bincount(groups)
    is_large = (sizes > test_fraction * len(groups) / 2) & (sizes > 3 * np.median(sizes[sizes > 0]))
    if not np.array_equal(np.unique(labels[~is_large[groups]]), np.unique(labels)):
        return []
    return [np.flatnonzero(groups == group) for group in np.flatnonzero(is_large)]


def _rotate(strata: np.ndarray, groups: np.ndarray | None, fraction: Fraction, seed: int) -> Iterator[np.ndarray]:
    """Flags of the test rows, trial after trial. The groups of each class queue for their turns."""
    class_sizes = np.bincount(strata)
    group_of_row, home = _homes(strata, groups)
    home_rows = np.bincount(group_of_row[strata == home[group_of_row]])
    # Rare classes choose first, and a commoner one then makes up what their groups did not bring along.
    order = np.argsort(class_sizes, kind="stable")
    targets = {label: target for label in order if (target := math.floor(fraction * int(class_sizes[label])))}
    queues = {label: np.flatnonzero(home == label) for label in targets}
    groups_of_class = {label: group_of_row[strata == label] for label in targets}
    turns = np.zeros(len(home), dtype=np.int32)

    for trial in itertools.count():
        rng, fair_turns = np.random.default_rng([seed, trial]), fraction * (trial + 1)
        held = np.zeros(len(home), dtype=bool)
        for label, target in targets.items():
            queue = queues[label] = _requeue(queues[label], turns, rng)
            taken = int(np.count_nonzero(held[groups_of_class[label]]))
            if class_sizes[label] - taken == home_rows[queue].sum():
                queue = queue[:-1]  # no other class's group keeps a row of this one for training
            if taken:
                queue = queue[turns[queue] < math.ceil(fair_turns)]
            if len(queue):
                overdue = int(np.count_nonzero(turns[queue] < math.floor(fair_turns)))
                chosen = _fill(home_rows[queue], target - taken, must_take=not taken)
                held[queue[:overdue] if taken and overdue > len(chosen) else queue[chosen]] = True
        turns += held
        yield held[group_of_row]


def _requeue(queue: np.ndarray, turns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Those still waiting for this round's turn keep their places. The rest follow, shuffled for the next round."""
    waiting = turns[queue] < turns[queue].max(initial=0)
    return np.concatenate([queue[waiting], rng.permutation(queue[~waiting])])


def _fill(sizes: np.ndarray, target: int, must_take: bool) -> np.ndarray:
    """Choose from the front of a queue of groups, so that their sizes add up as near to `target` as can be.

    `must_take` takes the first whatever its size, or else it would be passed over for good.
    """
    if target < sizes[0] and must_take:
        return np.arange(1)
    if target <= 0:
        return np.arange(0)
    reached = np.append(0, sizes.cumsum())
    fitting = int(reached.searchsorted(target, side="right")) - 1
    short = target - reached[fitting]
    if not short or fitting == len(sizes):
        return np.arange(fitting)
    singles = fitting + np.flatnonzero(sizes[fitting:] == 1)
    mostly_single_rows = 2 * np.count_nonzero(sizes == 1) > sizes.sum()
    if mostly_single_rows and short <= min(len(singles), _MOST_QUEUE_JUMPERS):
        return np.append(np.arange(fitting), singles[:short])
    return np.arange(fitting + (2 * short > sizes[fitting]))


def _homes(labels: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered without gaps, and each group's class: the rarest among its rows."""
    if groups is None:
        return np.arange(len(labels)), labels
    group_of_row = ((np.bincount(groups) > 0).cumsum() - 1)[groups]
    home = np.empty(group_of_row.max() + 1, dtype=labels.dtype)
    for label in np.argsort(np.bincount(labels), kind="stable")[::-1]:
        home[group_of_row[labels == label]] = label
    return group_of_row, home
