"""Parquet files of numpy columns, written and read one row group at a time so that little is held in memory."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from heldout.core.files import replacing

_NOTE = b"heldout"  # the key, in a file's metadata, of our description of it


def to_arrow(values: np.ndarray) -> pa.Array:
    """Numbers as an Arrow column. `pa.array` would import pandas, which takes longer than a small stage does."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numpy(column: pa.ChunkedArray) -> np.ndarray:
    """A read-only view of a column of numbers without nulls, again without pandas."""
    return np.from_dlpack(column.combine_chunks())


def write_parts(path: Path, parts: Iterable[Mapping[str, np.ndarray]], note: bytes = b"") -> None:
    """Write each part as a row group, as it arrives."""
    write_columns(path, (pa.table({name: to_arrow(values) for name, values in part.items()}) for part in parts), note)


def write_columns(path: Path, parts: Iterable[pa.Table], note: bytes = b"") -> None:
    """As `write_parts`, for columns of any type."""
    tables = iter(parts)
    first = next(tables)
    schema = first.schema.with_metadata({_NOTE: note})
    with (
        replacing(path) as partial,
        pq.ParquetWriter(partial, schema, use_dictionary=False, write_statistics=False) as writer,
    ):
        for table in itertools.chain([first], tables):
            writer.write_table(table, row_group_size=len(table))


def read_parts(path: Path, columns: list[str] | None = None) -> Iterator[dict[str, np.ndarray]]:
    """Each part's columns, or those of `columns` that the file has."""
    with pq.ParquetFile(path) as file:
        for index in range(file.num_row_groups):
            table = file.read_row_group(index, columns, use_threads=False)
            yield {name: to_numpy(table[name]) for name in table.column_names}


def count_parts(path: Path) -> int:
    """The number of parts that were written."""
    return pq.read_metadata(path).num_row_groups


def read_note(path: Path) -> bytes:
    """The note that the file was written with."""
    return pq.read_schema(path).metadata[_NOTE]
