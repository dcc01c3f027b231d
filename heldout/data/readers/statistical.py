"""Read the files of Stata, SPSS and SAS."""

import io
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from typing import Any

import pyarrow as pa

from heldout.core.errors import HeldoutError, listing
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.typed import as_text, column_of, typed_cells


def read_statistical(data: bytes, hints: Hints, form: str) -> Cells:
    """`form` is dta, sav, sas7bdat or xport. Values that the file declares missing are gaps."""
    # The library crashes on some damaged files, which must not take a notebook with it.
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((data, hints, form)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    answer = ValueError("its reader crashed") if done.returncode else pickle.loads(done.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _read(data: bytes, hints: Hints, form: str) -> Cells:
    import pyreadstat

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


if __name__ == "__main__":
    outcome: Cells | Exception
    try:
        outcome = _read(*pickle.load(sys.stdin.buffer))
    except Exception as error:
        outcome = error if isinstance(error, HeldoutError) else ValueError(str(error))
    pickle.dump(outcome, sys.stdout.buffer)
