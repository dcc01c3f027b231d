"""The features as a user's estimator gets them: the user's own data, in the same dtypes for all rows.

If the study's table was a DataFrame, each column keeps its dtype. If it was a file, numbers are floats, categories are
pandas categoricals, dates are datetimes and text is strings. Other rows are converted to the study's dtypes.

A column of numbers is not stored twice: `Inputs.frame` casts it from the values that the built-in models use.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from heldout.core.schema import Feature
from heldout.data.columns.levels import BLANK, as_number, level_key, match_levels, read_levels
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.text import text_cells
from heldout.data.readers.typed import LARGEST_EXACT_INTEGER, SECONDS_A_DAY, as_text, distinct_words


def with_form_in_frame(feature: Feature, reader: NumberReader, values: np.ndarray) -> Feature:
    """The feature with its dtype, name and categories in the study's DataFrame, if the table is one."""
    if (frame := reader.cells.frame) is None:
        return feature
    series, name = _frame_column(reader, feature.column, feature, values), frame.columns[feature.column]
    if isinstance(name, str) and name.split() == feature.name.split() and name != feature.name:
        feature = replace(feature, frame_name=name)
    if isinstance(series.dtype, pd.CategoricalDtype):
        feature = replace(feature, categories=_storable(series.cat.categories), ordered=bool(series.cat.ordered))
    elif feature.levels:
        feature = replace(feature, categories=_storable(series.dropna().drop_duplicates()))
    return replace(feature, dtype=str(series.dtype))


def given_column(reader: NumberReader, j: int, feature: Feature, values: np.ndarray) -> pd.Series | None:
    """Column `j` in the dtype that `feature` had in the study, or None where its coded `values` are all there is."""
    dtype, column = feature.dtype, reader.cells.columns[j]
    holds_numbers = feature.is_number and (not dtype or pd.api.types.is_numeric_dtype(dtype))
    floats_lose_digits = "int" in dtype.lower() and (np.abs(values) > LARGEST_EXACT_INTEGER).any()
    if holds_numbers and not floats_lose_digits:
        return None
    if dtype and reader.cells.frame is not None:
        series = _frame_column(reader, j, feature, values)
        if _has_form_of(series, feature):
            return series

    if feature.levels:
        categories = _categorical(reader, j, feature)
        return categories if dtype in ("", "category") else _cast(categories.astype(object), dtype)
    if feature.date_order and (not dtype or dtype.startswith(("datetime", "timestamp", "date32"))):
        moments = pd.Series(pd.to_datetime(np.round(values * (SECONDS_A_DAY * 1e6)), unit="us", utc=True))
        has_zone = "," in dtype  # as in datetime64[us, UTC]
        return _cast(moments if has_zone else moments.dt.tz_localize(None), dtype or "datetime64[us]")
    if dtype.startswith("timedelta"):
        return _cast(pd.Series(pd.to_timedelta(values, unit="D")), dtype)
    text = text_cells(column, reader.markers).to_pandas()
    return _cast(text if feature.is_text else text.mask(np.isnan(values)), dtype or str(text.dtype))


def _frame_column(reader: NumberReader, j: int, feature: Feature, values: np.ndarray) -> pd.Series:
    """A DataFrame's own column, with a gap for each of the dataset's `missing_markers`."""
    assert reader.cells.frame is not None
    series, column = reader.cells.frame.iloc[:, j], reader.cells.columns[j]
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if not reader.markers:
        return series
    if feature.is_text:
        marked = as_text(column).to_pandas() != text_cells(column, reader.markers).to_pandas()
        return series.mask(marked, "" if pd.api.types.is_string_dtype(series.dtype) else None)
    return series.mask(match_levels(column, reader.markers) >= 0 if feature.levels else np.isnan(values))


def _has_form_of(series: pd.Series, feature: Feature) -> bool:
    if isinstance(series.dtype, pd.CategoricalDtype):
        form = ("category", _storable(series.cat.categories), series.cat.ordered)
        return form == (feature.dtype, feature.categories, feature.ordered)
    return str(series.dtype) == feature.dtype


def _categorical(reader: NumberReader, j: int, feature: Feature) -> pd.Series:
    """Each cell as the study's category that it spells. Values that the study never saw become further categories."""
    known = feature.categories or feature.levels
    by_spelling = {level_key(str(value)): value for value in known} | {str(value): value for value in known}
    are_numbers = all(type(value) in (int, float) for value in known)
    words, index = distinct_words(reader.cells.columns[j])
    gaps = read_levels(words, reader.markers).codes < 0

    def value_of(word: str, is_gap: bool) -> Any:
        if (value := by_spelling.get(word, by_spelling.get(level_key(word)))) is not None:
            return value
        if is_gap:
            return BLANK if BLANK in by_spelling else None
        if are_numbers and (number := as_number(level_key(word))) is not None:
            return int(number) if number.is_integer() else number
        return word

    distinct = list(map(value_of, words.to_pylist(), gaps))
    categories = list(dict.fromkeys([*known, *(value for value in distinct if value is not None)]))
    codes = {value: code for code, value in enumerate(categories)}
    row_codes = np.array([codes.get(value, -1) for value in distinct])[index]
    return pd.Series(pd.Categorical.from_codes(row_codes, categories, feature.ordered))


def _cast(series: pd.Series, dtype: str) -> pd.Series:
    """The series in that dtype if it can hold the values. Integers with a gap become floats, as they do in pandas."""
    if series.isna().any() and dtype.startswith(("int", "uint", "bool")) and dtype != "boolean":
        dtype = "float64"
    with suppress(TypeError, ValueError):
        return series.astype(dtype)
    return series


def _storable(values: pd.Series | pd.Index) -> tuple[Any, ...]:
    """Values as a Feature can hold them. Those of other types, such as intervals, are held as their text."""
    plain = (value.item() if isinstance(value, np.generic) else value for value in values.tolist())
    return tuple(value if isinstance(value, bool | int | float | str) else str(value) for value in plain)
