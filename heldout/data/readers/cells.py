"""A file's cells by column, before they are given a meaning."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from heldout.core import limits
from heldout.data.readers.names import title

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Hints:
    """What is known of a file before it is read."""

    source: str  # as errors name it
    header: bool | None = None
    separator: str | None = None
    sheet: int | str | None = None
    label: int | str | None = None
    encoding: str | None = None
    names: tuple[str, ...] = ()  # some that the header should hold
    sheet_may_lack: bool = False  # fall back on the first sheet if there is no `sheet`


def _by_number(row: int) -> str:
    return f"row {row + 1:,}"


@dataclass(frozen=True)
class Cells:
    """A table as its source holds it. A column is text, numbers, or declared categories (a dictionary)."""

    source: str
    names: list[str]  # empty where the file gives none
    columns: list[pa.Array]  # text without nulls, unless the format has types
    locate: Callable[[int], str] = _by_number  # where a user would look for a row, such as "line 12"
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    decimal_mark: str | None = None  # where the format settles it
    # Where the source is a DataFrame: `frame.iloc[:, j]` is `columns[j]` with the user's own dtype and values.
    # Its rows count from 0, and its column names are the user's, which `names` holds as tidied text.
    frame: "pd.DataFrame | None" = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def title(self, column: int) -> str:
        """A column's name, or its position where it has none."""
        return title(self.names, column)

    def point_at(self, column: int, flagged: np.ndarray) -> str:
        """The place and the content of a column's first flagged cell, to start an error with."""
        row = int(flagged.argmax())
        name, cell = self.names[column][:60], str(self.columns[column][row].as_py())[:60]
        return f"{self.locate(row)} of {self.source}, column {repr(name) if name else column + 1}: {cell!r}"

    def take(self, rows: np.ndarray) -> "Cells":
        """Some of the rows, in their order."""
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
