"""Which rows are held out: by each trial, and by each inner fold of its training rows.

A unit is a set of rows that must stay together, such as one subject's or the copies of one row. `units`
numbers them per row, or is None where every row stands alone.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from heldout.base.errors import HeldoutError


def draw_splits(
    labels: np.ndarray, units: np.ndarray | None, trials: int, test_fraction: float, stratify: bool, seed: int
) -> Iterator[np.ndarray]:
    """Yield each trial's test rows, in order. A trial does not depend on how many others there are.

    Of a class's m rows, ceil((1 - test_fraction) m) train, or as near to that as whole units allow.
    """
    strata = labels if stratify else np.zeros_like(labels)
    class_sizes = np.bincount(strata)
    targets = np.array([math.floor(Fraction(str(test_fraction)) * int(size)) for size in class_sizes])
    unit_of_row, home = _homes(strata, units)
    # Rare classes choose first, and a commoner one then makes up what their units did not bring along.
    order = np.argsort(class_sizes, kind="stable")
    members = [(home == c).nonzero()[0] for c in order]
    units_of_class = [unit_of_row[strata == c] for c in order]
    sizes = [np.bincount(own, minlength=len(home))[m] for own, m in zip(units_of_class, members, strict=True)]

    for trial in range(trials):
        rng = np.random.default_rng([seed, trial])
        held = np.zeros(len(home), dtype=bool)
        for target, own, candidates, size in zip(targets[order], units_of_class, members, sizes, strict=True):
            shuffle = rng.permutation(len(candidates))
            taken = np.count_nonzero(held[own])
            held[candidates[shuffle[_fill(size[shuffle], target - taken, must_take=not taken)]]] = True
        test = held[unit_of_row].nonzero()[0]
        if not len(test):
            raise HeldoutError(
                f"split.test_fraction of {test_fraction} leaves no test rows among {len(labels):,} rows"
                + ("" if units is None else f" in {len(home):,} groups")
                + ". Raise it, or use a larger table."
            )
        yield test


def _fill(sizes: np.ndarray, target: int, must_take: bool) -> np.ndarray:
    """Choose leading units whose sizes add up as near to `target` as can be, but never all of them."""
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


def draw_folds(labels: np.ndarray, units: np.ndarray | None, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold: the units of each class are shuffled, and dealt to the folds in turn."""
    unit_of_row, home = _homes(labels, units)
    if len(home) < 2:
        raise HeldoutError("the training rows are all one group, which leaves none to tune on. Remove `tune`.")
    shuffle = rng.permutation(len(home))
    fold_of_unit = np.empty(len(home), dtype=np.int16)
    fold_of_unit[shuffle[np.argsort(home[shuffle], kind="stable")]] = np.arange(len(home)) % folds
    return fold_of_unit[unit_of_row]


def _homes(labels: np.ndarray, units: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit, numbered without gaps, and each unit's class: the rarest among its rows."""
    if units is None:
        return np.arange(len(labels)), labels
    unit_of_row = ((np.bincount(units) > 0).cumsum() - 1)[units]
    home = np.empty(unit_of_row.max() + 1, dtype=labels.dtype)
    for label in np.argsort(np.bincount(labels), kind="stable")[::-1]:
        home[unit_of_row[labels == label]] = label
    return unit_of_row, home
