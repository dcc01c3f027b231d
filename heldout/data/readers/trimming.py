"""Take away what is not data: empty margins, rows of totals, and headers among the rows."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core.columnar import text_to_arrow, to_flags
from heldout.data.readers.cells import Cells

_SUMMARY = re.compile(r"((grand )?totals?|sum|averages?|avg|mean|median|min|max|sd|stdev|count):?", re.IGNORECASE)


def trimmed(cells: Cells) -> Cells:
    """The cells of a table that was laid out for people to read, with a note on whatever was skipped."""
    width = len(cells.columns)
    while width > 1 and not cells.names[width - 1] and _is_blank(cells.columns[width - 1]).all():
        width -= 1
    cells = replace(cells, names=cells.names[:width], columns=cells.columns[:width])

    notes, repeats = list(cells.notes), _repeated_headers(cells)
    if repeats.any():
        notes.append(f"Skipped the header where it repeats, first on {cells.locate(int(repeats.argmax()))}.")
    filled = (~empty_rows(cells) & ~repeats).nonzero()[0]
    while len(filled) > 1 and _is_summary(cells.columns[0], int(filled[-1])):
        notes.append(f"Skipped the row {cells.columns[0][int(filled[-1])].as_py()!r} below the table.")
        filled = filled[:-1]
    end = filled[-1] + 1 if len(filled) else 0
    return replace(cells, notes=notes).take((~repeats[:end]).nonzero()[0])


def empty_rows(cells: Cells) -> np.ndarray:
    """Flag the rows in which no cell holds anything."""
    empty = np.ones(len(cells), dtype=bool)
    for column in cells.columns:
        if empty.any():
            empty &= _is_blank(column)
    return empty


def _repeated_headers(cells: Cells) -> np.ndarray:
    """As when two exports are joined end to end."""
    repeats = np.full(len(cells), sum(map(bool, cells.names)) > 1)
    for name, column in zip(cells.names, cells.columns, strict=True):
        if repeats.any():
            repeats &= _equals(column, name)
    return repeats


def _is_summary(first_column: pa.Array, row: int) -> bool:
    cell = str(first_column[row].as_py()).strip()
    return bool(_SUMMARY.fullmatch(cell)) and _equals(first_column, cell).sum() == 1


def _is_blank(column: pa.Array) -> np.ndarray:
    return _equals(column, "") | to_flags(column.is_null())


def _equals(column: pa.Array, text: str) -> np.ndarray:
    if not pa.types.is_string(column.type):
        return np.zeros(len(column), dtype=bool)
    return to_flags(pc.equal(pc.ascii_trim_whitespace(column), text_to_arrow([text])[0]))
