"""The columns that a user's estimator gets as they were given, such as text and dates.

The file is a run of Arrow streams, which unlike Parquet keep pandas's dtypes. The study's rows are one stream, and
the external rows another. A categorical column is stored as its codes, and its categories follow as a stream of
their own, because Arrow cannot read back categories of every type, such as the intervals of `pd.cut`.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from heldout.core.errors import HeldoutError
from heldout.core.files import replacing
from heldout.core.table import Table

_CATEGORICAL = b"categorical"  # in a stream's metadata: whether each categorical column is ordered, by its name


def save_given(table: Table, path: Path) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        for side in table.with_external():
            categorical = {name: column.cat for name, column in side.given.items() if column.dtype == "category"}
            columns = {**side.given, **{name: column.codes for name, column in categorical.items()}}
            _write(file, columns, {name: column.ordered for name, column in categorical.items()})
            for name, column in categorical.items():
                _write(file, {name: column.categories}, {})


def with_given(table: Table, path: Path) -> Table:
    """The table with the columns that `save_given` wrote."""
    with path.open("rb") as file:
        study, *external = [replace(side, given=_read(file)) for side in table.with_external()]
    return replace(study, external=external[0] if external else None)


def _write(file: BinaryIO, columns: Mapping[str, Any], ordered: dict[str, bool]) -> None:
    import pandas as pd

    try:
        table = pa.Table.from_pandas(pd.DataFrame(columns), preserve_index=False)
    except pa.ArrowException as error:
        raise HeldoutError(
            f"a column holds values of several types, and cannot be stored ({error.args[-1]}). "
            "Convert it, for example with astype(str), and run the study again."
        ) from None
    schema = table.schema.with_metadata(table.schema.metadata | {_CATEGORICAL: json.dumps(ordered)})
    with pa.ipc.new_stream(file, schema) as stream:
        stream.write_table(table)


def _read(file: BinaryIO) -> dict[str, Any]:
    table = pa.ipc.open_stream(file).read_all()
    if not table.num_columns:
        return {}
    import pandas as pd

    columns = dict(table.to_pandas().items())
    for name, ordered in json.loads(table.schema.metadata[_CATEGORICAL]).items():
        categories = _read(file)[name].rename(None)
        columns[name] = pd.Series(pd.Categorical.from_codes(columns[name], categories, ordered), name=name)
    return columns
