"""Convert columns between Python's values, Arrow's types and numpy.

Where a source stores a number as a number, it stays one. Read again from text, 1.125 could be taken for 1,125.
"""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.data.readers.cells import Cells
from heldout.data.readers.names import tidy
from heldout.data.readers.spelling import ACCOUNTING

LARGEST_EXACT_INTEGER = 2**53  # a float holds every whole number up to this one
SECONDS_A_DAY = 86_400


def typed_cells(source: str, names: Iterable[object], columns: Iterable[pa.Array]) -> Cells:
    """The cells of a source whose columns have types."""
    return Cells(source, [tidy(str(name)) for name in names], [_simplified(column) for column in columns])


def _simplified(column: pa.Array) -> pa.Array:
    """A column of any Arrow type as numbers, categories or text. Lists and records become empty cells."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return column
    if pa.types.is_dictionary(kind):
        levels = as_text(_simplified(column.dictionary))
        return pa.DictionaryArray.from_arrays(column.indices.cast(pa.int32()), levels)
    if pa.types.is_duration(kind):
        return pa.array(column.to_pandas().dt.total_seconds() / SECONDS_A_DAY)
    if pa.types.is_nested(kind):
        return as_text(pa.nulls(len(column)))
    if pa.types.is_decimal(kind) or "binary" in str(kind) or isinstance(kind, pa.UuidType):
        return column_of(column.to_pylist())
    return _simplified(column.storage) if isinstance(kind, pa.BaseExtensionType) else as_text(column)


def column_of(values: Sequence[Any]) -> pa.Array:
    """Python's values as a column of numbers if all are numbers or empty, and otherwise as text."""
    filled = [value for value in values if value is not None and not (isinstance(value, str) and not value)]
    if filled and all(map(_is_number, filled)):
        numbers = np.array([value if _is_number(value) else np.nan for value in values], dtype=float)
        return pa.array(numbers, from_pandas=True)
    return pa.array([cell_text(value).encode(errors="replace") for value in values], pa.string())


def _is_number(value: object) -> bool:
    """Whether a float can hold the value. A longer whole number is an id, whose every digit counts."""
    if isinstance(value, Decimal):
        return abs(float(value)) < LARGEST_EXACT_INTEGER
    return isinstance(value, float) or (type(value) is int and abs(value) < LARGEST_EXACT_INTEGER)


def cell_text(value: object) -> str:
    """One value of a column that is read as text."""
    if isinstance(value, float):
        text = repr(float(value)).removesuffix(".0")
        # With a fourth decimal, 1.125 cannot be taken for 1,125.
        return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
    if isinstance(value, bytes):
        # Databases export ids and codes as bytes. Escapes keep different bytes different.
        return re.sub(rb"[^!-~]", lambda match: b"%%%02X" % match[0][0], value).decode()
    return "" if value is None or isinstance(value, list | dict) else str(value)


def as_text(column: pa.Array) -> pa.Array:
    """Any column as text, with "" for a null."""
    if pa.types.is_string(column.type) and not column.null_count:
        return column
    if pa.types.is_floating(column.type):
        column = column if column.type == pa.float32() else column.cast(pa.float64())
        # Arrow would write a long id with an exponent.
        is_whole = pc.all(pc.equal(column, pc.floor(column))).as_py()
        if is_whole and pc.max(pc.abs(column)).as_py() < LARGEST_EXACT_INTEGER:
            column = column.cast(pa.int64())
    return column.cast(pa.string()).fill_null("")


def distinct_words(column: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """A column's different cells as text, and an index such that `words[index]` is the column.

    Work that is done once for each word, and not for each row, is far quicker where cells repeat.
    """
    encoded = as_text(column).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def normalised(words: pa.Array) -> pa.Array:
    """Text with ordinary digits, spaces and minus signs."""
    if not pc.all(pc.string_is_ascii(words)).as_py():
        words = pc.replace_substring(pc.utf8_normalize(words, "NFKC"), "\u2212", "-")
    return pc.utf8_trim_whitespace(words)


def without_accounting(words: pa.Array) -> pa.Array:
    """Amounts with a minus sign in place of brackets, and a zero in place of a dash."""
    for pattern, plain in ACCOUNTING.items():
        words = pc.replace_substring_regex(words, pattern, plain)
    return words


def to_floats(column: pa.Array) -> np.ndarray:
    """A column of numbers as float64, with NaN for a null. The array may be read-only."""
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def matching(words: pa.Array, pattern: str) -> np.ndarray:
    """Flag the cells of a text column in which a regular expression is found."""
    return pc.match_substring_regex(words, pattern).to_numpy(zero_copy_only=False)
