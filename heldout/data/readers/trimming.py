"""Remove what people put around and among the data: empty margins, repeated headers, totals and footnotes."""

import itertools
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from heldout.data.readers.cells import Cells
from heldout.data.readers.spelling import CURRENCY, NUMBER, is_gap, is_number, mostly_numbers
from heldout.data.readers.typed import as_text, cell_text, matching, normalised, without_accounting

# The words that start a row of statistics. Each has its statistic and a relative tolerance, because a spreadsheet
# computes with more digits than it saves.
_STATISTICS: dict[str, tuple[Callable[[pd.Series], float], float]] = {
    r"(grand |sub-?)?totals?|summ?e?": (pd.Series.sum, 0.01),
    r"averages?|avg|mean": (pd.Series.mean, 0.01),
    r"median": (pd.Series.median, 0.01),
    r"sd|std|stdev": (pd.Series.std, 0.01),
    r"min(imum)?": (pd.Series.min, 0),
    r"max(imum)?": (pd.Series.max, 0),
    r"count": (pd.Series.count, 0),
}
_MOST_FOOTER_ROWS = 30


def trimmed(cells: Cells) -> Cells:
    """The data alone, with a note on whatever was skipped."""
    width = len(cells.columns)
    while width > 1 and not cells.names[width - 1] and _is_blank(cells.columns[width - 1]).all():
        width -= 1
    cells = replace(cells, names=cells.names[:width], columns=cells.columns[:width])

    repeated = _repeated_headers(cells)
    notes = list(cells.notes)
    if repeated.any():
        notes.append("Skipped the header where it repeats among the rows.")
    cells = cells.take(np.flatnonzero(~repeated))
    filled = np.flatnonzero(~empty_rows(cells))
    if footer := _footer_rows(cells.take(filled)):
        notes.append(f"Skipped {footer} row{'s' * (footer > 1)} of notes or totals below the table.")
    end = filled[-1 - footer] + 1 if len(filled) else 0
    return replace(cells, notes=notes).take(np.arange(end))


def empty_rows(cells: Cells) -> np.ndarray:
    """Flag the rows in which no cell holds anything."""
    empty = np.ones(len(cells), dtype=bool)
    for column in cells.columns:
        if empty.any():  # most tables are settled by their first column
            empty &= _is_blank(column)
    return empty


def _repeated_headers(cells: Cells) -> np.ndarray:
    """Flag the rows that equal the header, as when two exports are joined end to end."""
    repeated = np.full(len(cells), sum(map(bool, cells.names)) > 1)
    for name, column in zip(cells.names, cells.columns, strict=True):
        if repeated.any():
            repeated &= _equals(column, name)
    return repeated


def _footer_rows(cells: Cells) -> int:
    """How many of the last rows are notes or statistics.

    A first cell alone proves nothing, since SD is a state and Max a name. The footer starts at the first row that
    cannot be data, together with any lines of prose just above that row.
    """
    last_rows = (_LastRow(cells, index) for index in range(len(cells) - 1, 0, -1)[:_MOST_FOOTER_ROWS])
    suspects = list(itertools.takewhile(lambda row: row.is_suspect(), last_rows))  # from the bottom up
    proven = [count for count, row in enumerate(suspects, 1) if row.breaks_a_column() or row.sums_up_the_table()]
    count = max(proven, default=0)
    while 0 < count < len(suspects) and suspects[count].is_prose():
        count += 1
    return count


class _LastRow:
    """One of the last rows, compared with the rows above it."""

    def __init__(self, cells: Cells, index: int):
        texts = [cell_text(column[index].as_py()).strip() for column in cells.columns]
        self.has_blank = "" in texts
        # Each filled cell, with the part of its column that lies above it.
        self.cells = [(text, cells.columns[j][:index]) for j, text in enumerate(texts) if not is_gap(text)]
        title = self.cells[0][0].rstrip(":").lower() if self.cells else ""
        self.statistic = next((entry for words, entry in _STATISTICS.items() if re.fullmatch(words, title)), None)

    def is_prose(self) -> bool:
        """Whether the row has empty cells and no number."""
        return self.has_blank and not any(is_number(text) for text, _ in self.cells)

    def is_suspect(self) -> bool:
        """Whether the row looks like a note or a statistic. A row with a category of the table is data."""
        if not (self.statistic or self.is_prose()):
            return False
        return not any(_equals(above, text).any() for text, above in self.cells if not is_number(text))

    def breaks_a_column(self) -> bool:
        """Whether the row has a word below numbers, or a number below words."""
        for text, above in self.cells:
            recent = [cell for cell in as_text(above[-100:]).to_pylist() if not is_gap(cell.strip())]
            number_below_words = is_number(text) and not any(map(is_number, recent))
            is_word = not is_number(without_accounting(pa.array([text]))[0].as_py())
            word_below_numbers = is_word and mostly_numbers(recent)
            if recent and (number_below_words or word_below_numbers):
                return True
        return False

    def sums_up_the_table(self) -> bool:
        """Whether at least half of the row's cells are the statistic that its first cell names."""
        if not self.statistic:
            return False
        compute, tolerance = self.statistic
        confirmed = 0
        for text, above in self.cells[1:]:
            numbers = _rough_numbers(pa.concat_arrays([as_text(above), pa.array([text])]))
            value, others = numbers.iloc[-1], numbers.iloc[:-1]
            # A value that is common, or that sums up only one or two rows, could match by chance.
            if np.isfinite(value) and (others == value).sum() < 2 and others.count() > 2:
                decimals = len(np.format_float_positional(value).partition(".")[2])
                rounding = 0.5 * 10.0**-decimals if tolerance else 0
                confirmed += bool(np.isclose(compute(others), value, rtol=tolerance, atol=rounding))
        return confirmed > 0 and 2 * confirmed >= len(self.cells) - 1


def _rough_numbers(words: pa.Array) -> pd.Series:
    """A text column as numbers, by the decimal mark that fits more cells, and with NaN for anything else."""
    words = without_accounting(normalised(words))
    words = pc.replace_substring_regex(words, rf"({CURRENCY}|%) *|\D+$", "")  # any unit
    mark = max(NUMBER, key=lambda mark: matching(words, NUMBER[mark]).sum())
    digits = pc.replace_substring(pc.replace_substring_regex(words, rf"[^0-9eE+\-{mark}]", ""), mark, ".")
    numbers = pd.to_numeric(digits.to_pandas(), errors="coerce").astype(float)
    return numbers.where(matching(words, NUMBER[mark]) & np.isfinite(numbers))


def _is_blank(column: pa.Array) -> np.ndarray:
    return _equals(column, "") | column.is_null().to_numpy(zero_copy_only=False)


def _equals(column: pa.Array, text: str) -> np.ndarray:
    if not pa.types.is_string(column.type):
        return np.zeros(len(column), dtype=bool)
    return pc.equal(pc.ascii_trim_whitespace(column), text).to_numpy(zero_copy_only=False)
