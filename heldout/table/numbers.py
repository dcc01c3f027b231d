"""Read a column as numbers: with either decimal mark, thousands separators, a unit, and gaps."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.base.columnar import text_to_arrow, to_arrow, to_flags, to_numpy
from heldout.base.errors import HeldoutError
from heldout.readers.cells import Cells
from heldout.readers.spelling import NUMBER, NUMBER_GAPS, WITH_UNIT
from heldout.table.levels import as_number, as_text, level_key

LARGEST = 1e100
_SAMPLE_CELLS = 50_000
_FEW_LEVELS = 12


def matching(words: pa.Array, pattern: str) -> np.ndarray:
    return to_flags(pc.match_substring_regex(words, pattern))


class NumberReader:
    """Reads the columns of one grid, so that a cell like 1,234 can take its meaning from the rest of the file."""

    def __init__(self, grid: Cells, missing_markers: Collection[str], usual_mark: str | None = None):
        self.grid = grid
        self.units: dict[int, str] = {}  # what the cells of each column read so far were written with, such as kg
        gaps = NUMBER_GAPS | {marker.strip().lower() for marker in missing_markers}
        self._gaps = text_to_arrow({spell(gap) for gap in gaps for spell in (str, str.upper, str.title)})
        self._gap_numbers = [n for marker in missing_markers if (n := as_number(level_key(marker))) is not None]
        rows = max(10, _SAMPLE_CELLS // len(grid.columns))
        heads = [column[:rows] for column in grid.columns if pa.types.is_string(column.type)]
        cells = _normalised(pa.concat_arrays(heads).unique()) if heads else text_to_arrow([])
        self.mark = _evident_mark(cells) or usual_mark

    def plain(self, column: int) -> np.ndarray | None:
        """The column if a machine could have written it: decimal points, the usual gaps, and nothing else."""
        cells = self.grid.columns[column]
        if pa.types.is_dictionary(cells.type):
            return None
        if not pa.types.is_string(cells.type):
            # By way of text, a single-precision 0.1 becomes 0.1 and not 0.10000000149.
            cells = cells.cast(pa.string()) if cells.type == pa.float32() else cells
            return to_numpy(pc.coalesce(cells.cast(pa.float64(), safe=False), to_arrow(np.array([np.nan]))[0]))
        try:
            for part in (cells[:50], cells):  # a failing cast is slow, so try a few cells first
                numbers = pc.if_else(pc.is_in(part, self._gaps), text_to_arrow(["nan"])[0], part).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        dot_may_group = self.mark == "," or (self.mark is None and self.grid.separator == ";")
        return None if dot_may_group and matching(cells, r"\.").any() else to_numpy(numbers)

    def read(self, column: int, must_be_numbers: bool = False) -> np.ndarray | None:
        """The column with NaN for gaps, or None if it holds categories or text."""
        numbers = self.plain(column)
        if numbers is None:
            if pa.types.is_dictionary(self.grid.columns[column].type) and not must_be_numbers:
                return None
            numbers = self._parse(column, must_be_numbers)
        if numbers is None:
            return None
        if self._gap_numbers:
            numbers = np.where(np.isin(numbers, self._gap_numbers), np.nan, numbers)
        if (too_large := np.abs(numbers) > LARGEST).any():
            raise self._fault(column, too_large, f"is past the limit of {LARGEST:g}. Correct it, or empty the cell.")
        return numbers

    def _parse(self, column: int, must_be_numbers: bool) -> np.ndarray | None:
        encoded = as_text(self.grid.columns[column]).dictionary_encode()
        index = to_numpy(encoded.indices)
        counts = np.bincount(index, minlength=len(encoded.dictionary))
        words = _normalised(encoded.dictionary)
        filled = ~to_flags(pc.is_in(pc.utf8_lower(words), self._gaps))
        if (filled & ~matching(words, r"^\(")).any():
            words = pc.replace_substring_regex(words, r"^\((\D?[\d., ]+\D?)\)$", r"-\1")  # as accountants write
        units = _units(words, filled)
        if len(units) > 1 and filled.sum() > _FEW_LEVELS:
            odd = matching(words, _with_unit(*units[1]))[index]
            raise self._fault(column, odd, "has another unit than most of the column. Convert all to one.")
        # A few values such as 1A and 2A are codes.
        if len(units) == 1 and (must_be_numbers or filled.sum() > _FEW_LEVELS or not matching(words, r"\d\pL").any()):
            self.units[column] = "".join(units[0])
            # The mark stays on a cell without the unit, which is then no number.
            words = pc.replace_substring_regex(words, r"(?s)^(.*)$", r"!\1")
            words = pc.replace_substring_regex(words, "^!" + _with_unit(*units[0])[1:], r"\1\2")

        mark = _evident_mark(words) or self.mark
        if mark is None:
            # Every cell with a mark fits both. That changes only the unit, unless other cells have none.
            marked = matching(words, NUMBER["."]) & matching(words, "[.,]")
            mark = "," if self.grid.separator != "," and (marked & matching(words, ",")).any() else "."
            in_doubt = marked.any() and (mark == "," or self.grid.separator == ";")
            if in_doubt and matching(words, r"^[+-]?[1-9]\d*$").any():
                raise self._fault(
                    column, marked[index], "may have a decimal or a thousands separator. Save the file without "
                    "thousands separators and with decimal points, or as xlsx."
                )  # fmt: skip
        good = filled & matching(words, NUMBER[mark])
        if mark == ",":
            # Spreadsheets turn 22.88 into 22.880.000.000, so a few cells with dots among many without are faults.
            dotted = good & matching(words, r"^[^,]*\.[^,]*$")
            if counts[dotted].sum() < 0.3 * counts[good].sum() and matching(words, r",|\..*\.").any():
                good &= ~dotted

        if (bad := filled & ~good).any():
            if not must_be_numbers and _are_categories(words, counts, good, bad):
                return None
            raise self._fault(
                column, bad[index], "is not a number like the column's other cells. Correct it, or list it under "
                "`missing_markers`" + ("." if must_be_numbers else ", or the column under `categorical` or `drop`.")
            )  # fmt: skip
        digits = pc.replace_substring_regex(words.take(to_arrow(good.nonzero()[0])), rf"[^0-9eE+\-{mark}]", "")
        numbers = np.full(len(words), np.nan)
        numbers[good] = to_numpy(pc.replace_substring(digits, ",", ".").cast(pa.float64()))
        return numbers[index]

    def _fault(self, column: int, rows: np.ndarray, problem: str) -> HeldoutError:
        row = int(rows.argmax())
        cell = str(self.grid.columns[column][row].as_py())[:60]
        name = self.grid.names[column]
        place = f"{self.grid.locate(row)} of {self.grid.source}, column {repr(name) if name else column + 1}"
        return HeldoutError(f"{place}: {cell!r} {problem}")


def _normalised(words: pa.Array) -> pa.Array:
    """With ordinary digits, spaces and minus signs."""
    if not pc.all(pc.string_is_ascii(words)).as_py():
        words = pc.replace_substring(pc.utf8_normalize(words, "NFKC"), "\u2212", "-")
    return pc.utf8_trim_whitespace(words)


def _evident_mark(words: pa.Array) -> str | None:
    """The decimal mark, by the cells that can be read in only one way."""
    point, comma = matching(words, NUMBER["."]), matching(words, NUMBER[","])
    points = np.count_nonzero(point & ~comma)
    commas = np.count_nonzero(comma & ~point & matching(words, ","))
    return "," if commas > points else "." if points else None


def _units(words: pa.Array, filled: np.ndarray) -> list[tuple[str, ...]]:
    """What stands before and after the number in nearly all cells, commonest first; nothing if it varies freely."""
    sample = words.take(to_arrow(filled.nonzero()[0][:200])).to_pylist()
    found = Counter(match.groups("") for word in sample if (match := WITH_UNIT.fullmatch(word)))
    units = {unit: count for unit, count in found.most_common() if any(unit) and not re.fullmatch(r"[eE]\d+", unit[1])}
    spaced = sum(" " in word or not word[-1:].isalpha() or word[-2:].isalpha() for word in sample) > len(sample) / 2
    return list(units) if sum(units.values()) >= 0.8 * len(sample) and len(units) <= (3 if spaced else 1) else []


def _with_unit(before: str, after: str) -> str:
    return rf"^([+-]?)\Q{before}\E ?([^\pL]*?) ?\Q{after}\E$"


def _are_categories(words: pa.Array, counts: np.ndarray, good: np.ndarray, bad: np.ndarray) -> bool:
    """Whether a column that is not all numbers is text, rather than numbers with a few faulty cells."""
    bad_share = counts[bad].sum() / counts[good | bad].sum()
    wordy = bad & matching(words, r"\pL|\+$|^[<>]|^\d+ ?- ?\d+$")
    if (good | bad).sum() <= _FEW_LEVELS:
        # A scale such as 1, 2, 3, 4+ uses its words again and again.
        is_scale = (wordy == bad).all() and bad_share >= 0.05 and counts[bad].max() > 2
        return bool(is_scale or bad_share > 0.5)
    if good.sum() <= _FEW_LEVELS:
        return bool(bad_share > 0.5)
    # Codes such as ticket numbers mix many numbers with many different words.
    return bool(bad_share > 0.2 and (bad & matching(words, r"\pL")).sum() > _FEW_LEVELS)
