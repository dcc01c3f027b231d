"""From a file's bytes to its cells. The content tells the format, never the file's name."""

import bz2
import gzip
import io
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from heldout.base import limits
from heldout.base.columnar import text_to_arrow
from heldout.base.errors import HeldoutError
from heldout.readers.cells import Cells, Hints, check_size
from heldout.readers.delimited import read_delimited
from heldout.readers.names import tidy
from heldout.readers.trimming import trimmed
from heldout.table.levels import as_text

_ARFF = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\n]*\n)*+@relation\b", re.IGNORECASE)


def read_grid(data: bytes, hints: Hints) -> Cells:
    if data.startswith(b"\x1f\x8b") or re.match(rb"BZh\d1AY", data):
        with _opening(hints.source, "a compressed file"):
            data = _unpack(data, hints.source)
    if data.startswith((b"PAR1\x15", b"PAR1\x00")):
        with _opening(hints.source, "Parquet"):
            grid = _read_parquet(data, hints.source)
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from heldout.readers.workbook import read_workbook

        with _opening(hints.source, "a workbook"):
            grid = read_workbook(data, hints)
    elif _ARFF.match(data):
        with _opening(hints.source, "ARFF"):
            grid = _read_arff(data, hints.source)
    else:
        grid = read_delimited(data, hints)
    return trimmed(grid)


def grid_from_frame(frame: Any) -> Cells:
    """A pandas DataFrame's cells. Its index counts as columns where it has names."""
    if not hasattr(frame, "iloc") or frame.ndim != 2 or not frame.size:
        raise HeldoutError("pass a pandas DataFrame with the study's columns and at least one row, such as frame[:1].")
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    columns = [
        pa.array(column if column.dtype.kind in "iuf" else column.astype("string")) for _, column in frame.items()
    ]
    return _typed_grid("the DataFrame", map(str, frame.columns), columns)


@contextmanager
def _opening(source: str, form: str) -> Iterator[None]:
    """Each format's library has errors of its own for a damaged file."""
    try:
        yield
    except (HeldoutError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise HeldoutError(f"{source} could not be read as {form} ({cause}). Save or download it again.") from None


def _unpack(data: bytes, source: str) -> bytes:
    """Unpack by way of the disk, so that a file past the limit never fills the memory."""
    opener: Any = bz2.open if data.startswith(b"BZh") else gzip.open
    with opener(io.BytesIO(data)) as packed, tempfile.TemporaryFile() as unpacked:
        while chunk := packed.read(2**22):
            limits.UNPACKED_BYTES.check(unpacked.tell() + len(chunk), source)
            unpacked.write(chunk)
        unpacked.seek(0)
        return unpacked.read()


def _read_parquet(data: bytes, source: str) -> Cells:
    file = pq.ParquetFile(pa.BufferReader(data))
    about = file.metadata
    check_size(about.num_rows, about.num_columns, source)
    limits.UNPACKED_BYTES.check(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)), source)
    table = file.read(use_threads=False)
    return _typed_grid(source, table.column_names, table.columns)


def _read_arff(data: bytes, source: str) -> Cells:
    import arff

    limits.ROWS.check(data.count(b"\n"), source)
    content = arff.load(io.StringIO(data.decode("utf-8-sig"), newline=None), return_type=arff.DENSE_GEN)
    check_size(data.count(b"\n") - len(content["attributes"]), len(content["attributes"]), source)
    rows = list(content["data"])
    columns = []
    for j, (_, kind) in enumerate(content["attributes"]):
        cells = text_to_arrow("" if row[j] is None else str(row[j]) for row in rows)
        columns.append(cells.dictionary_encode() if isinstance(kind, list) else cells)
    return replace(_typed_grid(source, (name for name, _ in content["attributes"]), columns), separator=",")


def _typed_grid(source: str, names: Iterable[str], columns: Iterable[Any]) -> Cells:
    """Keep numbers and declared categories as they are, and turn every other type into text."""
    kept = []
    for column in columns:
        column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        kind = column.type
        if pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
            column = text_to_arrow([""] * len(column))
        elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_dictionary(kind)):
            column = as_text(column)
        kept.append(column)
    return Cells(source, [tidy(name) for name in names], kept)
