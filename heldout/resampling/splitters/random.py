"""Which rows are held out: by each trial, and by each inner fold of its training rows.

A unit is a set of rows that must stay together, such as one subject's or the copies of one row. `groups`
numbers them per row, or is None where every row stands alone.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from heldout.base.errors import HeldoutError


def draw_splits(
    labels: np.ndarray, groups: np.ndarray | None, trials: int, test_fraction: float, stratify: bool, seed: int
) -> Iterator[np.ndarray]:
    """Yield each trial's test rows, in order. A trial does not depend on how many others there are.

    Of a class's m rows, ceil((1 - test_fraction) m) train, or as near to that as whole groups allow.
    """
    strata = labels if stratify else np.zeros_like(labels)
    class_sizes = np.bincount(strata)
    targets = np.array([math.floor(Fraction(str(test_fraction)) * int(size)) for size in class_sizes])
    group_of_row, home = _homes(strata, groups)
    # Rare classes choose first, and a commoner one then makes up what their groups did not bring along.
    order = np.argsort(class_sizes, kind="stable")
    members = [(home == c).nonzero()[0] for c in order]
    groups_of_class = [group_of_row[strata == c] for c in order]
    sizes = [np.bincount(own, minlength=len(home))[m] for own, m in zip(groups_of_class, members, strict=True)]

    for trial in range(trials):
        rng = np.random.default_rng([seed, trial])
        held = np.zeros(len(home), dtype=bool)
        for target, own, candidates, size in zip(targets[order], groups_of_class, members, sizes, strict=True):
            shuffle = rng.permutation(len(candidates))
            taken = np.count_nonzero(held[own])
            held[candidates[shuffle[_fill(size[shuffle], target - taken, must_take=not taken)]]] = True
        test = held[group_of_row].nonzero()[0]
        if not len(test):
            raise HeldoutError(
                f"split.test_fraction of {test_fraction} leaves no test rows among {len(labels):,} rows"
                + ("" if groups is None else f" in {len(home):,} groups")
                + ". Raise it, or use a larger table."
            )
        yield test


def _fill(sizes: np.ndarray, target: int, must_take: bool) -> np.ndarray:
    """Choose leading groups whose sizes add up as near to `target` as can be, but never all of them."""
    if target <= 0 or len(sizes) < 2:
        return np.zeros(0, dtype=np.intp)
    reached = np.append(0, sizes[:-1].cumsum())
    count = int(reached.searchsorted(target, side="right")) - 1
    short = target - reached[count]
    singles = count + (sizes[count:-1] == 1).nonzero()[0]
    if len(singles) >= short and 2 * np.count_nonzero(sizes == 1) > sizes.sum():
        return np.append(np.arange(count), singles[:short])
    one_more = count < len(sizes) - 1 and (2 * short > sizes[count] or (must_take and count == 0))
    return np.arange(count + one_more)


def draw_folds(labels: np.ndarray, groups: np.ndarray | None, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold: the groups of each class are shuffled, and dealt to the folds in turn."""
    group_of_row, home = _homes(labels, groups)
    if len(home) < 2:
        raise HeldoutError("the training rows are all one group, which leaves none to tune on. Remove `tune`.")
    shuffle = rng.permutation(len(home))
    fold_of_group = np.empty(len(home), dtype=np.int16)
    fold_of_group[shuffle[np.argsort(home[shuffle], kind="stable")]] = np.arange(len(home)) % folds
    return fold_of_group[group_of_row]


def _homes(labels: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit, numbered without gaps, and each unit's class: the rarest among its rows."""
    if groups is None:
        return np.arange(len(labels)), labels
    group_of_row = ((np.bincount(groups) > 0).cumsum() - 1)[groups]
    home = np.empty(group_of_row.max() + 1, dtype=labels.dtype)
    for label in np.argsort(np.bincount(labels), kind="stable")[::-1]:
        home[group_of_row[labels == label]] = label
    return group_of_row, home
