"""Find the columns that params.yaml names, and refuse keys that contradict each other."""

from dataclasses import dataclass
from functools import cached_property

from heldout.core.config import Dataset, OtherColumns
from heldout.core.errors import HeldoutError
from heldout.data.columns.faults import Faults
from heldout.data.readers.cells import Cells
from heldout.data.readers.names import find_column

_SINGLE_KEYS = ("label", "group", "time", "weight")
_LIST_KEYS = ("drop", "keep", "categorical", "numeric", "text", "zero_is_missing")
# Pairs of keys that cannot name the same column.
_CONFLICTS = [
    *((key, "label") for key in ("group", "time", "weight", "folds", "drop", "keep", "text", "subgroups")),
    ("drop", "keep"),
    ("numeric", "categorical"),
    *(("text", key) for key in ("numeric", "categorical", "drop")),
]


@dataclass(frozen=True)
class Roles:
    """The columns that each key names, by their positions from 0."""

    label: int
    group: int | None
    time: int | None
    weight: int | None
    folds: int | None
    supplied: dict[str, int]  # by the name of the model whose predictions they hold
    drop: list[int]
    keep: list[int]
    categorical: list[int]
    numeric: list[int]
    text: list[int]
    zero_is_missing: list[int]
    subgroups: list[int]

    @cached_property
    def wanted(self) -> set[int]:
        """The columns that the user asked for as features, whatever they look like."""
        return {*self.keep, *self.categorical, *self.numeric, *self.text}

    @cached_property
    def reserved(self) -> set[int | None]:
        """The columns with a role of their own."""
        return {self.label, self.group, self.time, self.weight, self.folds, *self.supplied.values()}

    def may_be_feature(self, column: int) -> bool:
        """Whether the column has no other role, or is listed under `keep` all the same."""
        return column in self.keep or not (column in self.reserved or column in self.drop)


def find_roles(cells: Cells, dataset: Dataset, other_columns: OtherColumns, where: str) -> Roles:
    """`where` is the dataset's key, for errors."""
    single = {key: getattr(dataset, key) for key in _SINGLE_KEYS} | {"folds": other_columns.folds}
    lists = {key: getattr(dataset, key) for key in _LIST_KEYS} | {"subgroups": other_columns.subgroups}
    names = {key: [] if name is None else [name] for key, name in single.items()} | lists
    paths = {key: f"{where}.{key}" for key in names} | {"folds": "split.column", "subgroups": "score.subgroups"}

    found: dict[str, list[int]] = {key: [] for key in names}
    supplied = {}
    with Faults() as faults:
        for key in names:
            for name in names[key]:
                with faults.noting():
                    found[key].append(find_column(cells.names, name, paths[key], cells.source))
        for model, name in other_columns.supplied.items():
            with faults.noting():
                supplied[model] = find_column(cells.names, name, f"the `column` of {model}", cells.source)
                if supplied[model] in found["label"]:
                    raise HeldoutError(f"the `column` of {model} is the label. Name the column of its predictions.")

    for key, other in _CONFLICTS:
        if both := sorted({*found[key]} & {*found[other]}):
            role = "the label" if other == "label" else f"listed under `{other}`"
            raise HeldoutError(f"{paths[key]} lists {cells.title(both[0])}, which is {role}. Take it out.")
    group, time, weight, folds = (next(iter(found[key]), None) for key in ("group", "time", "weight", "folds"))
    return Roles(found["label"][0], group, time, weight, folds, supplied, **{key: found[key] for key in lists})
