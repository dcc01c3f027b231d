"""The columns that are no features: why, what the user is told, and what the leak checks get of them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from heldout.core.errors import HeldoutError, listing
from heldout.data.card import Remarks
from heldout.data.columns.dates import holds_dates, read_dates
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.roles import Roles
from heldout.data.readers.cells import Cells

_MOST_LISTED = 20


@dataclass(frozen=True)
class LeftOut:
    """Why a column is no feature."""

    kind: Literal["id", "counter", "dates", "empty"]
    reason: str  # completes "Left out NAME: "
    override: str = "`keep` overrides"

    @property
    def is_id(self) -> bool:
        """Whether the column tells rows apart."""
        return self.kind in ("id", "counter")


@dataclass(frozen=True)
class UnusedColumn:
    """A column that was left out, or that the dataset's `drop` lists, as the checks for data leakage get it."""

    position: int  # in the source, from 0
    name: str
    kind: Literal["id", "counter", "dates", "dropped"]
    cells: pa.Array  # as read, one for each row of the table
    numbers: np.ndarray | None  # its numbers, or its dates as days, with NaN for a gap; None for other text


def remark_on_left_out(cells: Cells, left_out: dict[int, LeftOut], remarks: Remarks) -> None:
    """Name each column and its reason. An id is a finding, since a model could have learned the label from it."""
    names_by_reason: dict[LeftOut, list[str]] = {}
    for j, why in sorted(left_out.items()):
        names_by_reason.setdefault(why, []).append(cells.title(j))
    for why, names in names_by_reason.items():
        override = f" ({why.override})" if why.override else ""
        for name in names if len(names) <= 3 else [f"each of {listing(names, _MOST_LISTED)}"]:
            (remarks.findings if why.is_id else remarks.notes).append(f"Left out {name}: {why.reason}{override}.")


def unused_columns(reader: NumberReader, left_out: dict[int, LeftOut], roles: Roles) -> list[UnusedColumn]:
    """The columns that were left out or dropped. They may still tell whose a row is, or when it was recorded."""
    cells = reader.cells
    kinds: dict[int, Literal["id", "counter", "dates", "dropped"]]
    kinds = {j: why.kind for j, why in left_out.items() if why.kind != "empty"}
    kinds |= {j: "dropped" for j in roles.drop if j not in roles.reserved}
    unused = []
    for j, kind in kinds.items():
        numbers = reader.plain(j)
        with suppress(HeldoutError):  # a column that no model sees need not be readable
            if numbers is None and holds_dates(cells.columns[j]):
                numbers = read_dates(cells, j, reader.markers)[0]
            elif kind in ("counter", "dates"):
                numbers = reader.read(j)
        unused.append(UnusedColumn(j, cells.title(j), kind, cells.columns[j], numbers))
    return unused
