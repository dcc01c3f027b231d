"""Read a Parquet file, which can unpack to any size."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from heldout.core import limits
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.typed import as_text, typed_cells

_BATCH_ROWS = 2**16
_CAUTIOUS_BATCH_ROWS = 2**6


def read_parquet(data: bytes, hints: Hints) -> Cells:
    """Its columns of single values. Lists, records and bytes are left empty, and never unpacked."""
    file = pq.ParquetFile(pa.BufferReader(data))
    about, schema = file.metadata, file.schema_arrow
    check_size(about.num_rows, about.num_columns, hints.source)
    groups = [about.row_group(i) for i in range(about.num_row_groups)]
    limits.UNPACKED_BYTES.check(sum(group.total_byte_size for group in groups), hints.source)

    # That size counts a repeated text once. So text stays in its dictionary until its full size is known, and
    # text that is stored as changes to the cell above is read a few rows at a time.
    chunks = (group.column(j) for group in groups for j in range(group.num_columns))
    by_changes = {chunk.path_in_schema for chunk in chunks if any("BYTE_ARRAY" in e for e in chunk.encodings)}
    wanted = list(dict.fromkeys(field.name for field in schema if _holds_cells(field.type)))
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=[name for name in wanted if name not in by_changes])
    batches, size = [], 0
    for batch in file.iter_batches(
        _CAUTIOUS_BATCH_ROWS if by_changes else _BATCH_ROWS, None, wanted, use_threads=False
    ):
        size += sum(map(_text_bytes, batch.columns))
        limits.UNPACKED_BYTES.check(size, hints.source)
        batches.append(batch)

    # Parquet keeps categories of numbers only in the notes that pandas leaves.
    notes = (schema.pandas_metadata or {}).get("columns", [])
    categories = {note.get("field_name") for note in notes if note.get("pandas_type") == "categorical"}
    columns = []
    for j, field in enumerate(schema):
        if not _holds_cells(field.type) or not batches:
            columns.append(pa.nulls(about.num_rows, pa.string()))
            continue
        place = batches[0].schema.get_all_field_indices(field.name)[schema.get_all_field_indices(field.name).index(j)]
        parts = [batch.column(place) for batch in batches]
        column = pa.concat_arrays([as_text(part) if pa.types.is_dictionary(part.type) else part for part in parts])
        is_category = field.name in categories or pa.types.is_dictionary(field.type)
        columns.append(as_text(column).dictionary_encode() if is_category else column)
    return typed_cells(hints.source, schema.names, columns)


def _holds_cells(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType))


def _text_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return pc.sum(pc.binary_length(as_text(column.dictionary)).take(column.indices)).as_py() or 0
    return column.nbytes if "string" in str(column.type) else 0
