"""A file's cells by column, before they are given a meaning."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from heldout.base import limits
from heldout.base.columnar import to_arrow
from heldout.readers.names import title


@dataclass(frozen=True)
class Hints:
    """What is known of a file before it is read."""

    source: str  # as errors name it
    header: bool | None = None
    separator: str | None = None
    sheet: int | str | None = None
    label: int | str | None = None
    names: tuple[str, ...] = ()  # some that the header should hold
    sheet_may_lack: bool = False  # fall back on the first sheet if there is no `sheet`


def _by_number(row: int) -> str:
    return f"row {row + 1:,}"


@dataclass(frozen=True)
class Cells:
    source: str
    names: list[str]  # empty where the file gives none
    columns: list[pa.Array]  # text without nulls, unless the format has types
    locate: Callable[[int], str] = _by_number  # where a user would look for a row, such as "line 12"
    notes: list[str] = field(default_factory=list)
    separator: str | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def title(self, column: int) -> str:
        return title(self.names, column)

    def take(self, rows: np.ndarray) -> "Cells":
        if len(rows) == len(self):
            return self
        columns = [column.take(to_arrow(rows)) for column in self.columns]
        return replace(self, columns=columns, locate=lambda row: self.locate(int(rows[row])))


def check_size(rows: int, columns: int, source: str) -> None:
    limits.ROWS.check(rows, source)
    limits.COLUMNS.check(columns, source)
    limits.CELLS.check(rows * columns, source)
