"""Read the files of Stata, SPSS and SAS."""

import io
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyreadstat

from heldout.base.errors import listing
from heldout.readers.cells import Cells, Hints, check_size
from heldout.readers.typed import as_text, column_of, typed_cells


def read_statistical(data: bytes, hints: Hints, form: str) -> Cells:
    """`form` is dta, sav, sas7bdat or xport. Values that the file declares missing are gaps."""

    def read(**options: Any) -> Any:
        reader = getattr(pyreadstat, f"read_{form}")
        return reader(io.BytesIO(data), output_format="dict", encoding=hints.encoding, **options)

    stated = read(metadataonly=True)[1]
    check_size(stated.number_rows or 0, stated.number_columns, hints.source)
    content, about = read()
    columns, partly = [], []
    for name, values in content.items():
        labels = about.variable_value_labels.get(name, {})
        found = set(values) - {None, ""}
        if found and found <= labels.keys():
            columns.append(_labelled(values, labels))
        else:
            columns.append(column_of(values))
            partly += [name] if found & labels.keys() else []
    note = (
        f"Only some values of {listing(partly)} have labels, so the values themselves are used. "
        "List any that mean a gap under `missing_markers`."
    )
    return replace(typed_cells(hints.source, content, columns), notes=[note] if partly else [])


def _labelled(values: list[Any], labels: dict[Any, str]) -> pa.Array:
    return as_text(column_of([labels.get(value) for value in values])).dictionary_encode()
