"""Which features differ between the study's table and the external one."""

import numpy as np

from heldout.core.privacy import FEWEST_ROWS
from heldout.core.table import Table
from heldout.data.card import Shift

_NOTABLE_SHIFT = 0.2  # standard deviations


def find_shifts(table: Table, external: Table) -> list[Shift]:
    """The features that differ by a fifth of a standard deviation, and by more than chance; largest first."""
    shifts = []
    for feature, ours, theirs in zip(table.schema.features, table.values.T, external.values.T, strict=True):
        gaps = [np.isnan(ours), np.isnan(theirs)]
        own, other = ours[~gaps[0]], theirs[~gaps[1]]
        size = _difference(*gaps)
        unknown = " or of a new level" * bool(feature.levels)
        changes = [(size, f"{'more' if size > 0 else 'less'} often missing{unknown}")]
        if not feature.levels:
            size = _difference(own, other)
            words = ("later", "earlier") if feature.date_order else ("higher", "lower")
            changes.append((size, words[size < 0]))
        elif len(own) and len(other):
            shares = [
                np.bincount(codes.astype(int), minlength=len(feature.levels)) / len(codes) for codes in (own, other)
            ]
            moved = np.abs(shares[0] - shares[1]).argmax()
            changes.append((_difference(own == moved, other == moved), "other shares of its levels"))
        size, change = max(changes, key=lambda entry: abs(entry[0]))
        if size:
            shifts.append(Shift(feature.name, round(abs(size), 2), change))
    return sorted(shifts, key=lambda shift: -shift.size)


def _difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The standardised difference of the means, or 0 where it is small or could be chance."""
    if min(len(ours), len(theirs)) < FEWEST_ROWS:
        return 0.0
    difference = theirs.mean() - ours.mean()
    # Two constants that differ would be infinitely far apart.
    spread = max(np.sqrt((ours.var() + theirs.var()) / 2), abs(difference) / 10, 1e-300)
    size = float(difference / spread)
    return size if abs(size) > max(_NOTABLE_SHIFT, 3 * np.sqrt(1 / len(ours) + 1 / len(theirs))) else 0.0
