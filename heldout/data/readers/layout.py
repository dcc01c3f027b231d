"""Find where the table starts among a file's first rows, and which of those rows are its header.

The later rows of the sample are taken to be data. The first rows are then compared with them: a title has too few
cells, and a header has words where the data have numbers.
"""

import re
from dataclasses import dataclass

from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Hints
from heldout.data.readers.names import fold, tidy
from heldout.data.readers.sample import FEW_ROWS, DataRows, Row, count_filled, is_comment, recurs, used_width
from heldout.data.readers.spelling import is_gap, is_number

_MOST_HEADER_ROWS = 3  # Qualtrics writes names, questions and ids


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
    data = DataRows(rows)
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
        if first == top + 1:  # a third row adds nothing to the names
            names = _with_second_header(names, rows[first])
        first += 1
    if first > top + 1:
        notes.append(f"The table has a second header: read its first {first - top} rows as names, not as data.")
    return Layout(first, names, notes)


def _possible_starts(rows: list[Row], data: DataRows) -> list[int]:
    """The rows that could be the header, down to the first that looks like data."""
    starts = []
    for index, row in enumerate(rows):
        if data.could_start(row):
            starts.append(index)
            if count_filled(row) >= data.typical_filled and not data.count_words(row) and not is_comment(row):
                break
    return starts


def _header_by_names(rows: list[Row], starts: list[int], data: DataRows, hints: Hints) -> int | None:
    """The row with most of the expected column names, if any row has one."""
    if hints.header is False:
        return None
    expected = hints.folded_names

    def count_expected(index: int) -> int:
        # A word that recurs further down is a value of its column, and no name.
        return sum(fold(cell) in expected and not recurs(rows, index, j) for j, cell in enumerate(rows[index]) if cell)

    top = max(reversed(starts), key=count_expected, default=0)  # of equals, the nearest to the data
    if count_expected(top):
        return top
    # A survey's header may be too empty for `starts`, because one question spans many columns.
    for index in range(starts[0] if starts else 0):
        if count_expected(index) and count_filled(rows[index]) > 1:
            if len(rows[index]) == data.width:
                return index
            if not is_comment(rows[index]):
                raise _wrong_width(rows[index], data, hints)
    return None


def _top_by_shape(rows: list[Row], starts: list[int], data: DataRows, hints: Hints) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    in_table = [index for index in starts if not _is_opening_comment(rows, index, data)] or starts or [0]
    top = next((index for index in in_table if count_filled(rows[index]) >= data.typical_filled - 1), in_table[0])
    # A comment is the header only if it stands just above the data and has words above their numbers.
    if top - 1 in starts and data.count_words(rows[top - 1]) > 1 and not data.count_words(rows[top]):
        top -= 1
    has_header = _is_header(rows, top, data, hints) if hints.header is None else hints.header
    return (top if has_header else in_table[0]), has_header


def _is_opening_comment(rows: list[Row], index: int, data: DataRows) -> bool:
    """A full row that starts with `#`, `#id` or `#1001` belongs to the table, unless a header follows it."""
    row = rows[index]
    header_follows = index + 1 < len(rows) and data.count_words(rows[index + 1]) > 0
    return is_comment(row) and (row[0].startswith("# ") or len(row) != data.width or header_follows)


def _is_header(rows: list[Row], top: int, data: DataRows, hints: Hints) -> bool:
    """Words above numbers make a header. Failing those, a row is data if its cell in the label's column is a class."""
    row = rows[top]
    words, numbers = data.count_words(row), data.count_numbers(row)
    label = _label_column(rows, top, hints)
    if label is None:
        return words > 0 if data.numeric_columns else not any(recurs(rows, top, j) for j in range(len(row)))
    is_class = is_gap(row[label]) or recurs(rows, top, label)
    if words:
        return words > numbers or not is_class

    # No word stands above numbers, so the row is data unless its cells could be names all the same.
    # pandas names the columns of an array 0, 1, 2 and so on.
    counts_up = len(row) > 3 and any(row == [str(j + start) for j in range(len(row))] for start in (0, 1))
    labels = [other[label] for other in data.rows if label < len(other)]
    is_continuous = len(set(labels)) > max(2, len(labels) / 2)
    if not counts_up and (is_class or is_continuous):  # a label that is a quantity need not recur
        return False
    if not is_class and (counts_up or not numbers):
        return True
    raise HeldoutError(
        f"the first row of {hints.source} ({', '.join(row[:6])[:80]}) could be names or data. "
        "Set `header: true` or `header: false`."
    )


def _label_column(rows: list[Row], top: int, hints: Hints) -> int | None:
    """The label's column, if the dataset gives it by its position.

    Digits in quotes, as in `label: "2024"`, may instead be a name in the row `top`.
    """
    row = rows[top]
    position = int(hints.label) if hints.label is not None and str(hints.label).isdecimal() else 0
    if isinstance(hints.label, str) and position and row.count(hints.label) == 1:
        named = row.index(hints.label)
        if position > len(row) or not recurs(rows, top, named):
            return named
    return position - 1 if 1 <= position <= len(row) else None


def _continues_header(rows: list[Row], index: int, names: list[str], data: DataRows) -> bool:
    """Whether a row is a further header, which holds units, or a survey's questions or answer options.

    Such a row has no number, and at least two words that cannot be data.
    """
    if index + 1 >= len(rows) or len(rows[index]) != data.width or any(map(is_number, rows[index])):
        return False
    if re.fullmatch("-{2,}", "".join(rows[index])):  # a rule below the names, or columns that have no unit
        return True
    is_long = len(rows) >= index + FEW_ROWS
    header_words = []
    for j, word in enumerate(rows[index]):
        if is_gap(word):
            continue
        values = {row[j] for row in data.rows}
        if values <= {word, ""}:
            # A tick box holds its option or nothing. The option is a header where the cell above it is empty.
            if not names[j]:
                header_words.append(word)
        elif recurs(rows, index, j):
            return False
        elif j in data.numeric_columns or (is_long and len(values) <= max(2, len(data.rows) / 3)):
            header_words.append(word)  # it occurs only once in a column of numbers, or of a few categories
    # In a short file, one word twice may be a marker of missing values that happens not to recur.
    return len(header_words if is_long else set(header_words)) >= 2


def _with_second_header(names: list[str], second: Row) -> list[str]:
    """Where one name spans several columns, add each column's word from the row below, as in `Drinks: Tea`."""
    joined, spanning = [], ""
    for j, (name, word) in enumerate(zip(names, map(tidy, second), strict=True)):
        spanning = name or spanning
        is_spanned = "" in names[j : j + 2]  # a name spans the unnamed columns to its right
        joined.append(f"{spanning}: {word}".removeprefix(": ") if is_spanned and word else name)
    return joined


def _column_names(row: Row, data: DataRows, hints: Hints) -> list[str]:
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


def _wrong_width(header: Row, data: DataRows, hints: Hints) -> HeldoutError:
    return HeldoutError(
        f"the header of {hints.source} has {used_width(header)} names, but its rows have {data.used_width} cells. "
        "Name every column, put quotes around cells that hold the separator, or set `separator`."
    )
