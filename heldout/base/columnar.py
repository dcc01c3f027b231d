"""numpy arrays to and from Arrow and Parquet.

pyarrow's own conversions import pandas, which takes longer than most stages do, so these go through buffers.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from heldout.base.files import replacing

_NOTE = b"heldout"


def to_arrow(values: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def text_to_arrow(cells: Iterable[str]) -> pa.Array:
    encoded = [cell.encode(errors="replace") for cell in cells]
    offsets = np.fromiter(itertools.accumulate(map(len, encoded), initial=0), np.int32, len(encoded) + 1)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def to_numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A read-only view of a column of numbers without nulls."""
    return np.from_dlpack(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)


def to_flags(booleans: pa.Array) -> np.ndarray:
    return to_numpy(booleans.cast(pa.uint8())).view(bool)


def write_parts(path: Path, parts: Iterable[Mapping[str, np.ndarray]], note: bytes = b"") -> None:
    """Write each part as a row group as it arrives, so that only one is in memory."""
    tables = (pa.table({name: to_arrow(values) for name, values in part.items()}) for part in parts)
    first = next(tables)
    schema = first.schema.with_metadata({_NOTE: note})
    with (
        replacing(path) as partial,
        pq.ParquetWriter(partial, schema, use_dictionary=False, write_statistics=False) as writer,
    ):
        for table in itertools.chain([first], tables):
            writer.write_table(table, row_group_size=len(table))


def read_parts(path: Path, columns: list[str] | None = None) -> Iterator[dict[str, np.ndarray]]:
    with pq.ParquetFile(path) as file:
        for index in range(file.num_row_groups):
            table = file.read_row_group(index, columns, use_threads=False)
            yield {name: to_numpy(table[name]) for name in table.column_names}


def count_parts(path: Path) -> int:
    return pq.read_metadata(path).num_row_groups


def read_note(path: Path) -> bytes:
    return pq.read_schema(path).metadata[_NOTE]
