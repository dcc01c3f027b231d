"""Find the separator and the quote character of delimited text, and split its lines into cells.

`csv.Sniffer` is misled by titles, comments and decimal commas, so each usual separator is tried on the first lines.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Hints
from heldout.data.readers.names import fold
from heldout.data.readers.sample import Row, commonest_width, without_opening_comments
from heldout.data.readers.spelling import is_number

# A bonus for each separator. Where two fit equally, the one that is rarer inside a cell is the likelier.
_SEPARATORS = {"\t": 0.3, ";": 0.3, "|": 0.2, ",": 0.1, " ": 0.0}

csv.field_size_limit(2**24)


class Dialect(NamedTuple):
    """How a file separates and quotes its cells. A space stands for any run of spaces and tabs."""

    separator: str
    quote: str

    @property
    def escape(self) -> str | None:
        """Weka and OpenML, which write single quotes, put a backslash before one inside a cell."""
        return "\\" if self.quote == "'" else None


def find_dialect(lines: list[str], hints: Hints) -> Dialect:
    """`lines` are the file's first lines."""
    given = {"tab": "\t", "space": " "}.get(hints.separator or "", hints.separator)
    if given:
        return Dialect(given, _find_quote(lines, given))
    candidates = [Dialect(separator, _find_quote(lines, separator)) for separator in _SEPARATORS]
    return max(candidates, key=lambda dialect: _score(lines, dialect, hints))


def split_lines(
    lines: Iterable[str], dialect: Dialect, source: str, *, first_line: int = 1, strict: bool = False
) -> Iterator[tuple[int, Row]]:
    """Each row, with the number of the line that it starts on. With `strict`, a stray quote is an error."""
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
    line = first_line
    try:
        for row in reader:
            if row:
                yield line, row
            line = first_line + reader.line_num
    except csv.Error:
        raise HeldoutError(
            f"line {line:,} of {source} has a quote that does not close at the end of its cell. "
            'Close it, and write a quote inside a cell as "".'
        ) from None


def _find_quote(lines: list[str], separator: str) -> str:
    """A single quote if several cells are enclosed in it and no other cell starts with a quote, else a double one."""
    text, edge = "".join(lines), rf"[{re.escape(separator)}\r\n]"
    if "'" not in text:
        return '"'
    single_quoted = rf"(?:^|(?<={edge})) ?'(?:[^'\\\r\n]|\\.|'')*+'(?={edge}|$)"
    rest, count = re.subn(single_quoted, "", text)
    return "'" if count > 2 and not re.search(rf"(?:^|{edge}) ?['\"]", rest) else '"'


def _score(lines: list[str], dialect: Dialect, hints: Hints) -> float:
    """How well a dialect splits the first lines: evenly, into the expected names, and into numbers."""
    all_rows = [row for _, row in split_lines(lines, dialect, hints.source) if any(row)]
    rows = without_opening_comments(all_rows)[:100]
    if not rows:
        return 0
    width = commonest_width(rows)
    expected = hints.folded_names
    # The header may be the last of the rows that look like comments.
    top = all_rows[max(0, all_rows.index(rows[0]) - 1) :][:10]
    has_name = any(fold(cell) in expected for row in top if len(row) == width for cell in row)
    if width == 1:
        # A table of one column wins if its name is expected. Otherwise it wins only if nothing splits evenly.
        return 3 * has_name + 0.5 * (dialect.separator == "\t")
    even_share = sum(len(row) == width for row in rows) / len(rows)
    cells = [cell.strip() for row in rows[-10:] for cell in row[:100] if cell.strip()]
    number_share = sum(map(is_number, cells)) / max(len(cells), 1)
    first_row_fits = len(rows[0]) == width
    return even_share + has_name + 0.5 * number_share + 0.3 * first_row_fits + _SEPARATORS[dialect.separator]
