"""Name the columns of new rows that cannot be what the study's were: empty, or of another size altogether."""

from collections.abc import Callable

import numpy as np

from heldout.core.privacy import roughly
from heldout.core.schema import Schema
from heldout.data.card import Caveat

# A number's size is its absolute value, and zeros have none. A wrong unit mostly changes sizes by a factor of 100 or
# more, whereas a real shift between two populations is far smaller.
_FAR = 30  # times beyond the study's least or greatest size
_VERY_FAR = 100  # times from its median size
_FEWEST_FOR_A_MEDIAN = 5  # rows


def measure_ranges(values: np.ndarray) -> np.ndarray:
    """Shape (features, 4): the share of gaps, then the least, median and greatest absolute value other than 0."""
    ranges = np.full((values.shape[1], 4), np.nan)
    for column, out in zip(values.T, ranges, strict=True):
        out[0] = np.isnan(column).mean()
        if len(sizes := _sizes(column)):
            out[1:] = [float(f"{size:.2g}") for size in (sizes.min(), np.median(sizes), sizes.max())]
        if (column < 0).any() and (column > 0).any():
            out[1] = 0  # a column with both signs may come as close to 0 as it likes
    return ranges


def _sizes(column: np.ndarray) -> np.ndarray:
    return np.abs(column[np.abs(column) > 0])


def find_doubts(values: np.ndarray, schema: Schema, ranges: np.ndarray | None) -> list[str]:
    """What speaks against trusting the predictions for these rows: broken columns, and blank rows."""
    found = [str(caveat) for caveat in find_broken_columns(values, schema, ranges)]
    if len(blank := np.flatnonzero(np.isnan(values).all(axis=1))):
        found.append(
            f"No feature has a value in {len(blank):,} of {len(values):,} rows, first in data row {blank[0] + 1:,}."
        )
    return found


def find_broken_columns(
    values: np.ndarray, schema: Schema, ranges: np.ndarray | None, count_text: Callable[[int], str] = "{:,}".format
) -> list[Caveat]:
    """A caveat for each column that is empty or of another size, with numbers of rows written by `count_text`.

    `ranges` come from `measure_ranges`. A model from release 0.1.0 has none, and can tell only what is empty.
    """
    if ranges is None:
        ranges = np.tile([0, np.nan, np.nan, np.nan], (len(schema.features), 1))
    found = []
    for feature, column, (gap_share, least, typical, greatest) in zip(schema.features, values.T, ranges, strict=True):
        if np.isnan(column).all():
            if gap_share ** len(column) < 0.05:  # the chance of so many gaps at the study's rate
                or_unknown = ", or has only unknown levels" if feature.levels else ""
                found.append(Caveat(f"{feature.name} is empty{or_unknown}."))
            continue
        if not feature.is_number or not len(sizes := _sizes(column)):
            continue
        median = np.median(sizes)
        # A few rows may well lie far from the study's median, so they are compared with its extremes only.
        has_median = len(sizes) >= _FEWEST_FOR_A_MEDIAN
        too_small = median < least / _FAR or (has_median and median < typical / _VERY_FAR)
        too_large = median > greatest * _FAR or (has_median and median > typical * _VERY_FAR)
        # A tiny value is odd only in a column that never comes near 0.
        outliers = (sizes > greatest * _FAR) | ((sizes < least / _VERY_FAR) & (least > typical / 10))
        if too_small or too_large:
            times = roughly(typical / median if too_small else median / typical, 1)
            size = "smaller" if too_small else "larger"
            found.append(Caveat(f"{feature.name} is about {times} times {size} than in the study.", "Check its unit."))
        elif outliers.any():
            rows = f"{count_text(int(outliers.sum()))} of {count_text(len(column))} rows"
            found.append(Caveat(f"{feature.name} is far outside the study's range in {rows}."))
    return found
