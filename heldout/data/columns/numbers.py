"""Read a column as numbers: with either decimal mark, thousands separators, a unit, and gaps."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core.errors import HeldoutError
from heldout.data.columns.faults import NotNumbers
from heldout.data.columns.levels import FEW_LEVELS, as_number, level_key
from heldout.data.columns.units import find_units, without_multiples, without_unit
from heldout.data.readers.cells import Cells
from heldout.data.readers.spelling import CURRENCY, NUMBER, NUMBER_GAPS
from heldout.data.readers.typed import as_text, distinct_words, matching, normalised, to_floats, without_accounting

_LARGEST = 1e100  # so that squares and their sums do not overflow
_SAMPLE_CELLS = 50_000  # enough to tell a file's decimal mark
_INFINITIES = {"inf": np.inf, "-inf": -np.inf}


class NumberReader:
    """Reads the columns of one source, so that a cell like 1,234 can take its meaning from the rest of the file.

    `markers` are the dataset's `missing_markers`. `mark` is the file's decimal mark, or else `usual_mark`, or None.
    """

    def __init__(self, cells: Cells, missing_markers: Collection[str], usual_mark: str | None = None):
        self.cells, self.markers = cells, tuple(missing_markers)
        self.units: dict[int, str] = {}  # what the cells of each column read so far were written with, such as kg
        gaps = NUMBER_GAPS | {marker.strip().lower() for marker in missing_markers}
        self._gaps = pa.array({spell(gap) for gap in gaps for spell in (str, str.upper, str.title)})
        keys = map(level_key, missing_markers)
        self._gap_numbers = [number for key in keys if (number := _INFINITIES.get(key, as_number(key))) is not None]
        self.mark = cells.decimal_mark or _evident_mark(_sample_of_words(cells)) or usual_mark
        self._last_plain: dict[int, np.ndarray | None] = {}

    def take(self, rows: np.ndarray) -> "NumberReader":
        """A reader of some of the rows."""
        return self if len(rows) == len(self.cells) else NumberReader(self.cells.take(rows), self.markers, self.mark)

    def plain(self, j: int) -> np.ndarray | None:
        """Column `j` if a program could have written it: decimal points, the usual gaps, and nothing else."""
        if j not in self._last_plain:  # deciding what a column is asks this several times in a row
            self._last_plain = {j: self._cast(j)}
        return self._last_plain[j]

    def _cast(self, j: int) -> np.ndarray | None:
        column = self.cells.columns[j]
        if pa.types.is_dictionary(column.type):
            return None
        if not pa.types.is_string(column.type):
            # By way of text, a single-precision 0.1 becomes 0.1 and not 0.10000000149.
            return to_floats(column.cast(pa.string()) if column.type == pa.float32() else column)
        try:
            for part in (column[:50], column):  # a failing cast is slow, so try a few cells first
                numbers = pc.if_else(pc.is_in(part, self._gaps), "nan", part).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        # Where decimals have commas, the dot in 1.200 separates thousands.
        dot_may_group = self.mark == "," or (self.mark is None and self.cells.separator == ";")
        return None if dot_may_group and matching(column, r"\.").any() else numbers.to_numpy()

    def read(self, j: int) -> np.ndarray | None:
        """Column `j` with NaN for gaps, or None if it holds categories or text."""
        return None if pa.types.is_dictionary(self.cells.columns[j].type) else self._read(j, may_be_text=True)

    def read_even_if_declared(self, j: int) -> np.ndarray | None:
        """As `read`, but categories that the source declares, as a pandas categorical does, may be numbers too."""
        return self._read(j, may_be_text=True)

    def require(self, j: int) -> np.ndarray:
        """Column `j` with NaN for gaps. Any other cell is a fault."""
        numbers = self._read(j, may_be_text=False)
        assert numbers is not None
        return numbers

    def require_in_unit(self, j: int, study_unit: str) -> np.ndarray:
        """As `require`, for new rows. A bare number is taken to be in the study's unit, but 30% may be 30 or 0.3."""
        numbers, unit = self.require(j), self.units.get(j, "")
        if unit != study_unit and (unit or study_unit == "%") and not np.isnan(numbers).all():
            here, there = (f"in {text}" if text else "as bare numbers" for text in (unit, study_unit))
            raise HeldoutError(
                f"{self.cells.source} gives {self.cells.title(j)} {here}, but the study's table gives it {there}. "
                "Write it the same way."
            )
        return numbers

    def _read(self, j: int, may_be_text: bool) -> np.ndarray | None:
        numbers = self.plain(j)
        if numbers is None:
            numbers = self._parse(j, may_be_text)
        if numbers is None:
            return None
        if self._gap_numbers:
            numbers = np.where(np.isin(numbers, self._gap_numbers), np.nan, numbers)
        if (too_large := np.abs(numbers) > _LARGEST).any():
            raise self._not_numbers(j, too_large, f"is past the limit of {_LARGEST:g} for a number.")
        return numbers

    def _parse(self, j: int, may_be_text: bool) -> np.ndarray | None:
        """Numbers as people write them. With `may_be_text`, None for a column of categories or text."""
        words, index = distinct_words(self.cells.columns[j])
        words = normalised(words)
        counts = np.bincount(index, minlength=len(words))
        filled = ~pc.is_in(pc.utf8_lower(words), self._gaps).to_numpy(zero_copy_only=False)
        if (filled & ~matching(words, r"^\(")).any():
            words = without_accounting(words)
        words, multiples = without_multiples(words, filled, may_be_text)
        words = self._without_unit(j, words, filled, index, may_be_text)
        mark = self.cells.decimal_mark or _evident_mark(words) or self.mark or self._likelier_mark(j, words, index)

        good = filled & matching(words, NUMBER[mark])
        if mark == ",":
            # Spreadsheets turn 22.88 into 22.880.000.000, so a few cells with dots among many without are faults.
            dotted = good & matching(words, r"^[^,]*\.[^,]*$")
            if counts[dotted].sum() < 0.3 * counts[good].sum() and matching(words, r",|\..*\.").any():
                good &= ~dotted
        if (bad := filled & ~good).any():
            if may_be_text and _are_categories(words, counts, good, bad):
                return None
            raise self._not_numbers(j, bad[index], "is not a number like the column's other cells.")

        digits = pc.replace_substring_regex(words.filter(good), rf"[^0-9eE+\-{mark}]", "")
        numbers = np.full(len(words), np.nan)
        numbers[good] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
        # In floating point, 4.1 times a million falls just short of 4,100,000.
        multiplied = np.round(numbers.clip(-_LARGEST, _LARGEST) * multiples)
        return np.where(multiples > 1, multiplied, numbers)[index]

    def _without_unit(
        self, j: int, words: pa.Array, filled: np.ndarray, index: np.ndarray, may_be_text: bool
    ) -> pa.Array:
        """The words without the unit that they share, which is noted in `units`."""
        units, has_many_values = find_units(words, filled), filled.sum() > FEW_LEVELS
        if len(units) > 1 and has_many_values:
            place = self.cells.point_at(j, matching(words, units[1].pattern)[index])
            raise HeldoutError(f"{place} has another unit than most of the column. Convert all to one.")
        are_codes = may_be_text and not has_many_values and matching(words, r"\d\pL").any()  # such as 1A and 2A
        if len(units) != 1 or are_codes:
            return words
        self.units[j] = "".join(units[0])
        return without_unit(words, units[0])

    def _likelier_mark(self, j: int, words: pa.Array, index: np.ndarray) -> str:
        """The decimal mark of a column in which every cell, such as 1,200, can be read in both ways.

        The choice changes only the column's scale, unless some cells have no mark. Then it is not guessed.
        """
        marked = matching(words, NUMBER["."]) & matching(words, "[.,]")
        has_commas, separator = (marked & matching(words, ",")).any(), self.cells.separator
        if has_commas and (separator == "," or re.search(CURRENCY, self.units.get(j, ""))):
            return "."
        # A file that is not separated by commas may well use them for decimals. A DataFrame gives no such hint.
        mark = "," if has_commas and separator is not None else "."
        in_doubt = has_commas or (marked.any() and separator == ";")
        if in_doubt and matching(words, r"^[+-]?[1-9]\d*$").any():
            raise HeldoutError(
                f"{self.cells.point_at(j, marked[index])} may have a decimal or a thousands separator. "
                "Save the file without thousands separators and with decimal points, or as xlsx."
            )
        return mark

    def _not_numbers(self, j: int, rows: np.ndarray, problem: str) -> NotNumbers:
        words = as_text(self.cells.columns[j].filter(rows)).unique()[:20].to_pylist()
        message = f"{self.cells.point_at(j, rows)} {problem}"
        return NotNumbers(message, self.cells.title(j), [word.strip() for word in words])


def _sample_of_words(cells: Cells) -> pa.Array:
    """The different cells of text in some rows that are drawn from all over the table."""
    count = min(len(cells), max(10, _SAMPLE_CELLS // len(cells.columns)))
    rows = pa.array(np.random.default_rng(0).choice(len(cells), count, replace=False))
    samples = [column.take(rows) for column in cells.columns if pa.types.is_string(column.type)]
    return normalised(pa.chunked_array(samples, pa.string()).unique())


def _evident_mark(words: pa.Array) -> str | None:
    """The decimal mark, by the cells that can be read in only one way."""
    point, comma = matching(words, NUMBER["."]), matching(words, NUMBER[","])
    points = np.count_nonzero(point & ~comma)
    commas = np.count_nonzero(comma & ~point & matching(words, ","))
    return "," if commas > points else "." if points else None


def _are_categories(words: pa.Array, counts: np.ndarray, are_numbers: np.ndarray, are_other: np.ndarray) -> bool:
    """Whether a column that is not all numbers holds categories or text, rather than numbers with a few faulty cells.

    `counts` gives the rows of each word, and the flags divide the words that are no gaps.
    """
    other_share = counts[are_other].sum() / counts[are_numbers | are_other].sum()
    # Diagnoses are numbered, except for some such as V22 and E880.
    if are_other.sum() > 1 and matching(words, r"^[A-Z]\d{2,4}(\.\d+)?$")[are_other].all():
        return True
    # A scale such as 1, 2, 3, 4+ has few values, and uses its words again and again.
    if (are_numbers | are_other).sum() <= FEW_LEVELS:
        are_steps = matching(words, r"\pL|\+$|^[<>]|^\d+ ?- ?\d+$")[are_other].all()
        if are_steps and other_share >= 0.05 and counts[are_other].max() > 2:
            return True
    if are_numbers.sum() <= FEW_LEVELS:
        return bool(other_share > 0.5)
    # Codes such as ticket numbers mix many numbers with many different words.
    return bool(other_share > 0.2 and (are_other & matching(words, r"\pL")).sum() > FEW_LEVELS)
