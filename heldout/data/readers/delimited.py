"""Read delimited text, such as CSV.

pyarrow parses the rows. It needs one row of the same width on every line, so Python's slower `csv` first rewrites a
file that has comments, short rows or aligned columns.
"""

import csv
import io
import itertools
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.csv

from heldout.core import limits
from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.dialect import Dialect, find_dialect, split_lines
from heldout.data.readers.layout import find_layout
from heldout.data.readers.sample import Row, is_comment, used_width
from heldout.data.readers.spelling import is_number
from heldout.data.readers.trimming import trimmed
from heldout.data.readers.typed import matching

# The sample from which the dialect and the layout are found. It grows where lines are long or comments many.
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 12


def read_delimited(text: str, hints: Hints) -> Cells:
    """The table in a text, as columns of text."""
    line_count = max(text.count("\n"), text.count("\r"))
    limits.ROWS.check(line_count - 1, hints.source)
    head = _first_lines(text)
    dialect = find_dialect(head, hints)
    if dialect.separator != " ":
        limits.COLUMNS.check(max((line.count(dialect.separator) for line in head), default=0), hints.source)

    sample = list(split_lines(head, dialect, hints.source))
    layout = find_layout([row for _, row in sample], hints)
    width = len(layout.names)
    check_size(line_count - 1, width, hints.source)
    lines_above = sample[layout.first][0] - 1 if layout.first < len(sample) else len(head)
    body = text[sum(map(len, head[:lines_above])) :]
    footnotes: set[int] = set()

    def rows() -> Iterator[tuple[int, Row]]:
        lines = io.StringIO(body, newline="")
        numbered = split_lines(lines, dialect, hints.source, first_line=lines_above + 1, strict=True)
        return _of_equal_width(numbered, layout.names, hints.source, footnotes)

    columns = _parse_if_regular(body, dialect, width)
    if columns is None:
        rewritten = io.StringIO()
        csv.writer(rewritten, quoting=csv.QUOTE_ALL).writerows(row for _, row in rows())
        columns = _parse(rewritten.getvalue(), Dialect(",", '"'), width)
    note = f"Skipped {len(footnotes)} line{'s' * (len(footnotes) > 1)} of notes below the table."
    notes = [*layout.notes, note] if footnotes else layout.notes

    def locate(row: int) -> str:
        line, _ = next(itertools.islice(rows(), row, None))
        return f"line {line:,}"

    return trimmed(Cells(hints.source, layout.names, columns, locate, notes, dialect.separator))


def _first_lines(text: str) -> list[str]:
    size = _SAMPLE_CHARACTERS
    while size < len(text):
        lines = list(io.StringIO(text[:size], newline=""))
        uncommented = sum(bool(line.strip()) and not line.startswith("# ") for line in lines)
        if uncommented > _SAMPLE_LINES or size > 100 * _SAMPLE_CHARACTERS:
            return lines[:-1] or lines  # the last is cut short
        size *= 4
    return list(io.StringIO(text, newline=""))


def _of_equal_width(
    rows: Iterator[tuple[int, Row]], names: list[str], source: str, footnotes: set[int]
) -> Iterator[tuple[int, Row]]:
    """Each row of data with one cell per column. The line numbers of notes below the table go into `footnotes`."""
    width = len(names)
    named_width = used_width(names) or width
    short_rows: list[tuple[int, Row]] = []  # these are notes only if no data follow
    for line, row in rows:
        # A row may lack the unnamed columns at the end, or go on past the last column with empty cells.
        if len(row) == width or (len(row) >= named_width and not _has_text(row[width:])):
            if short_rows and _has_text(row):
                raise _wrong_width(*short_rows[0], width, source)
            yield line, row if len(row) == width else (row + [""] * width)[:width]
        elif _has_text(row) and not is_comment(row):
            if len(row) > width or any(map(is_number, row)):
                raise _wrong_width(line, row, width, source)
            short_rows.append((line, row))
    footnotes.update(line for line, _ in short_rows)


def _has_text(row: Row) -> bool:
    return any(map(str.strip, row))


def _wrong_width(line: int, row: Row, width: int, source: str) -> HeldoutError:
    return HeldoutError(
        f"line {line:,} of {source} has {len(row)} cell{'s' * (len(row) > 1)}, but the table has {width} columns. "
        "If it is a note, remove it. Otherwise complete it, and put quotes around cells that hold the separator."
    )


def _parse_if_regular(body: str, dialect: Dialect, width: int) -> list[pa.Array] | None:
    """The columns, if every line is one row of the right width."""
    # pyarrow takes neither a run of spaces for one separator, nor a quote after a space for the start of a cell.
    if dialect.separator == " " or f"{dialect.separator} {dialect.quote}" in body:
        return None
    try:
        columns = _parse(body, dialect, width)
    except pa.ArrowInvalid:
        return None
    # A cell that spans lines may come from a stray quote, which would swallow rows unnoticed.
    if dialect.quote in body and any(matching(column, "[\r\n]").any() for column in columns):
        return None
    return columns


def _parse(body: str, dialect: Dialect, width: int) -> list[pa.Array]:
    if not body or body.isspace():
        return [pa.array([], pa.string())] * width
    names = [str(j) for j in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body.encode()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2**25, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote,
            escape_char=dialect.escape or False,
            newlines_in_values=True,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [column.combine_chunks() for column in table.columns]
