"""Read delimited text. Arrow reads a regular file directly; Python's csv first straightens any other."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from heldout.core import limits
from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.layout import Row, commonest_width, find_layout, is_comment
from heldout.data.readers.names import fold
from heldout.data.readers.spelling import is_number

# Where two separators fit equally, the one that is rarer inside a cell is the likelier.
_SEPARATORS = {"\t": 0.3, ";": 0.3, "|": 0.2, ",": 0.1, " ": 0.0}
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 12

csv.field_size_limit(2**24)


class _Dialect(NamedTuple):
    separator: str
    quote: str

    @property
    def escape(self) -> str | None:
        """Weka and OpenML, which write single quotes, put a backslash before one inside a cell."""
        return "\\" if self.quote == "'" else None


def read_delimited(text: str, hints: Hints) -> Cells:
    """The table in a text, as columns of text."""
    line_count = max(text.count("\n"), text.count("\r"))
    limits.ROWS.check(line_count - 1, hints.source)
    head = _head(text)
    separator = {"tab": "\t", "space": " "}.get(hints.separator or "", hints.separator)
    separator = separator or max(_SEPARATORS, key=lambda candidate: _fit(head, _dialect(head, candidate), hints))
    dialect = _dialect(head, separator)
    limits.COLUMNS.check(max((line.count(separator) for line in head if separator != " "), default=0), hints.source)

    sample = list(_records(head, dialect, hints.source))
    layout = find_layout([row for _, row in sample], hints)
    width = len(layout.names)
    check_size(line_count - 1, width, hints.source)
    lines_above = sample[layout.first][0] - 1 if layout.first < len(sample) else len(head)
    body = text[sum(map(len, head[:lines_above])) :]
    needed = max((j + 1 for j, name in enumerate(layout.names) if name), default=width)

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in _records(io.StringIO(body, newline=""), dialect, hints.source, lines_above, True):
            if len(row) == width:
                yield line, row
            elif len(row) >= needed and not "".join(row[width:]).strip():
                yield line, (row + [""] * width)[:width]
            elif "".join(row).strip() and not is_comment(row):
                raise HeldoutError(
                    f"line {line:,} of {hints.source} has {len(row)} cell{'s' * (len(row) > 1)}, but the table has "
                    f"{width} columns. Complete or remove it, and put quotes around cells that hold the separator."
                )

    columns = _read_regular(body, dialect, width)
    if columns is None:
        straight = io.StringIO()
        csv.writer(straight, quoting=csv.QUOTE_ALL).writerows(row for _, row in rows())
        columns = _read_with_arrow(straight.getvalue(), _Dialect(",", '"'), width)
    return Cells(
        hints.source,
        layout.names,
        columns,
        lambda row: f"line {next(itertools.islice(rows(), row, None))[0]:,}",
        layout.notes,
        separator,
    )


def _dialect(head: list[str], separator: str) -> _Dialect:
    """Cells are in single quotes if several begin with one, all of which end with one, and none is in double quotes."""
    text, edge = "".join(head), rf"[{re.escape(separator)}\r\n]"
    if "'" not in text:
        return _Dialect(separator, '"')
    quoted = rf"(?:^|(?<={edge})) ?'(?:[^'\\\r\n]|\\.|'')*+'(?={edge}|$)"
    rest, count = re.subn(quoted, "", text)
    unclosed, double = (len(re.findall(rf"(?:^|{edge}) ?{quote}", rest)) for quote in "'\"")
    return _Dialect(separator, "'" if count > 2 and not unclosed and not double else '"')


def _head(text: str) -> list[str]:
    """The first whole lines, enough of them to judge the layout by."""
    size = _SAMPLE_CHARACTERS
    while True:
        lines = list(io.StringIO(text[:size], newline=""))
        if size >= len(text):
            return lines
        if sum(bool(line.strip()) and not line.startswith("#") for line in lines) > _SAMPLE_LINES or size > 2**23:
            return lines[:-1] or lines
        size *= 4


def _records(
    lines: Iterable[str], dialect: _Dialect, source: str, offset: int = 0, strict: bool = False
) -> Iterator[tuple[int, Row]]:
    """Each record with the number of the line that it starts on."""
    if dialect.separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    else:
        lines = (line.rstrip(" \r\n") + "\n" for line in lines)
    reader = csv.reader(
        lines,
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        escapechar=dialect.escape,
        skipinitialspace=True,
        strict=strict,
    )
    line = offset + 1
    try:
        for row in reader:
            if row:
                yield line, row
            line = offset + reader.line_num + 1
    except csv.Error:
        raise HeldoutError(
            f"line {line:,} of {source} has a quote that does not close at the end of its cell. "
            'Close it, and write a quote inside a cell as "".'
        ) from None


def _fit(head: list[str], dialect: _Dialect, hints: Hints) -> float:
    """How well a separator splits the first lines: evenly, into numbers, and into the names we expect."""
    lines = [line for line in head if not line.startswith("#")] or head
    rows = [row for _, row in _records(lines[:100], dialect, hints.source) if any(row)]
    if not rows:
        return 0
    width = commonest_width(rows)
    wanted = {fold(name) for name in hints.names if not name.isdecimal()}
    named = any(fold(cell) in wanted for row in rows[:10] if len(row) == width for cell in row)
    if width == 1:
        return 3 * named + 0.5 * (dialect.separator == "\t")
    cells = [cell.strip() for row in rows[-10:] for cell in row[:100] if cell.strip()]
    numbers = sum(map(is_number, cells)) / max(len(cells), 1)
    even = sum(len(row) == width for row in rows) / len(rows)
    return even + named + 0.5 * numbers + 0.3 * (len(rows[0]) == width) + _SEPARATORS[dialect.separator]


def _read_regular(body: str, dialect: _Dialect, width: int) -> list[pa.Array] | None:
    """The columns, if every line is one row of the right width."""
    if dialect.separator == " " or f"{dialect.separator} {dialect.quote}" in body:
        return None
    try:
        columns = _read_with_arrow(body, dialect, width)
    except pa.ArrowInvalid:
        return None
    # A cell that spans lines may come from a stray quote, which would swallow rows unnoticed.
    if dialect.quote in body and any(pc.any(pc.match_substring_regex(column, "[\r\n]")).as_py() for column in columns):
        return None
    return columns


def _read_with_arrow(body: str, dialect: _Dialect, width: int) -> list[pa.Array]:
    if not body or body.isspace():
        return [pa.nulls(0, pa.string())] * width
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
