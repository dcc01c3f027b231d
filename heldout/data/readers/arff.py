"""Read ARFF, as Weka, OpenML and KEEL write it.

scipy's reader takes neither text columns nor sparse rows, and liac-arff is no longer kept up.
"""

import re

import pyarrow as pa

from heldout.core import limits
from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.names import tidy

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(.*)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,]*+)")
_SPARSE_ROW = re.compile(rf"\{{((?:{_QUOTED}|[^}}])*+)")
_UNCOMMENTED = re.compile(rf"(?:{_QUOTED}|[^%\s'\"]++|\s++(?!%)|(?<=\S)[%'\"])*+")


def read_arff(text: str, hints: Hints) -> Cells:
    """Columns of text, and of categories where levels are declared."""
    limits.ROWS.check(text.count("\n"), hints.source)
    lines = [(number, _uncommented(line)) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)]
    start = next((number for number, line in lines if line.lower().startswith("@data")), len(lines))
    attributes = [match.groups() for _, line in lines[:start] if (match := _ATTRIBUTE.match(line))]
    body = [(number, line) for number, line in lines[start:] if line]
    check_size(len(body), len(attributes), hints.source)

    # What a sparse row leaves out is 0, or the first level.
    zeros = [_split(kind[1:].rpartition("}")[0])[0] if kind.startswith("{") else "0" for _, kind in attributes]
    rows = [_row(line, zeros, f"line {number:,} of {hints.source}") for number, line in body]
    limits.UNPACKED_BYTES.check(len(rows) * sum(map(len, zeros)), hints.source)
    columns: list[pa.Array] = []
    for j, (_, kind) in enumerate(attributes):
        column = pa.array([_unquoted(row[j]) for row in rows], pa.string())
        columns.append(column.dictionary_encode() if kind.startswith("{") else column)
    names = [tidy(_unquoted(name)) for name, _ in attributes]
    return Cells(hints.source, names, columns, lambda row: f"line {body[row][0]:,}", decimal_mark=".")


def _uncommented(line: str) -> str:
    """A line without its comment, which starts at a % that follows a space and is not in quotes."""
    line = line.strip()
    if "%" not in line or not (match := _UNCOMMENTED.match(line)):
        return line
    return match[0] if line[match.end() :].lstrip().startswith("%") else line


def _split(line: str) -> list[str]:
    return _CELL.findall(line) if "'" in line or '"' in line else line.split(",")


def _row(line: str, zeros: list[str], place: str) -> list[str]:
    """One cell per attribute. A sparse row, such as {0 1.5, 3 yes}, gives only the cells that differ from `zeros`."""
    if sparse := _SPARSE_ROW.match(line):
        row = list(zeros)
        for entry in filter(str.strip, _split(sparse[1])):
            column, cell = entry.split(maxsplit=1)
            row[int(column)] = cell
        return row
    row = _split(line) if "," in line else re.findall(rf"{_QUOTED}|\S+", line)
    # A row may end in a comma, or in its weight.
    if len(row) == len(zeros) + 1 and re.fullmatch(r"\s*(\{.*\})?", row[-1]):
        row.pop()
    if len(row) != len(zeros):
        raise HeldoutError(f"{place} has {len(row)} cells, but {len(zeros)} attributes are declared. Correct it.")
    return row


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", cell[1:-1])
    return "" if cell in ("?", "<null>") else cell
