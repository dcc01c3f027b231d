"""Find where the table starts among a file's first rows, and whether it has a header."""

import re
import statistics
from collections import Counter
from dataclasses import dataclass

from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Hints
from heldout.data.readers.names import fold, tidy
from heldout.data.readers.spelling import NUMBER_GAPS, is_number

_JUDGED_ROWS = 30
_FEWEST_JUDGED = 10

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """Where the data start, and what the columns are called."""

    first: int  # the index of the first row of data
    names: list[str]  # one per column, empty where there is none
    notes: list[str]


def is_comment(row: Row) -> bool:
    """Whether a row starts with #, other than as a spreadsheet's error does."""
    return bool(row) and row[0].lstrip().startswith("#") and row[0].strip().lower() not in NUMBER_GAPS


def commonest_width(rows: list[Row]) -> int:
    """The number of cells that most rows have."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


class _Body:
    """What rows of data look like, judged by the later rows of the sample."""

    def __init__(self, rows: list[Row]):
        filled = [row for row in rows if any(row)]
        filled = [row for row in filled if not is_comment(row)] or filled
        later = filled[len(filled) // 2 :]
        self.width = commonest_width(later)
        self.rows = [row for row in later if len(row) == self.width][-_JUDGED_ROWS:]
        self.used = max(_extent(row) for row in self.rows)
        self.typical = statistics.median_low(_filled(row) for row in self.rows)
        self.numeric = []
        for j, column in enumerate(zip(*self.rows, strict=True)):
            cells = [cell for cell in column if cell.lower() not in NUMBER_GAPS]
            if sum(map(is_number, cells)) > 0.7 * len(cells):
                self.numeric.append(j)

    def above_numbers(self, row: Row) -> tuple[int, int]:
        """How many words, and how many numbers, `row` has in the columns of numbers."""
        cells = [row[j] for j in self.numeric if j < len(row) and row[j].lower() not in NUMBER_GAPS]
        numbers = sum(map(is_number, cells))
        return len(cells) - numbers, numbers

    def could_start(self, row: Row) -> bool:
        """Whether `row` is a header or data, rather than a title or a note."""
        words, numbers = self.above_numbers(row)
        fits = len(row) >= self.used - 1 and _extent(row) <= self.width
        # A header may leave its first column unnamed.
        is_full = any(row) and 2 * (1 + _filled(row[1:])) > self.typical
        return fits and (is_full or (numbers > 0 and not words and len(row) == self.width))


def find_layout(sample: list[Row], hints: Hints) -> Layout:
    """Judge a file's first rows."""
    rows = [[cell.strip() for cell in row] for row in sample]
    if not any(map(any, rows)):
        raise HeldoutError(f"{hints.source} is empty. Check that it is the right file.")
    body = _Body(rows)
    rows = [row[1:] if row[:1] == ["#"] and len(row) == body.width + 1 else row for row in rows]

    starts = _possible_starts(rows, body)
    top, has_header = _header_by_names(rows, starts, body, hints), True
    if top is None:
        top, has_header = _top_by_shape(rows, starts, body, hints)
    skipped = sum(map(any, rows[:top]))
    notes = [f"Skipped {skipped} line{'s' * (skipped > 1)} above the table."] if skipped else []
    if not has_header:
        return Layout(top, [""] * body.width, notes)

    names, first = _names(rows[top], body, hints), top + 1
    while first <= top + 2 and _continues_header(rows, first, body):
        names = _with_second_header(names, rows[first]) if first == top + 1 else names
        first += 1
    if first > top + 1:
        notes.append(f"The table has a second header: read its first {first - top} rows as names, not as data.")
    return Layout(first, names, notes)


def _possible_starts(rows: list[Row], body: _Body) -> list[int]:
    """The rows that could be the header, down to the first that looks like data."""
    starts = []
    for index, row in enumerate(rows):
        if body.could_start(row):
            starts.append(index)
            if _filled(row) >= body.typical and not body.above_numbers(row)[0] and not is_comment(row):
                break
    return starts


def _header_by_names(rows: list[Row], starts: list[int], body: _Body, hints: Hints) -> int | None:
    """The row with most of the names that are expected, if any has one."""
    wanted = {fold(name) for name in hints.names if not name.isdecimal()} if hints.header is not False else set()

    def known_names(index: int) -> int:
        cells = enumerate(_unmarked(rows[index]))
        return sum(fold(cell) in wanted and not _recurs(rows, index, j) for j, cell in cells if cell)

    top = max(reversed(starts), key=known_names, default=0)
    if known_names(top):
        return top
    for index in range(starts[0] if starts else 0):
        if known_names(index) and _filled(rows[index]) > 1 and not is_comment(rows[index]):
            # A survey's header is mostly empty where one question spans many columns.
            if len(rows[index]) != body.width:
                raise _wrong_width(rows[index], body, hints)
            return index
    return None


def _top_by_shape(rows: list[Row], starts: list[int], body: _Body, hints: Hints) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    plain = [index for index in starts if not is_comment(rows[index])] or starts or [0]
    top = next((index for index in plain if _filled(rows[index]) >= body.typical - 1), plain[0])
    # A commented row is the header only if it is the last thing above the data and reads like one.
    if top - 1 in starts and body.above_numbers(rows[top - 1])[0] > 1 and not body.above_numbers(rows[top])[0]:
        top -= 1
    has_header = _is_header(rows, top, body, hints) if hints.header is None else hints.header
    return (top if has_header else plain[0]), has_header


def _continues_header(rows: list[Row], index: int, body: _Body) -> bool:
    """Whether a row holds a survey's answer options, or units: words where they cannot be data, and nothing else."""
    if len(rows) < index + _FEWEST_JUDGED or len(rows[index]) != body.width:
        return False
    filled = [j for j, cell in enumerate(rows[index]) if cell.lower() not in NUMBER_GAPS]
    if len(filled) < 2 or any(is_number(rows[index][j]) or _recurs(rows, index, j) for j in filled):
        return False
    few_valued = [j for j in filled if len({row[j] for row in body.rows}) <= max(2, len(body.rows) / 3)]
    return len({*few_valued, *body.numeric}.intersection(filled)) >= 2


def _with_second_header(names: list[str], second: Row) -> list[str]:
    """A name that spans several columns gets each one's own word from the row below."""
    joined, spanning = [], ""
    for name, following, own in zip(names, [*names[1:], "end"], map(tidy, second), strict=True):
        spanning = name or spanning
        joined.append(name if (name and following) or not own else f"{spanning}: {own}".removeprefix(": "))
    return joined


def _is_header(rows: list[Row], top: int, body: _Body, hints: Hints) -> bool:
    """Words above numbers make a header. Failing those, the test is whether the label's cell is a class."""
    row = rows[top]
    words, numbers = body.above_numbers(row)
    position = int(hints.label) if hints.label is not None and str(hints.label).isdecimal() else 0
    if isinstance(hints.label, str) and position and row.count(hints.label) == 1:
        named = row.index(hints.label)
        position = position if _recurs(rows, top, named) and position <= len(row) else named + 1
    if not 1 <= position <= len(row):
        return words > 0 if body.numeric else not any(_recurs(rows, top, j) for j in range(len(row)))
    column = [other[position - 1] for other in body.rows]
    is_class = row[position - 1].lower() in NUMBER_GAPS or _recurs(rows, top, position - 1)
    if words:
        return words > numbers or not is_class
    counts_up = len(row) > 3 and any(row == [str(j + start) for j in range(len(row))] for start in (0, 1))
    if not counts_up and (is_class or len(set(column)) > max(2, len(column) / 2)):
        return False
    if not is_class and (counts_up or not numbers):
        return True
    raise HeldoutError(
        f"the first row of {hints.source} ({', '.join(row[:6])[:80]}) could be names or data. "
        "Set `header: true` or `header: false`."
    )


def _names(row: Row, body: _Body, hints: Hints) -> list[str]:
    names = [tidy(cell) for cell in _unmarked(row)]
    if len(names) < body.used:
        # R's write.table gives its row names no place in the header.
        if len(names) < body.used - 1 or len({other[0] for other in body.rows}) < len(body.rows):
            raise _wrong_width(row, body, hints)
        if any(not re.fullmatch(r"\d+|.*[^\d.,].*", other[0]) for other in body.rows):
            raise _wrong_width(row, body, hints)
        names.insert(0, "")
    return (names + [""] * body.width)[: body.width]


def _wrong_width(header: Row, body: _Body, hints: Hints) -> HeldoutError:
    return HeldoutError(
        f"the header of {hints.source} has {_extent(header)} names, but its rows have {body.used} cells. "
        "Name every column, put quotes around cells that hold the separator, or set `separator`."
    )


def _unmarked(row: Row) -> Row:
    """A header without the comment mark that numpy puts before it."""
    return [re.sub(r"^# ?(?! ?of )(?=\w)", "", cell) for cell in row[:1]] + row[1:]


def _recurs(rows: list[Row], index: int, column: int) -> bool:
    cell = rows[index][column].lower()
    return any(row[column].lower() == cell for row in rows[index + 1 :] if column < len(row) and row != rows[index])


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _extent(row: Row) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell), default=0)
