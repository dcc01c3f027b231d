"""Measure the first rows of a file, from which `dialect` and `layout` work out how it is written."""

import statistics
from collections import Counter

from heldout.data.readers.spelling import is_gap, is_number, mostly_numbers

FEW_ROWS = 10  # among fewer, a category may well occur only once
_DATA_ROWS = 30  # enough to tell what each column holds

Row = list[str]


class DataRows:
    """What rows of data look like, judged by the later half of the sample."""

    def __init__(self, rows: list[Row]):
        filled = without_opening_comments([row for row in rows if any(row)])
        later = filled[len(filled) // 2 :]
        # In a short file, that half may still hold headers and footnotes, which have no numbers.
        with_numbers = [row for row in later if any(map(is_number, row))]
        later = with_numbers if with_numbers and len(later) < FEW_ROWS else later
        self.width = commonest_width(later)
        self.rows = [row for row in later if len(row) == self.width][:_DATA_ROWS]
        self.used_width = max(used_width(row) for row in self.rows)
        self.typical_filled = statistics.median_low(count_filled(row) for row in self.rows)  # cells in a row
        self.numeric_columns = [j for j, column in enumerate(zip(*self.rows, strict=True)) if mostly_numbers(column)]

    def count_words(self, row: Row) -> int:
        """How many words `row` has in the numeric columns."""
        return sum(not is_gap(row[j]) and not is_number(row[j]) for j in self.numeric_columns if j < len(row))

    def count_numbers(self, row: Row) -> int:
        """How many numbers `row` has in the numeric columns."""
        return sum(is_number(row[j]) for j in self.numeric_columns if j < len(row))

    def could_start(self, row: Row) -> bool:
        """Whether `row` is a header or data, rather than a title or a note."""
        fits = len(row) >= self.used_width - 1 and used_width(row) <= self.width
        filled = 1 + count_filled(row[1:])  # the first cell always counts, since a header may leave it empty
        is_half_full = any(row) and filled > self.typical_filled / 2
        is_sparse_data = len(row) == self.width and self.count_numbers(row) > 0 and not self.count_words(row)
        return fits and (is_half_full or is_sparse_data)


def is_comment(row: Row) -> bool:
    """Whether a row starts with #, other than as a spreadsheet's #N/A does."""
    return bool(row) and row[0].lstrip().startswith("#") and not is_gap(row[0].strip())


def commonest_width(rows: list[Row]) -> int:
    """The number of cells that most rows have."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


def without_opening_comments(rows: list[Row]) -> list[Row]:
    """The rows from the first that is no comment. Later rows may start with an id such as #1001."""
    return next((rows[index:] for index, row in enumerate(rows) if not is_comment(row)), rows)


def recurs(rows: list[Row], index: int, column: int) -> bool:
    """Whether a cell's value occurs again further down its column, other than in a copy of its row."""
    cell = rows[index][column].lower()
    return any(row[column].lower() == cell for row in rows[index + 1 :] if column < len(row) and row != rows[index])


def count_filled(row: Row) -> int:
    """The number of cells that are not empty."""
    return len(row) - row.count("")


def used_width(row: Row) -> int:
    """The width of a row without the empty cells at its end."""
    return max((j + 1 for j, cell in enumerate(row) if cell), default=0)
