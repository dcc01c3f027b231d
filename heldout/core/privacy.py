"""The one privacy rule: the report, and every file that git tracks, says nothing that rests on fewer than ten rows.

The terminal and a notebook's output may say more, since only someone who holds the table sees them.
"""

import numpy as np

FEWEST_ROWS = 10  # a common threshold for small cells in health statistics


def count_text(count: int) -> str:
    """A number of rows as it may be shared: "1,234", or "fewer than 10"."""
    return f"{count:,}" if count >= FEWEST_ROWS else f"fewer than {FEWEST_ROWS}"


def hidden_counts(counts: np.ndarray) -> np.ndarray:
    """Flag the counts to hide in a list of counts, or in a two-way table of them, whose totals a reader may know.

    Every count under ten is hidden, zero included. Subtraction from a total would give it away, so further counts are
    hidden until each row and column hides either none, or at least two that add up to ten or more. This is known as
    complementary cell suppression (Cox 1980, Journal of the American Statistical Association 75, 377-385).
    """
    table = np.atleast_2d(counts)
    hidden = table < FEWEST_ROWS
    while True:
        before = hidden.sum()
        _hide_one_more_per_row(table, hidden)
        _hide_one_more_per_row(table.T, hidden.T)
        if hidden.sum() == before:
            return hidden.reshape(np.shape(counts))


def _hide_one_more_per_row(table: np.ndarray, hidden: np.ndarray) -> None:
    """Where a row's total gives a count away, hide its cell in the smallest column, so that rows tend to agree."""
    column_totals = table.sum(axis=0)
    for counts, flags in zip(table, hidden, strict=True):
        is_exposed = flags.sum() == 1 or counts[flags].sum() < FEWEST_ROWS
        if flags.any() and not flags.all() and is_exposed:
            flags[np.where(flags, np.inf, column_totals).argmin()] = True


def roughly(value: float, digits: int = 3) -> str:
    """A figure with so few digits that it is no one row's value."""
    return f"{float(f'{value:.{digits}g}') + 0.0:,.10g}"
