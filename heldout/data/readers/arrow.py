"""Read Parquet and Feather files with pyarrow. A few kilobytes of either can unpack to any size."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from heldout.core import limits
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.typed import typed_cells

_BATCH_ROWS = 2**16
_CAUTIOUS_BATCH_ROWS = 2**6


def read_feather(data: bytes, hints: Hints) -> Cells:
    """An Arrow IPC file, which is what Feather is, or an Arrow IPC stream."""
    if data.startswith(b"ARROW1"):
        file = pa.ipc.open_file(data)
        batches = map(file.get_batch, range(file.num_record_batches))
    else:
        batches = file = pa.ipc.open_stream(data)
    table = pa.Table.from_batches(_within_limits(batches, hints.source), file.schema)
    return typed_cells(hints.source, table.column_names, (column.combine_chunks() for column in table.columns))


def read_parquet(data: bytes, hints: Hints) -> Cells:
    """Columns of lists and records are left empty, and are never unpacked."""
    file = pq.ParquetFile(pa.BufferReader(data))
    metadata, schema = file.metadata, file.schema_arrow
    check_size(metadata.num_rows, metadata.num_columns, hints.source)
    row_groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    limits.UNPACKED_BYTES.check(sum(group.total_byte_size for group in row_groups), hints.source)

    # That size counts a repeated text once. So text stays dictionary-encoded until its full size is known.
    # Delta-encoded text cannot be read in that form, and is read a few rows at a time instead.
    chunks = (group.column(j) for group in row_groups for j in range(group.num_columns))
    delta_encoded = {chunk.path_in_schema for chunk in chunks if any("BYTE_ARRAY" in e for e in chunk.encodings)}
    flat = [j for j, field in enumerate(schema) if not _is_nested(field.type)]
    names = list(dict.fromkeys(schema.names[j] for j in flat))
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=[name for name in names if name not in delta_encoded])
    batch_rows = _CAUTIOUS_BATCH_ROWS if delta_encoded else _BATCH_ROWS
    batches = _within_limits(file.iter_batches(batch_rows, columns=names, use_threads=False), hints.source)

    # Parquet keeps categories of numbers only in the metadata that pandas adds.
    described = (schema.pandas_metadata or {}).get("columns", [])
    categories = {column.get("field_name") for column in described if column.get("pandas_type") == "categorical"}
    columns = [pa.nulls(metadata.num_rows)] * len(schema)
    for j in flat if batches else []:
        field = schema.field(j)
        # Several columns may have one name.
        place = batches[0].schema.get_all_field_indices(field.name)[schema.get_all_field_indices(field.name).index(j)]
        column = pa.concat_arrays([_decoded(batch.column(place)) for batch in batches])
        is_category = field.name in categories or pa.types.is_dictionary(field.type)
        columns[j] = column.dictionary_encode() if is_category else column
    return typed_cells(hints.source, schema.names, columns)


def _is_nested(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind)


def _decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _within_limits(batches: Iterable[pa.RecordBatch], source: str) -> list[pa.RecordBatch]:
    """Read the batches, and stop as soon as they are past a limit."""
    kept, rows, size = [], 0, 0
    for batch in batches:
        batch.validate(full=True)
        rows += batch.num_rows
        size += sum(map(_text_bytes, batch.columns))
        check_size(rows, batch.num_columns, source)
        limits.UNPACKED_BYTES.check(size, source)
        kept.append(batch)
    return kept


def _text_bytes(column: pa.Array) -> int:
    """The size of a column's text once each cell has its own copy."""
    if not any(word in str(column.type) for word in ("string", "binary")):
        return 0
    if not pa.types.is_dictionary(column.type):
        return column.nbytes
    lengths = pc.binary_length(column.dictionary.cast(pa.large_binary()))
    return pc.sum(lengths.take(column.indices)).as_py() or 0
