"""Signs of trouble in a single feature: it gives the label away, or hides its gaps."""

import re

import numpy as np

from heldout.core.errors import listing
from heldout.core.table import Table
from heldout.data.leaks.links import first_rows

_GIVEAWAY = 0.96  # balanced accuracy from one feature
_SAMPLE_ROWS = 10_000
_FEWEST_ROWS = 20


def giveaway_findings(table: Table) -> list[str]:
    """A sentence on the features that alone predict the label almost perfectly, if any does."""
    # A subject's or a copy's other rows would make any feature look like that.
    rows = np.arange(len(table.target))
    if table.groups is not None and table.groups.max() >= 3 * _FEWEST_ROWS:
        rows = first_rows(table.groups)
    if not (giveaways := _find_giveaways(table.values, table.target, rows)):
        return []
    names = listing(table.schema.features[j].name for j in giveaways)
    return [
        f"{names} {'alone predicts' if len(giveaways) == 1 else 'each predict'} the label almost perfectly "
        f"(balanced accuracy {min(giveaways.values()):.2f}). `drop` a column that is known only after the outcome."
    ]


def _find_giveaways(values: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> dict[int, float]:
    """The features that alone predict the label almost perfectly among `rows`, with their balanced accuracy.

    Half of the rows vote on each value's class, and the other half is predicted from the nearest value.
    """
    rng = np.random.default_rng(0)
    by_class = [rng.permutation(rows[labels[rows] == label]) for label in range(labels.max() + 1)]
    by_class = [own[: _SAMPLE_ROWS // len(by_class)] for own in by_class if len(own) >= 4]
    if len(by_class) < 2 or sum(map(len, by_class)) < _FEWEST_ROWS:
        return {}
    k = len(by_class)
    voters, judged = (np.concatenate([own[half::2] for own in by_class]) for half in (0, 1))
    votes, truth = (np.repeat(range(k), [len(own[half::2]) for own in by_class]) for half in (0, 1))
    weights = 1 / (k * np.bincount(truth)[truth])
    found = {}
    for j, column in enumerate(values.T):
        # Being missing is a value like any other, and can give the label away too.
        distinct, index = np.unique(np.fmin(column[voters], 1e300), return_inverse=True)
        winner = np.bincount(index * k + votes, minlength=len(distinct) * k).reshape(-1, k).argmax(axis=1)
        nearest = ((distinct[:-1] + distinct[1:]) / 2).searchsorted(np.fmin(column[judged], 1e300))
        if (accuracy := float(weights @ (winner[nearest] == truth))) >= _GIVEAWAY:
            found[j] = accuracy
    return found


def gap_code(column: np.ndarray) -> int | None:
    """A value such as -999 or 9999 that lies far outside all of a measurement's others."""
    for extreme in (np.nanmin(column), np.nanmax(column)):
        if re.fullmatch(r"-9+|99+", f"{extreme:.15g}"):
            others = column[(column != extreme) & ~np.isnan(column)]
            if len(np.unique(others)) > 2 and np.abs(others - extreme).min() > np.ptp(others):
                return int(extreme)
    return None


def zeros_look_like_gaps(column: np.ndarray) -> bool:
    """Whether a measurement has zeros that lie well apart from its lowest real values."""
    if not (column == 0).any() or (column < 0).any():
        return False
    lowest = np.unique(column[column > 0])[:11]
    return len(lowest) > 10 and bool(lowest[0] >= 5 * np.median(np.diff(lowest)))
