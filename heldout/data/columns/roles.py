"""The columns that a dataset's keys name."""

from collections.abc import Sequence
from dataclasses import dataclass

from heldout.core.config import ColumnName, Dataset
from heldout.core.errors import HeldoutError
from heldout.data.columns.faults import Faults
from heldout.data.readers.cells import Cells
from heldout.data.readers.names import find_column

_LISTS = ("drop", "keep", "categorical", "numeric")
# Keys that cannot name the same column.
_CONFLICTS = [
    *((key, "label") for key in ("group", "time", "drop", "keep", "subgroups")),
    ("drop", "keep"),
    ("numeric", "categorical"),
]


@dataclass(frozen=True)
class Roles:
    """Columns by their positions, counted from 0."""

    label: int
    group: int | None
    time: int | None
    drop: list[int]
    keep: list[int]
    categorical: list[int]
    numeric: list[int]
    subgroups: list[int]

    def is_wanted(self, column: int) -> bool:
        """Whether the user asked for the column as a feature, whatever it looks like."""
        return column in self.keep or column in self.categorical or column in self.numeric

    def may_be_feature(self, column: int) -> bool:
        """Whether the column has no other role."""
        return column in self.keep or column not in (self.label, self.group, self.time, *self.drop)


def find_roles(cells: Cells, dataset: Dataset, subgroups: Sequence[ColumnName], where: str) -> Roles:
    """`where` is the dataset's key, for errors."""
    single = {key: getattr(dataset, key) for key in ("label", "group", "time")}
    wanted = {key: [] if name is None else [name] for key, name in single.items()}
    wanted |= {key: getattr(dataset, key) for key in _LISTS} | {"subgroups": list(subgroups)}
    paths = {key: "score.subgroups" if key == "subgroups" else f"{where}.{key}" for key in wanted}

    found: dict[str, list[int]] = {key: [] for key in wanted}
    faults = Faults()
    for key, names in wanted.items():
        for name in names:
            with faults.noting():
                found[key].append(find_column(cells.names, name, paths[key], cells.source))
    faults.stop_if_any()
    for key, other in _CONFLICTS:
        if both := sorted({*found[key]} & {*found[other]}):
            role = "the label" if other == "label" else f"listed under `{other}`"
            raise HeldoutError(f"{paths[key]} lists {cells.title(both[0])}, which is {role}. Take it out.")
    group, time = (next(iter(found[key]), None) for key in ("group", "time"))
    return Roles(found["label"][0], group, time, **{key: found[key] for key in (*_LISTS, "subgroups")})
