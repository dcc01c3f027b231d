"""numpy arrays to and from Arrow.

pyarrow's own conversions import pandas, which takes longer than most stages do, so these go through buffers.
"""

import itertools
from collections.abc import Iterable

import numpy as np
import pyarrow as pa


def to_arrow(values: np.ndarray, missing: np.ndarray | None = None) -> pa.Array:
    """Numbers as a column, with a null wherever `missing` is flagged."""
    valid = None if missing is None else pa.py_buffer(np.packbits(~missing, bitorder="little"))
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, buffer])


def text_to_arrow(cells: Iterable[str]) -> pa.Array:
    """Text as a column."""
    encoded = [cell.encode(errors="replace") for cell in cells]
    offsets = np.fromiter(itertools.accumulate(map(len, encoded), initial=0), np.int32, len(encoded) + 1)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def to_numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A read-only view of a column of numbers without nulls."""
    return np.from_dlpack(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)


def to_flags(booleans: pa.Array) -> np.ndarray:
    """A column of booleans without nulls."""
    return to_numpy(booleans.cast(pa.uint8())).view(bool)
