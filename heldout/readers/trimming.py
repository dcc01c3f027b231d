"""Take off a grid what is not data: empty margins, rows of totals, and headers among the rows."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.base.columnar import text_to_arrow, to_flags
from heldout.base.errors import HeldoutError
from heldout.readers.cells import Cells

_SUMMARY = re.compile(r"((grand )?totals?|sum|averages?|avg|mean|median|min|max|sd|stdev|count):?", re.IGNORECASE)


def trimmed(grid: Cells) -> Cells:
    width = len(grid.columns)
    while width > 1 and not grid.names[width - 1] and _is_blank(grid.columns[width - 1]).all():
        width -= 1
    grid = replace(grid, names=grid.names[:width], columns=grid.columns[:width])

    notes, repeats = list(grid.notes), _repeated_headers(grid)
    if repeats.any():
        notes.append(f"Skipped the header where it repeats, first on {grid.locate(int(repeats.argmax()))}.")
    filled = (~empty_rows(grid) & ~repeats).nonzero()[0]
    while len(filled) > 1 and _is_summary(grid.columns[0], int(filled[-1])):
        notes.append(f"Skipped the row {grid.columns[0][int(filled[-1])].as_py()!r} below the table.")
        filled = filled[:-1]
    if not len(filled):
        raise HeldoutError(f"{grid.source} has no rows of data. Check that it is the right file.")
    return replace(grid, notes=notes).take((~repeats[: filled[-1] + 1]).nonzero()[0])


def empty_rows(grid: Cells) -> np.ndarray:
    """Flag the rows in which no cell holds anything."""
    empty = np.ones(len(grid), dtype=bool)
    for column in grid.columns:
        if empty.any():
            empty &= _is_blank(column)
    return empty


def _repeated_headers(grid: Cells) -> np.ndarray:
    """As when two exports are joined end to end."""
    repeats = np.full(len(grid), sum(map(bool, grid.names)) > 1)
    for name, column in zip(grid.names, grid.columns, strict=True):
        if repeats.any():
            repeats &= _equals(column, name)
    return repeats


def _is_summary(first_column: pa.Array, row: int) -> bool:
    cell = str(first_column[row].as_py()).strip()
    return bool(_SUMMARY.fullmatch(cell)) and _equals(first_column, cell).sum() == 1


def _is_blank(column: pa.Array) -> np.ndarray:
    return _equals(column, "")


def _equals(column: pa.Array, text: str) -> np.ndarray:
    if not pa.types.is_string(column.type):
        return np.zeros(len(column), dtype=bool)
    return to_flags(pc.equal(pc.ascii_trim_whitespace(column), text_to_arrow([text])[0]))
