"""Which features differ between the study's table and the external one."""

import numpy as np

from heldout.core.privacy import FEWEST_ROWS
from heldout.core.schema import Feature
from heldout.core.table import Table
from heldout.data.card import Shift

_NOTABLE_SHIFT = 0.2  # standard deviations: a "small" effect by Cohen's convention
_STANDARD_ERRORS = 3  # more than the usual 2, since every feature is tested
_LARGEST_SHIFT = 10  # two constants that differ would otherwise be infinitely far apart


def find_shifts(table: Table, external: Table) -> list[Shift]:
    """The features that differ notably, and by more than chance; largest first."""
    shifts = []
    for feature, in_study, in_external in zip(table.schema.features, table.values.T, external.values.T, strict=True):
        size, change = max(_changes(feature, in_study, in_external), key=lambda change: abs(change[0]))
        if size:
            shifts.append(Shift(feature.name, round(abs(size), 2), change))
    return sorted(shifts, key=lambda shift: -shift.size)


def _changes(feature: Feature, before: np.ndarray, after: np.ndarray) -> list[tuple[float, str]]:
    """The standardised differences in the share of gaps and in the values, each with words for it."""
    size = _standardised_difference(np.isnan(before), np.isnan(after))
    changes = [(size, f"{'more' if size > 0 else 'less'} often missing{' or of a new level' * bool(feature.levels)}")]
    before, after = before[~np.isnan(before)], after[~np.isnan(after)]
    if feature.is_text or not (len(before) and len(after)):
        return changes
    if feature.levels:
        shares = [np.bincount(x.astype(int), minlength=len(feature.levels)) / len(x) for x in (before, after)]
        moved = np.abs(shares[0] - shares[1]).argmax()
        return [*changes, (_standardised_difference(before == moved, after == moved), "other shares of its levels")]
    size = _standardised_difference(before, after)
    up, down = ("later", "earlier") if feature.date_order else ("higher", "lower")
    return [*changes, (size, up if size > 0 else down)]


def _standardised_difference(before: np.ndarray, after: np.ndarray) -> float:
    """d = (mean after - mean before) / sqrt(mean of the two variances), or 0 where d is small or could be chance.

    The standard error of d is about sqrt(1 / rows before + 1 / rows after).
    """
    if min(len(before), len(after)) < FEWEST_ROWS or not (difference := after.mean() - before.mean()):
        return 0.0
    d = float(difference / max(np.sqrt((before.var() + after.var()) / 2), abs(difference) / _LARGEST_SHIFT))
    standard_error = np.sqrt(1 / len(before) + 1 / len(after))
    return d if abs(d) > max(_NOTABLE_SHIFT, _STANDARD_ERRORS * standard_error) else 0.0
