"""Read the files of Stata, SPSS and SAS with pyreadstat."""

import io
import os
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from heldout.core.errors import HeldoutError, listing
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.names import fold
from heldout.data.readers.typed import as_text, cell_text, column_of, typed_cells

# A date is a number with a display format, and pyreadstat knows only the commonest formats. These patterns cover
# the families in each program's manual: Stata's, then SPSS's, then SAS's.
_DATETIME_FORMAT = (
    r"%-?t[cC].*|(YMDHMS|DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM\w*?|[BE]8601D[TNZX])[\d.]*"
)
_DATE_FORMAT = (
    r"%-?t?d.*|([AEJS]?DATE|MOYR|QYR|WKYR"
    r"|(WORD|WEEK)DAT[EX]|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|JULIAN|NLDATE\w*?|[BE]8601DA)[\d.]*"
)
# Stata's weekly, monthly, quarterly and half-yearly dates count these periods from 1960.
_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def read_statistical(data: bytes, hints: Hints, extension: str) -> Cells:
    """`extension` is dta, sav, por, sas7bdat or xport. Values that the file declares missing become empty cells."""
    # The library crashes on some damaged files, which must not take a notebook with it. So a child process reads.
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((data, hints, extension)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    answer = ValueError("its reader crashed") if child.returncode else pickle.loads(child.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _read(data: bytes, hints: Hints, extension: str) -> Cells:
    def read(**options: Any) -> Any:
        if extension != "por":  # whose reader takes no encoding
            options["encoding"] = hints.encoding
        return getattr(pyreadstat, f"read_{extension}")(io.BytesIO(data), output_format="dict", **options)

    metadata = read(metadataonly=True)[1]
    check_size(metadata.number_rows or 0, metadata.number_columns, hints.source)
    formats = {name: form or "" for name, form in metadata.original_variable_types.items()}
    content, metadata = read(
        extra_date_formats=[form for form in formats.values() if re.fullmatch(_DATE_FORMAT, form)],
        extra_datetime_formats=[form for form in formats.values() if re.fullmatch(_DATETIME_FORMAT, form)],
    )

    study_levels = {fold(name): levels for name, levels in hints.levels.items()}
    columns, partly_labelled = [], []
    for name, values in content.items():
        labels = metadata.variable_value_labels.get(name, {})
        if _uses_labels(values, labels, study_levels.get(fold(name))):
            columns.append(as_text(column_of([labels.get(value, value) for value in values])).dictionary_encode())
            continue
        if labels.keys() & set(values):
            partly_labelled.append(name)
        column = column_of(values)
        if pa.types.is_floating(column.type):
            if period := re.match(r"%-?t([wmqh])", formats[name]):
                column = _first_days(column, _PERIODS_A_YEAR[period[1]])
            elif metadata.readstat_variable_types[name] == "float":
                column = column.cast(pa.float32())  # as stored: in double precision, 99.9 would be 99.9000015
        columns.append(column)
    note = (
        f"Only some values of {listing(partly_labelled)} have labels, so the values themselves are used. "
        "List any that mean a missing value under `missing_markers`."
    )
    has_note = partly_labelled and not hints.levels  # new rows are read as the study's were, and need no note
    return replace(typed_cells(hints.source, content, columns), notes=[note] if has_note else [])


def _uses_labels(values: list[Any], labels: dict[Any, str], study_levels: tuple[str, ...] | None) -> bool:
    """Whether to read a column by its value labels: as the study did, or else if every value has a label."""
    if study_levels is not None:
        named = {fold(label) for code, label in labels.items() if label != cell_text(code)}
        return not named.isdisjoint(map(fold, study_levels))
    found = set(values) - {None, ""}
    return bool(found) and found <= labels.keys()


def _first_days(periods: pa.Array, per_year: int) -> pa.Array:
    """The day on which each of Stata's periods begins."""
    years, within_year = np.divmod(periods.fill_null(0).to_numpy().astype(int), per_year)
    are_weeks = per_year == _PERIODS_A_YEAR["w"]
    months = 0 if are_weeks else 12 // per_year * within_year
    days = 7 * within_year if are_weeks else 0
    first_days = (np.datetime64("1960-01") + 12 * years + months).astype("datetime64[D]") + days
    return pa.array(first_days, mask=periods.is_null().to_numpy(zero_copy_only=False))


if __name__ == "__main__":
    outcome: Cells | Exception
    try:
        outcome = _read(*pickle.load(sys.stdin.buffer))
    except Exception as error:
        outcome = error if isinstance(error, HeldoutError) else ValueError(str(error))
    pickle.dump(outcome, sys.stdout.buffer)
