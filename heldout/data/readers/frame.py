"""Read a table that is already in memory: a pandas or polars DataFrame, or an Arrow table."""

from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Cells, check_size
from heldout.data.readers.typed import as_text, column_of, typed_cells


def read_frame(frame: Any, source: str = "the DataFrame") -> Cells:
    """Every row of the table. `Cells.frame` holds the same columns as a pandas DataFrame."""
    is_arrow = hasattr(frame, "__arrow_c_stream__") and len(getattr(frame, "shape", ())) == 2
    if not (isinstance(frame, pd.DataFrame) or is_arrow):
        raise HeldoutError(_not_a_table(frame))
    if 0 in frame.shape:
        raise HeldoutError(f"{source} is empty. Pass a DataFrame with the study's columns and at least one row.")
    check_size(frame.shape[0], frame.shape[1], source)
    if isinstance(frame, pd.DataFrame):
        frame = _with_index_last(frame)
        cells = typed_cells(source, frame.columns, (_to_arrow(series) for _, series in frame.items()))
        return replace(cells, frame=frame)
    table = pa.table(frame)
    cells = typed_cells(source, table.column_names, (column.combine_chunks() for column in table.columns))
    # pandas cannot take the categories in the form in which polars hands them over, so the cells stand in for them.
    for j, column in enumerate(cells.columns):
        if pa.types.is_dictionary(column.type):
            table = table.set_column(j, table.column_names[j], column)
    return replace(cells, frame=table.to_pandas(date_as_object=False, ignore_metadata=True))


def _not_a_table(given: object) -> str:
    kind = type(given).__name__
    if hasattr(given, "collect"):
        return f"the data are a {kind}, whose rows are not computed yet. Pass data.collect()."
    if len(getattr(given, "shape", ())) == 2:
        return (
            f"the data are an array ({kind}), which has no column names. Pass a DataFrame, such as "
            "pd.DataFrame(X).assign(y=y) with the label 'y', or pd.DataFrame(X) to predict."
        )
    return f"the data are of type {kind}. Pass a DataFrame with the study's columns, such as frame[:1] for one row."


def _with_index_last(frame: pd.DataFrame) -> pd.DataFrame:
    """An index with names holds data. It follows the columns, so that it changes no column's position."""
    if not any(frame.index.names) or set(frame.index.names) & set(frame.columns):
        return frame.reset_index(drop=True)
    levels = frame.index.nlevels
    frame = frame.reset_index(allow_duplicates=True)
    return frame.iloc[:, [*range(levels, frame.shape[1]), *range(levels)]]


def _to_arrow(series: pd.Series) -> pa.Array:
    """Arrow alone would refuse a column of mixed values, and would write dates and booleans otherwise than pandas."""
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, levels = series.cat.codes.to_numpy(), _to_arrow(series.cat.categories.to_series())
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), as_text(levels))
    series = series.infer_objects()
    if series.dtype == object:
        return column_of(series.where(series.notna(), None).tolist())
    if series.dtype.kind == "m":  # durations
        series = series / pd.Timedelta(days=1)
    if series.dtype.kind == "f" and series.dtype.itemsize not in (4, 8):
        series = series.astype(float)
    keeps_type = series.dtype.kind in "iuf" or (isinstance(series.dtype, pd.ArrowDtype) and series.dtype.kind != "b")
    column = pa.array(series if keeps_type else series.astype("string"))
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
