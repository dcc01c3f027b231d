"""Decide what each column is: numbers, dates, categories, text, or something that a model must not learn from."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core import limits
from heldout.core.errors import listing
from heldout.core.inputs import Inputs
from heldout.core.schema import Feature
from heldout.data.card import Remarks
from heldout.data.columns import identifiers
from heldout.data.columns.dates import century_notes, holds_dates, read_dates
from heldout.data.columns.faults import Faults
from heldout.data.columns.given import given_column, with_form_in_frame
from heldout.data.columns.left_out import LeftOut
from heldout.data.columns.levels import BLANK, FEW_LEVELS, MANY_LEVELS, count_distinct, read_levels
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.roles import Roles
from heldout.data.columns.text import holds_text, text_hashes
from heldout.data.readers.typed import as_text, matching

_UNNAMED = ("", "X", "...1")  # the last two are what R calls a column without a name

_COUNTER = LeftOut("counter", "it is a row counter")
_SERIAL_NUMBERS = LeftOut("id", "its long numbers look like ids, phone numbers or timestamps")
_DATES = LeftOut("dates", "it holds dates or times", "`keep` or `time` uses them")
_EMPTY = LeftOut("empty", "it has no values that are numbers or text", "")


@dataclass(frozen=True)
class _FeatureColumn:
    feature: Feature
    values: np.ndarray


def read_features(
    reader: NumberReader, roles: Roles, faults: Faults, remarks: Remarks
) -> tuple[Inputs, dict[int, LeftOut]]:
    """The features, and why each other column without a role is none. Cells that cannot be read go to `faults`."""
    cells = reader.cells
    columns, left_out = [], {}
    for j in filter(roles.may_be_feature, range(len(cells.names))):
        with faults.noting():
            if isinstance(column := _read_column(reader, j, roles), LeftOut):
                left_out[j] = column
            else:
                columns.append(column)

    features, given = [], {}
    name_counts = Counter(column.feature.name for column in columns)
    for column in columns:
        feature = with_form_in_frame(column.feature, reader, column.values)
        if name_counts[feature.name] > 1:
            feature = replace(feature, name=f"{feature.name} (column {feature.column + 1})", frame_name="")
        features.append(feature)
        if (series := given_column(reader, feature.column, feature, column.values)) is not None:
            given[feature.name] = series
    remarks.notes += _notes(reader, features, roles)
    # The reshape gives a table without features its number of rows.
    values = np.array([column.values for column in columns]).reshape(len(columns), len(cells)).T
    return Inputs(tuple(features), values, given), left_out


def _notes(reader: NumberReader, features: list[Feature], roles: Roles) -> list[str]:
    """The readings that the user did not ask for, and might not expect."""
    cells = reader.cells
    notes = [note for feature in features if feature.date_order for note in century_notes(cells, feature.column)]
    coded = [feature for feature in features if feature.levels and feature.column not in roles.categorical]
    if padded := [feature.name for feature in coded if _is_padded_code(cells.columns[feature.column])]:
        notes.append(
            f"Read {listing(padded)} as categories, because of the leading zeros. List a measurement under `numeric`."
        )
    if text := [feature.name for feature in features if feature.is_text and feature.column not in roles.text]:
        notes.append(f"Read {listing(text)} as free text (`categorical` or `drop` overrides).")
    return notes


def _read_column(reader: NumberReader, j: int, roles: Roles) -> _FeatureColumn | LeftOut:
    """Column `j` as a feature, or why it is none. The user's keys come first, then the name, then the cells."""
    column, name, is_wanted = reader.cells.columns[j], reader.cells.names[j], j in roles.wanted
    if j in roles.text:
        return _text(reader, j)
    if j in roles.categorical:
        return _categories(reader, j)
    if reader.plain(j) is None and holds_dates(column):
        return _dates(reader, j) if is_wanted else _DATES
    if j in roles.numeric:
        return _numbers(reader, j, reader.require(j))

    if identifiers.is_id_name(name):
        if _holds_a_few_kinds(name, column):
            return _categories(reader, j)
        is_subject_line = name.lower() == "subject" and holds_text(name, column)  # as of an email
        if not is_wanted and not is_subject_line:
            numbers = reader.plain(j)
            is_counter = numbers is not None and identifiers.is_counter(numbers)
            return _COUNTER if is_counter else LeftOut("id", "it is named as an id")

    numbers = None if identifiers.is_code_name(name) or _is_padded_code(column) else reader.read(j)
    if numbers is None:
        if holds_text(name, column):
            return _text(reader, j)
        left_out = None if is_wanted else _why_words_are_no_feature(name, column)
        return left_out or _categories(reader, j)
    varies = np.fmin.reduce(numbers) < np.fmax.reduce(numbers)  # these ignore NaN
    if np.isnan(numbers).any() and not varies:
        # One answer or a blank, as a tick box gives. The answer may be "None", which among numbers means a gap.
        ticks = _categories(reader, j)
        is_tick_box = isinstance(ticks, _FeatureColumn) and BLANK in ticks.feature.levels
        return ticks if is_tick_box else _numbers(reader, j, numbers)
    left_out = None if is_wanted else _why_numbers_are_no_feature(reader, j, numbers)
    return left_out or _numbers(reader, j, numbers)


def _numbers(reader: NumberReader, j: int, numbers: np.ndarray) -> _FeatureColumn | LeftOut:
    feature = Feature(reader.cells.title(j), j, unit=reader.units.get(j, ""))
    return _EMPTY if np.isnan(numbers).all() else _FeatureColumn(feature, numbers)


def _dates(reader: NumberReader, j: int) -> _FeatureColumn:
    days, order = read_dates(reader.cells, j, reader.markers)
    return _FeatureColumn(Feature(reader.cells.title(j), j, date_order=order), days)


def _text(reader: NumberReader, j: int) -> _FeatureColumn | LeftOut:
    hashes = text_hashes(reader.cells.columns[j], reader.markers)
    return _EMPTY if np.isnan(hashes).all() else _FeatureColumn(Feature(reader.cells.title(j), j, is_text=True), hashes)


def _categories(reader: NumberReader, j: int) -> _FeatureColumn | LeftOut:
    cells, name = reader.cells, reader.cells.title(j)
    distinct = len(cells.columns[j].unique())
    limits.LEVELS.check(distinct, f"{name} in {cells.source}, with {distinct:,} values,")
    levels = read_levels(cells.columns[j], reader.markers)
    if not levels.names:
        return _EMPTY
    if len(levels.names) == 1 and (levels.codes < 0).any():  # a tick box
        return _FeatureColumn(Feature(name, j, (BLANK, *levels.names)), levels.codes + 1.0)
    return _FeatureColumn(Feature(name, j, tuple(levels.names)), np.where(levels.codes < 0, np.nan, levels.codes))


def _holds_a_few_kinds(name: str, column: pa.Array) -> bool:
    """Whether a column that is named as an id holds categories, as `ward_type_id` or `patient: yes` does."""
    distinct, filled = count_distinct(column)
    if filled < 5 * distinct:  # a kind has several rows
        return False
    if identifiers.is_subject_name(name):
        is_school_subject = name.lower() == "subject" and not matching(as_text(column).unique(), r"\d").any()
        return distinct <= (FEW_LEVELS if is_school_subject else 2)
    return distinct <= FEW_LEVELS or identifiers.is_kind_name(name)


def _why_numbers_are_no_feature(reader: NumberReader, j: int, numbers: np.ndarray) -> LeftOut | None:
    names = reader.cells.names
    if identifiers.tells_time(names[j], numbers):
        return _DATES
    if identifiers.is_quantity_name(names[j]) or reader.units.get(j):
        return None
    is_row_name = j == 0 and names[0] in _UNNAMED and any(names) and identifiers.are_distinct_integers(numbers)
    if is_row_name or identifiers.is_counter(numbers):
        return _COUNTER
    if identifiers.is_serial_number(names[j], numbers):
        return _SERIAL_NUMBERS
    return None


def _why_words_are_no_feature(name: str, column: pa.Array) -> LeftOut | None:
    distinct, filled = count_distinct(column)
    largest_distinct_share = 0.9 if identifiers.may_have_many_levels(name) else 0.5
    override = "`numeric` reads them as numbers" if _is_padded_code(column) else "`text` or `categorical` overrides"
    if distinct == filled > 2 or distinct > max(MANY_LEVELS, largest_distinct_share * filled):
        mostly = "" if distinct == filled else "mostly "
        return LeftOut("id", f"its values are {mostly}different in every row, as ids and names are", override)
    if distinct > limits.LEVELS.most:
        return LeftOut("id", f"it has more than {limits.LEVELS.most:,} different values", "`text` overrides")
    return None


def _is_padded_code(column: pa.Array) -> bool:
    """Whether numbers all have the same five or more digits, some with a leading zero, as postal codes do."""
    if not pa.types.is_string(column.type):
        return False
    digits = column.filter(pc.ascii_is_decimal(column))
    if not pc.any(pc.starts_with(digits, "0")).as_py():
        return False
    lengths = pc.min_max(pc.binary_length(digits)).as_py()
    return bool(lengths["min"] == lengths["max"] >= 5)
