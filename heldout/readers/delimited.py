"""Read delimited text. Arrow reads a regular file directly; Python's csv first straightens any other."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import webencodings

from heldout.base import limits
from heldout.base.errors import HeldoutError
from heldout.readers.cells import Cells, Hints, check_size
from heldout.readers.layout import Row, commonest_width, find_layout, is_comment
from heldout.readers.names import fold
from heldout.readers.spelling import is_number

# Where two separators fit equally, the one that is rarer inside a cell is the likelier.
_SEPARATORS = {"\t": 0.3, ";": 0.3, "|": 0.2, ",": 0.1, " ": 0.0}
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 12

csv.field_size_limit(2**24)


def read_delimited(data: bytes, hints: Hints) -> Cells:
    text = _decode(data, hints.source).removesuffix("\x1a")
    line_count = max(text.count("\n"), text.count("\r"))
    limits.ROWS.check(line_count - 1, hints.source)
    head = _head(text)
    separator = {"tab": "\t", "space": " "}.get(hints.separator or "", hints.separator)
    separator = separator or max(_SEPARATORS, key=lambda candidate: _fit(head, candidate, hints))
    limits.COLUMNS.check(max((line.count(separator) for line in head if separator != " "), default=0), hints.source)

    sample = list(_records(head, separator, hints.source))
    layout = find_layout([row for _, row in sample], hints)
    width = len(layout.names)
    check_size(line_count - 1, width, hints.source)
    lines_above = sample[layout.first][0] - 1 if layout.first < len(sample) else len(head)
    body = text[sum(map(len, head[:lines_above])) :]
    needed = max((j + 1 for j, name in enumerate(layout.names) if name), default=width)

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in _records(io.StringIO(body, newline=""), separator, hints.source, lines_above, True):
            if len(row) == width:
                yield line, row
            elif len(row) >= needed and not "".join(row[width:]).strip():
                yield line, (row + [""] * width)[:width]
            elif "".join(row).strip() and not is_comment(row):
                raise HeldoutError(
                    f"line {line:,} of {hints.source} has {len(row)} cell{'s' * (len(row) > 1)}, but the table has "
                    f"{width} columns. Complete or remove it, and put quotes around cells that hold the separator."
                )

    columns = _read_regular(body, separator, width)
    if columns is None:
        straight = io.StringIO()
        csv.writer(straight, quoting=csv.QUOTE_ALL).writerows(row for _, row in rows())
        columns = _read_with_arrow(straight.getvalue(), ",", width)
    return Cells(
        hints.source,
        layout.names,
        columns,
        lambda row: f"line {next(itertools.islice(rows(), row, None))[0]:,}",
        layout.notes,
        separator,
    )


def _decode(data: bytes, source: str) -> str:
    try:
        text = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise HeldoutError(
            f"{source} is not UTF-8 text (see line {line:,}), so its encoding would be a guess. "
            "Save it as UTF-8; in Excel, as CSV UTF-8 or xlsx."
        ) from None
    start = text[:1000].lstrip().lower()
    if start.startswith(("<!doctype", "<html", "<head", "<body", "<?xml", "<!--")):
        raise HeldoutError(f"{source} is a web page, not a table. Use the address of the raw file, or save that.")
    if start.startswith(('{"', "[{", "{\n", "[\n")) or start.count("\0") > len(start) / 10:
        raise HeldoutError(f"{source} is not a table that heldout reads. Save it as CSV (UTF-8), xlsx or Parquet.")
    return text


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
    lines: Iterable[str], separator: str, source: str, offset: int = 0, strict: bool = False
) -> Iterator[tuple[int, Row]]:
    """Each record with the number of the line that it starts on."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    else:
        lines = (line.rstrip(" \r\n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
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


def _fit(head: list[str], separator: str, hints: Hints) -> float:
    """How well a separator splits the first lines: evenly, into numbers, and into the names we expect."""
    lines = [line for line in head if not line.startswith("#")] or head
    rows = [row for _, row in _records(lines[:100], separator, hints.source) if any(row)]
    if not rows:
        return 0
    width = commonest_width(rows)
    wanted = {fold(name) for name in hints.names if not name.isdecimal()}
    named = any(fold(cell) in wanted for row in rows[:10] if len(row) == width for cell in row)
    if width == 1:
        return 3 * named + 0.5 * (separator == "\t")
    cells = [cell.strip() for row in rows[-10:] for cell in row[:100] if cell.strip()]
    numbers = sum(map(is_number, cells)) / max(len(cells), 1)
    even = sum(len(row) == width for row in rows) / len(rows)
    return even + named + 0.5 * numbers + 0.3 * (len(rows[0]) == width) + _SEPARATORS[separator]


def _read_regular(body: str, separator: str, width: int) -> list[pa.Array] | None:
    """The columns, if every line is one row of the right width."""
    if separator == " " or f'{separator} "' in body:
        return None
    try:
        columns = _read_with_arrow(body, separator, width)
    except pa.ArrowInvalid:
        return None
    # A cell that spans lines may come from a stray quote, which would swallow rows unnoticed.
    if '"' in body and any(pc.any(pc.match_substring_regex(column, "[\r\n]")).as_py() for column in columns):
        return None
    return columns


def _read_with_arrow(body: str, separator: str, width: int) -> list[pa.Array]:
    if not body or body.isspace():
        return [pa.nulls(0, pa.string())] * width
    names = [str(j) for j in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body.encode()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2**25, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [column.combine_chunks() for column in table.columns]
