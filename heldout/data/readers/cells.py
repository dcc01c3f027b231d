"""What goes into a reader, and what comes out of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from heldout.core import limits
from heldout.data.readers.names import fold, title


@dataclass(frozen=True)
class Hints:
    """What is known of a file before it is read: the dataset's keys and, for new rows, what the study's table held."""

    source: str  # the file's name, for errors
    header: bool | None = None
    separator: str | None = None
    sheet: int | str | None = None
    label: int | str | None = None
    encoding: str | None = None
    names: tuple[str, ...] = ()  # column names that the header should hold
    sheet_may_lack: bool = False  # whether a workbook without `sheet` is read as if no sheet had been named
    # The study's levels by column name, with () for a column of numbers. They tell whether the study read a
    # Stata or SPSS column by its value labels or by its codes.
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def folded_names(self) -> set[str]:
        """The `names` by which a header can be recognised. Digits could as well be data, and are left out."""
        return {fold(name) for name in self.names if not name.isdecimal()}


def _row_number(row: int) -> str:
    return f"row {row + 1:,}"


@dataclass(frozen=True)
class Cells:
    """A table as its source holds it.

    Each column is an Arrow array of text (with "" for an empty cell, never a null), of numbers, or of declared
    categories (a dictionary array). Dates and booleans arrive as text.
    """

    source: str  # the file's name, for errors
    names: list[str]  # "" where the file gives no name
    columns: list[pa.Array]
    locate: Callable[[int], str] = _row_number  # where a user would look for a row, such as "line 12"
    notes: list[str] = field(default_factory=list)  # these reach the report, so they never quote a cell
    separator: str | None = None
    decimal_mark: str | None = None  # only where the format fixes it
    # Where the source is a DataFrame, `frame.iloc[:, j]` is `columns[j]` with the user's own dtype and values.
    # Its rows count from 0, and its column names are the user's, which `names` holds as tidied text.
    frame: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def title(self, column: int) -> str:
        """A column's name, or its position where it has none."""
        return title(self.names, column)

    def point_at(self, column: int, flagged: np.ndarray) -> str:
        """The place and the content of a column's first flagged cell, to start an error with."""
        row = int(flagged.argmax())
        value = self.columns[column][row].as_py()
        name = self.names[column][:60]
        cell = "" if value is None else str(value)[:60]
        return f"{self.locate(row)} of {self.source}, column {repr(name) if name else column + 1}: {cell!r}"

    def take(self, rows: np.ndarray) -> "Cells":
        """The rows with these numbers, which must be in rising order."""
        if len(rows) == len(self):
            return self
        columns = [column.take(rows) for column in self.columns]
        frame = None if self.frame is None else self.frame.take(rows).reset_index(drop=True)
        return replace(self, columns=columns, frame=frame, locate=lambda row: self.locate(int(rows[row])))


def check_size(rows: int, columns: int, source: str) -> None:
    """Refuse a table past the limits, before it is laid out in memory."""
    limits.ROWS.check(rows, source)
    limits.COLUMNS.check(columns, source)
    limits.CELLS.check(rows * columns, source)
