"""Find where the table starts among a file's first rows, and which of those rows are its header.

The later rows of the sample are taken to be data. The first rows are then compared with them: a title has too few
cells, and a header has words where the data have numbers.
"""

import re
import statistics
from collections import Counter
from dataclasses import dataclass

from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Cells, Hints
from heldout.data.readers.names import fold, matches, tidy
from heldout.data.readers.spelling import is_gap, is_number, mostly_numbers
from heldout.data.readers.typed import as_text

_MOST_HEADER_ROWS = 3  # Qualtrics writes names, questions and ids
_DATA_ROWS = 30  # enough to tell what each column holds
_ENOUGH_TO_REPEAT = 10  # among fewer cells, a category may well occur only once

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """Where the data start, and what the columns are called."""

    first: int  # the index of the first row of data
    names: list[str]  # one per column, with "" where there is none
    notes: list[str]


def find_layout(sample: list[Row], hints: Hints) -> Layout:
    """`sample` holds the first rows of a file, as text."""
    rows = [[cell.strip() for cell in row] for row in sample]
    if not any(map(any, rows)):
        raise HeldoutError(f"{hints.source} is empty. Check that it is the right file.")
    data = _DataRows(rows)
    # Where spaces separate the cells, the mark of a commented header is a cell of its own.
    rows = [row[1:] if row[:1] == ["#"] and len(row) == data.width + 1 else row for row in rows]

    starts = _possible_starts(rows, data)
    top, has_header = _header_by_names(rows, starts, data, hints), True
    if top is None:
        top, has_header = _top_by_shape(rows, starts, data, hints)
    skipped = sum(map(any, rows[:top]))
    notes = [f"Skipped {skipped} line{'s' * (skipped > 1)} above the table."] if skipped else []
    if not has_header:
        return Layout(top, [""] * data.width, notes)

    names, first = _column_names(rows[top], data, hints), top + 1
    while first < top + _MOST_HEADER_ROWS and _continues_header(rows, first, names, data):
        names = _with_second_header(names, rows[first]) if first == top + 1 else names
        first += 1
    if first > top + 1:
        notes.append(f"The table has a second header: read its first {first - top} rows as names, not as data.")
    return Layout(first, names, notes)


def check_orientation(cells: Cells, hints: Hints) -> None:
    """Refuse a table whose label is a row, as in gene expression data, where each sample is a column."""
    if not isinstance(hints.label, str) or hints.label.isdecimal() or len(cells.names) < _ENOUGH_TO_REPEAT:
        return
    if found := matches(cells.names, hints.label):
        # The row of labels was taken for the header, whose names then repeat.
        is_transposed = found == [0] and all(cells.names) and 2 * len(set(cells.names)) < len(cells.names)
    else:
        is_transposed = as_text(cells.columns[0]).to_pylist().count(hints.label) == 1
    if is_transposed:
        raise HeldoutError(
            f"{hints.label!r} is a row of {cells.source}, so its samples seem to be in columns. heldout needs one row "
            "per sample: transpose the table, as with pd.read_csv(path, index_col=0).T."
        )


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


class _DataRows:
    """What rows of data look like, judged by the later half of the sample."""

    def __init__(self, rows: list[Row]):
        filled = without_opening_comments([row for row in rows if any(row)])
        later = filled[len(filled) // 2 :]
        # In a short file, that half may still hold headers and footnotes, which have no numbers.
        with_numbers = [row for row in later if any(map(is_number, row))]
        later = with_numbers if with_numbers and len(later) < _ENOUGH_TO_REPEAT else later
        self.width = commonest_width(later)
        self.rows = [row for row in later if len(row) == self.width][:_DATA_ROWS]
        self.used_width = max(_used_width(row) for row in self.rows)
        self.typical_filled = statistics.median_low(_count_filled(row) for row in self.rows)
        self.numeric_columns = [j for j, column in enumerate(zip(*self.rows, strict=True)) if mostly_numbers(column)]

    def count_words(self, row: Row) -> int:
        """How many words `row` has in the numeric columns."""
        return sum(not is_gap(row[j]) and not is_number(row[j]) for j in self.numeric_columns if j < len(row))

    def count_numbers(self, row: Row) -> int:
        """How many numbers `row` has in the numeric columns."""
        return sum(is_number(row[j]) for j in self.numeric_columns if j < len(row))

    def could_start(self, row: Row) -> bool:
        """Whether `row` is a header or data, rather than a title or a note."""
        fits = len(row) >= self.used_width - 1 and _used_width(row) <= self.width
        # A header may leave its first column unnamed.
        is_half_full = any(row) and 2 * (1 + _count_filled(row[1:])) > self.typical_filled
        is_sparse_data = len(row) == self.width and self.count_numbers(row) > 0 and not self.count_words(row)
        return fits and (is_half_full or is_sparse_data)


def _possible_starts(rows: list[Row], data: _DataRows) -> list[int]:
    """The rows that could be the header, down to the first that looks like data."""
    starts = []
    for index, row in enumerate(rows):
        if data.could_start(row):
            starts.append(index)
            if _count_filled(row) >= data.typical_filled and not data.count_words(row) and not is_comment(row):
                break
    return starts


def _header_by_names(rows: list[Row], starts: list[int], data: _DataRows, hints: Hints) -> int | None:
    """The row with most of the expected column names, if any row has one."""
    expected = {fold(name) for name in hints.names if not name.isdecimal()} if hints.header is not False else set()

    def count_expected(index: int) -> int:
        return sum(fold(cell) in expected and not _recurs(rows, index, j) for j, cell in enumerate(rows[index]) if cell)

    top = max(reversed(starts), key=count_expected, default=0)
    if count_expected(top):
        return top
    # A survey's header may be too empty for `starts`, because one question spans many columns.
    for index in range(starts[0] if starts else 0):
        if count_expected(index) and _count_filled(rows[index]) > 1:
            if len(rows[index]) == data.width:
                return index
            if not is_comment(rows[index]):
                raise _wrong_width(rows[index], data, hints)
    return None


def _top_by_shape(rows: list[Row], starts: list[int], data: _DataRows, hints: Hints) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    in_table = [index for index in starts if not _is_opening_comment(rows, index, data)] or starts or [0]
    top = next((index for index in in_table if _count_filled(rows[index]) >= data.typical_filled - 1), in_table[0])
    # A comment is the header only if it stands just above the data and has words above their numbers.
    if top - 1 in starts and data.count_words(rows[top - 1]) > 1 and not data.count_words(rows[top]):
        top -= 1
    has_header = _is_header(rows, top, data, hints) if hints.header is None else hints.header
    return (top if has_header else in_table[0]), has_header


def _is_opening_comment(rows: list[Row], index: int, data: _DataRows) -> bool:
    """A full row that starts with `#`, `#id` or `#1001` belongs to the table, unless a header follows it."""
    row = rows[index]
    header_follows = index + 1 < len(rows) and data.count_words(rows[index + 1]) > 0
    return is_comment(row) and (row[0].startswith("# ") or len(row) != data.width or header_follows)


def _is_header(rows: list[Row], top: int, data: _DataRows, hints: Hints) -> bool:
    """Words above numbers make a header. Failing those, a row is data if its cell in the label's column is a class."""
    row = rows[top]
    words, numbers = data.count_words(row), data.count_numbers(row)
    label = _label_column(rows, top, hints)
    if label is None:
        return words > 0 if data.numeric_columns else not any(_recurs(rows, top, j) for j in range(len(row)))
    is_class = is_gap(row[label]) or _recurs(rows, top, label)
    if words:
        return words > numbers or not is_class
    # pandas names the columns of an array 0, 1, 2 and so on.
    counts_up = len(row) > 3 and any(row == [str(j + start) for j in range(len(row))] for start in (0, 1))
    labels = [other[label] for other in data.rows if label < len(other)]
    is_continuous = len(set(labels)) > max(2, len(labels) / 2)
    if not counts_up and (is_class or is_continuous):
        return False
    if not is_class and (counts_up or not numbers):
        return True
    raise HeldoutError(
        f"the first row of {hints.source} ({', '.join(row[:6])[:80]}) could be names or data. "
        "Set `header: true` or `header: false`."
    )


def _label_column(rows: list[Row], top: int, hints: Hints) -> int | None:
    """The label's column, where the label is given as digits. As text, they may be a name in the row `top`."""
    row = rows[top]
    position = int(hints.label) if hints.label is not None and str(hints.label).isdecimal() else 0
    if isinstance(hints.label, str) and position and row.count(hints.label) == 1:
        named = row.index(hints.label)
        if position > len(row) or not _recurs(rows, top, named):
            return named
    return position - 1 if 1 <= position <= len(row) else None


def _continues_header(rows: list[Row], index: int, names: list[str], data: _DataRows) -> bool:
    """Whether a row holds units, or a survey's questions or answer options: no number, and two words that are no data.

    A word is no data if it never recurs in a column of numbers or of few categories. An option that names a tick box
    does recur, as the only value of its column, and is known by the empty cell above it.
    """
    if index + 1 >= len(rows) or len(rows[index]) != data.width or any(map(is_number, rows[index])):
        return False
    if re.fullmatch("-{2,}", "".join(rows[index])):  # a rule below the names, or columns that have no unit
        return True
    is_long = len(rows) >= index + _ENOUGH_TO_REPEAT
    evidence = []
    for j, word in enumerate(rows[index]):
        if is_gap(word):
            continue
        values = {row[j] for row in data.rows}
        if values <= {word, ""}:
            evidence += [] if names[j] else [word]
        elif _recurs(rows, index, j):
            return False
        elif j in data.numeric_columns or (is_long and len(values) <= max(2, len(data.rows) / 3)):
            evidence.append(word)
    # In a short file, one word twice may be a marker of missing values that happens not to recur.
    return len(evidence if is_long else set(evidence)) >= 2


def _with_second_header(names: list[str], second: Row) -> list[str]:
    """Where one name spans several columns, add each column's word from the row below, as in `Drinks: Tea`."""
    joined, spanning = [], ""
    for name, following, word in zip(names, [*names[1:], "end"], map(tidy, second), strict=True):
        spanning = name or spanning
        joined.append(name if (name and following) or not word else f"{spanning}: {word}".removeprefix(": "))
    return joined


def _column_names(row: Row, data: _DataRows, hints: Hints) -> list[str]:
    """One name per column of the data."""
    names = [tidy(cell) for cell in row]
    # numpy puts "# " before a header, but "# of visits" is a name.
    names[0] = re.sub(r"^# (?!of )(?=\w)", "", names[0])
    if len(names) < data.used_width:
        # R's write.table gives its row names no place in the header. They differ, and are never fractions.
        row_names = {other[0] for other in data.rows if re.fullmatch(r"\d+|.*[^\d.,].*", other[0])}
        if len(names) < data.used_width - 1 or len(row_names) < len(data.rows):
            raise _wrong_width(row, data, hints)
        names.insert(0, "")
    return (names + [""] * data.width)[: data.width]


def _wrong_width(header: Row, data: _DataRows, hints: Hints) -> HeldoutError:
    return HeldoutError(
        f"the header of {hints.source} has {_used_width(header)} names, but its rows have {data.used_width} cells. "
        "Name every column, put quotes around cells that hold the separator, or set `separator`."
    )


def _recurs(rows: list[Row], index: int, column: int) -> bool:
    """Whether a cell's value occurs again further down its column, other than in a copy of its row."""
    cell = rows[index][column].lower()
    return any(row[column].lower() == cell for row in rows[index + 1 :] if column < len(row) and row != rows[index])


def _count_filled(row: Row) -> int:
    return len(row) - row.count("")


def _used_width(row: Row) -> int:
    """The width of a row without the empty cells at its end."""
    return max((j + 1 for j, cell in enumerate(row) if cell), default=0)
