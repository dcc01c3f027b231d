"""Read a pandas DataFrame."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Cells, check_size
from heldout.data.readers.typed import as_text, column_of, typed_cells


def read_frame(frame: Any, source: str = "the DataFrame") -> Cells:
    """Every row of the frame. An index with names follows the columns, so that it moves no column's position."""
    if not hasattr(frame, "iloc") or frame.ndim != 2 or not frame.size:
        raise HeldoutError("pass a pandas DataFrame with the study's columns and at least one row, such as frame[:1].")
    check_size(len(frame), frame.shape[1], source)
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        levels = frame.index.nlevels
        frame = frame.reset_index(allow_duplicates=True)
        frame = frame.iloc[:, [*range(levels, frame.shape[1]), *range(levels)]]
    cells = typed_cells(source, frame.columns, (_column(series) for _, series in frame.items()))
    return replace(cells, frame=frame.reset_index(drop=True))


def _column(series: Any) -> pa.Array:
    import pandas as pd

    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, levels = series.cat.codes.to_numpy(), _column(series.cat.categories.to_series())
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), as_text(levels))
    series = series.infer_objects()
    if series.dtype == object:
        return column_of(series.where(series.notna(), None).tolist())
    if series.dtype.kind == "m":
        series = series / pd.Timedelta(days=1)
    if series.dtype.kind == "f" and series.dtype.itemsize not in (4, 8):
        series = series.astype(float)
    column = pa.array(series if series.dtype.kind in "iuf" else series.astype("string"))
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
