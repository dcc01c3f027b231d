"""Decide what each column is: numbers, categories, or something that a model must not learn from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core import limits
from heldout.data.columns import identifiers
from heldout.data.columns.dates import holds_dates, read_dates
from heldout.data.columns.levels import BLANK, read_levels
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.roles import Roles
from heldout.data.readers.columns import matching
from heldout.data.readers.typed import as_text

_UNNAMED = ("", "X", "...1")  # the last two are what R calls a column without a name
_FEW_LEVELS = 12
_MANY_LEVELS = 20
_SAMPLE_CELLS = 200


@dataclass(frozen=True)
class Column:
    """A feature's values, with what a Feature says of them."""

    values: np.ndarray
    levels: tuple[str, ...] = ()
    unit: str = ""
    date_order: str = ""
    padded: bool = False  # numbers with leading zeros, taken for codes


@dataclass(frozen=True)
class LeftOut:
    """A column that is no feature."""

    kind: Literal["id", "counter", "dates", "text", "empty"]
    reason: str  # completes "Left out NAME: "

    @property
    def is_id(self) -> bool:
        """Whether it tells rows apart."""
        return self.kind in ("id", "counter")


COUNTER = LeftOut("counter", "it is a row counter")
LONG_NUMBERS = LeftOut("id", "its long numbers look like ids, phone numbers or timestamps")
_DATES = LeftOut("dates", "it holds dates or times")
_EMPTY = LeftOut("empty", "it has no values that are numbers or text")


def read_feature(reader: NumberReader, j: int, roles: Roles, labels: np.ndarray) -> Column | LeftOut:
    """Column `j` as a feature, or why it is none."""
    column, name, wanted = reader.cells.columns[j], reader.cells.names[j], roles.is_wanted(j)
    if j in roles.categorical:
        return _categories(reader, j)
    if holds_dates(column):
        if not wanted:
            return _DATES
        days, order = read_dates(reader.cells, j, reader.markers)
        return Column(days, date_order=order)
    if j in roles.numeric:
        return _measurements(reader, j, reader.require(j))
    if identifiers.is_id_name(name):
        if _are_kinds(name, column):
            return _categories(reader, j)
        if not wanted:
            numbers = reader.plain(j)
            is_counter = numbers is not None and identifiers.is_counter(numbers)
            return COUNTER if is_counter else LeftOut("id", "it is named as an id")

    padded = _is_padded_code(column)
    numbers = None if padded or identifiers.is_code_name(name) else reader.read(j)
    if numbers is None:
        return (None if wanted else _as_text_to_leave_out(name, column, padded)) or _categories(reader, j, padded)
    if not _varies(numbers) and np.isnan(numbers).any():
        # One answer or a blank, as a tick box gives. The answer may be a word that means a gap among numbers: None.
        ticks = _categories(reader, j)
        return ticks if isinstance(ticks, Column) and BLANK in ticks.levels else _measurements(reader, j, numbers)
    return (None if wanted else _as_numbers_to_leave_out(reader, j, numbers, labels)) or _measurements(
        reader, j, numbers
    )


def _measurements(reader: NumberReader, j: int, numbers: np.ndarray) -> Column | LeftOut:
    return _EMPTY if np.isnan(numbers).all() else Column(numbers, unit=reader.units.get(j, ""))


def _categories(reader: NumberReader, j: int, padded: bool = False) -> Column | LeftOut:
    cells = reader.cells
    distinct = len(as_text(cells.columns[j]).unique())
    limits.LEVELS.check(distinct, f"{cells.title(j)} in {cells.source}, with {distinct:,} values,")
    levels = read_levels(cells.columns[j], reader.markers)
    if not levels.names:
        return _EMPTY
    if len(levels.names) == 1 and (levels.codes < 0).any():
        return Column(levels.codes + 1.0, (BLANK, *levels.names))
    return Column(np.where(levels.codes < 0, np.nan, levels.codes), tuple(levels.names), padded=padded)


def _varies(numbers: np.ndarray) -> bool:
    return bool(np.fmin.reduce(numbers) < np.fmax.reduce(numbers))


def _are_kinds(name: str, column: pa.Array) -> bool:
    """Whether a column that is named as an id holds a few kinds, each of many rows."""
    distinct, filled = count_distinct(column)
    if distinct > filled / 5:
        return False
    if identifiers.is_subject_name(name):
        is_school_subject = name.lower() == "subject" and not matching(as_text(column[:_SAMPLE_CELLS]), r"\d").any()
        return distinct <= (_FEW_LEVELS if is_school_subject else 2)
    return distinct <= _FEW_LEVELS or identifiers.is_kind_name(name)


def _as_numbers_to_leave_out(reader: NumberReader, j: int, numbers: np.ndarray, labels: np.ndarray) -> LeftOut | None:
    names = reader.cells.names
    if identifiers.tells_time(names[j], numbers):
        return _DATES
    is_row_name = j == 0 and names[0] in _UNNAMED and any(names) and identifiers.are_distinct_integers(numbers)
    if is_row_name or identifiers.is_counter(numbers):
        return COUNTER
    if identifiers.runs_one_way(numbers) and np.count_nonzero(np.diff(labels)) == labels.max() and len(labels) >= 30:
        return LeftOut("counter", "it follows the order of the rows, and so do the classes")
    if identifiers.is_long_number(numbers) and not reader.units.get(j):
        return LONG_NUMBERS
    return None


def _as_text_to_leave_out(name: str, column: pa.Array, padded: bool) -> LeftOut | None:
    distinct, filled = count_distinct(column)
    if distinct > _MANY_LEVELS and matching(as_text(column[:_SAMPLE_CELLS]), r"(\S+\s+){5}\S").mean() > 0.5:
        return LeftOut("text", "it is free text, which heldout does not learn from")
    most = 0.9 if identifiers.may_have_many_levels(name) else 0.5
    if distinct == filled > 2 or distinct > max(_MANY_LEVELS, most * filled):
        reason = f"its text is {'' if distinct == filled else 'mostly '}different in every row"
        return LeftOut("id", reason + (", unless `numeric` says that it holds numbers" if padded else ""))
    if distinct > limits.LEVELS.most:
        return LeftOut("id", f"it has more than {limits.LEVELS.most:,} different values")
    return None


def count_distinct(column: pa.Array) -> tuple[int, int]:
    """The number of different values, and of rows that hold one."""
    counts = pc.value_counts(as_text(column))
    filled = counts.filter(pc.invert(pc.match_substring_regex(counts.field("values"), r"^\s*(\?|NA|nan)?\s*$")))
    return len(filled), pc.sum(filled.field("counts")).as_py() or 0


def _is_padded_code(column: pa.Array) -> bool:
    """Postal codes and the like, such as 02134."""
    if not pa.types.is_string(column.type):
        return False
    sample = [cell for cell in column[:_SAMPLE_CELLS].to_pylist() if cell.isdecimal()]
    return any(len(cell) >= 5 and cell[0] == "0" for cell in sample) and len(set(map(len, sample))) == 1
