"""Decide what each column is: numbers, categories, or something that a model must not learn from."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.base import limits
from heldout.readers.spelling import DATE, GAPS
from heldout.table.levels import as_text, read_levels
from heldout.table.numbers import NumberReader, matching

_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|index|mrn|seqn|row ?names|unnamed 0|index level \d+"
    r"|patient|participant|subject"
    r"|(patient|subject|participant|person|user|customer|client|sample|record|row|case|passenger|student|employee)"
    r" ?(id|no|nr|num|number)"
)
# Under such a name, large numbers are a spreadsheet's serial dates, dates such as 20240131, or epoch seconds.
_DATE_NAME = re.compile(r"(.* )?(?<!to )(date|datetime|timestamp|dob)|date .*")
_FIRST_SERIAL_DATE = 5000
_UNNAMED = ("", "X", "...1")  # the last two are what R calls a column without a name
_FEWEST_COUNTED = 8
_MANY_LEVELS = 20
_SAMPLE_CELLS = 200


@dataclass(frozen=True)
class Column:
    values: np.ndarray
    levels: tuple[str, ...] = ()
    unit: str = ""


@dataclass(frozen=True)
class LeftOut:
    reason: str  # completes "Left out NAME: "
    is_id: bool = False
    repeats: bool = False


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(_words(name)) is not None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def read_feature(
    reader: NumberReader, column: int, markers: tuple[str, ...], keep: bool, categorical: bool
) -> Column | LeftOut:
    """`keep` and `categorical` say that the user listed the column there; either one keeps it."""
    grid = reader.grid
    cells = grid.columns[column]
    keep = keep or categorical
    if not keep and is_id_name(grid.names[column]):
        if (numbers := reader.plain(column)) is not None and _is_counter(numbers):
            return LeftOut("it is a row counter", is_id=True)
        distinct, filled = _count_distinct(cells)
        return LeftOut("it is named as an id", is_id=True, repeats=distinct < filled)

    is_date = _is_date(cells)
    if is_date and not keep:
        return LeftOut("it holds dates or times")
    numbers = None if categorical or is_date or _is_padded_code(cells) else reader.read(column)
    if numbers is not None:
        if np.isnan(numbers).all():
            return LeftOut("it has no values that are numbers or text")
        if not keep and _DATE_NAME.fullmatch(_words(grid.names[column])) and np.nanmin(numbers) > _FIRST_SERIAL_DATE:
            return LeftOut("it holds dates or times")
        unnamed_first = column == 0 and grid.names[0] in _UNNAMED and any(grid.names)
        if not keep and (_is_counter(numbers) or (unnamed_first and _are_distinct_integers(numbers))):
            return LeftOut("it is a row counter", is_id=True)
        return Column(numbers, unit=reader.units.get(column, ""))

    distinct, filled = _count_distinct(cells)
    if not keep:
        sample = as_text(cells[:_SAMPLE_CELLS])
        if distinct > _MANY_LEVELS and matching(sample, r"(\S+\s+){5}\S").mean() > 0.5:
            return LeftOut("it is free text")
        if distinct == filled > 2 or distinct > max(_MANY_LEVELS, filled / 2):
            return LeftOut(f"its text is {'' if distinct == filled else 'mostly '}different in every row", True)
    limits.LEVELS.check(distinct, f"{grid.title(column)} in {grid.source}, with {distinct:,} values,")
    levels = read_levels(cells, markers)
    if not levels.names:
        return LeftOut("it has no values that are numbers or text")
    return Column(np.where(levels.codes < 0, np.nan, levels.codes), tuple(levels.names))


def _count_distinct(cells: pa.Array) -> tuple[int, int]:
    """The number of different values, and of rows that hold one."""
    text = as_text(cells)
    filled = text.filter(pc.invert(pc.match_substring_regex(text, r"^\s*(\?|NA)?\s*$")))
    return len(filled.unique()), len(filled)


def _is_date(cells: pa.Array) -> bool:
    if not pa.types.is_string(cells.type):
        return False
    sample = [cell for cell in map(str.strip, cells[:_SAMPLE_CELLS].to_pylist()) if cell.lower() not in GAPS]
    return sum(re.match(DATE, cell) is not None for cell in sample[:20]) > len(sample[:20]) / 2


def _is_padded_code(cells: pa.Array) -> bool:
    """Postal codes and the like, such as 02134."""
    if not pa.types.is_string(cells.type):
        return False
    sample = [cell for cell in cells[:_SAMPLE_CELLS].to_pylist() if cell.isdecimal()]
    return any(len(cell) >= 5 and cell[0] == "0" for cell in sample) and len(set(map(len, sample))) == 1


def _are_distinct_integers(numbers: np.ndarray) -> bool:
    head = numbers[:_SAMPLE_CELLS]
    return all((part == part.round()).all() and np.diff(np.sort(part)).all() for part in (head, numbers))


def _is_counter(numbers: np.ndarray) -> bool:
    """Consecutive whole numbers in any order, or nearly consecutive ones in order, as after removing rows."""
    if len(numbers) < _FEWEST_COUNTED or not np.isfinite(numbers[0]) or not _are_distinct_integers(numbers):
        return False
    steps = np.diff(numbers)
    in_order = (steps > 0).all() or (steps < 0).all()
    return bool(np.ptp(numbers) < (1.5 if in_order else 1.1) * len(numbers))
