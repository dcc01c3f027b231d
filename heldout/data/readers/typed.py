"""Columns from sources whose cells have types, so that a number is never read again from text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core.columnar import text_to_arrow, to_arrow
from heldout.data.readers.cells import Cells
from heldout.data.readers.names import tidy

_LARGEST_EXACT = 2**53


def typed_cells(source: str, names: Iterable[object], columns: Iterable[pa.Array]) -> Cells:
    """Keep numbers and declared categories as they are, and turn every other type into text."""
    kept = [column if _is_kept(column.type) else as_text(column) for column in columns]
    return Cells(source, [tidy(str(name)) for name in names], kept)


def _is_kept(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_dictionary(kind)


def as_text(column: pa.Array) -> pa.Array:
    """Any column as text, with nothing for a null."""
    if pa.types.is_string(column.type) and not column.null_count:
        return column
    if pa.types.is_floating(column.type):
        column = column if column.type == pa.float32() else column.cast(pa.float64())
        # Arrow would write a long id with an exponent.
        is_whole = pc.all(pc.equal(column, pc.floor(column))).as_py()
        if is_whole and pc.max(pc.abs(column)).as_py() < _LARGEST_EXACT:
            column = column.cast(pa.int64())
    return pc.coalesce(column.cast(pa.string()), text_to_arrow([""])[0])


def column_of(values: Sequence[Any]) -> pa.Array:
    """Python's values as numbers if all are, and otherwise as text."""
    filled = [value for value in values if value is not None and not (isinstance(value, str) and not value)]
    if not filled or not all(map(_is_number, filled)):
        return text_to_arrow(map(cell_text, values))
    numbers = np.array([value if _is_number(value) else np.nan for value in values], dtype=float)
    return to_arrow(numbers, missing=np.isnan(numbers))


def _is_number(value: object) -> bool:
    return isinstance(value, float) or (type(value) is int and abs(value) < _LARGEST_EXACT)


def cell_text(value: object) -> str:
    """A value among text. Lists, records and bytes are no cells."""
    if isinstance(value, float):
        text = repr(float(value)).removesuffix(".0")
        # With a fourth decimal, 1.125 cannot be taken for 1125.
        return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
    return "" if value is None or isinstance(value, list | dict | bytes) else str(value)
