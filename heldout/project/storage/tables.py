"""The prepared table. Its numbers are one Parquet file, in which the external rows follow the study's.

`root` is the folder that the paths start from: the study's own, or that of a saved study.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from heldout.core.files import read_json, write_json
from heldout.core.schema import Schema
from heldout.core.table import Table
from heldout.data.card import Card
from heldout.project import paths
from heldout.project.storage.annex import save_annex, with_annex
from heldout.project.storage.given import save_given, with_given
from heldout.project.storage.parquet import read_note, read_parts, write_parts
from heldout.project.storage.salt import salt
from heldout.tasks import TASKS

_ROWS_PER_PART = 2**17
# The fields of a Table that may be None, with the type that each is stored in.
_OPTIONAL = {"groups": np.int32, "times": np.float64, "weights": np.float64, "folds": np.int32}


@dataclass(frozen=True)
class _Side:
    """The study's rows, or the external ones."""

    rows: int
    optional: list[str]  # those of _OPTIONAL that it has
    grouped_by: str
    dated: bool


@dataclass(frozen=True)
class _Note:
    """What the file says of itself."""

    task: str
    schema: Schema
    supplied: list[str]  # the models whose predictions the table holds
    sides: list[_Side]


def save_prepared(table: Table, card: Card, root: Path = Path()) -> None:
    """Write all that the `prepare` stage makes."""
    save_table(table, root / paths.TABLE)
    save_given(table, root / paths.GIVEN)
    table_salt = salt(root)
    save_annex(table, root / paths.ANNEX, table_salt)
    write_json(root / paths.CARD, vars(card) | {"salt": table_salt})


def load_card(root: Path = Path()) -> Card:
    return read_json(root / paths.CARD, Card)


def load_for_training(root: Path = Path()) -> Table:
    """The table with its features in both forms: as numbers, and as they were given."""
    return with_given(load_table(root / paths.TABLE), root / paths.GIVEN)


def load_for_scoring() -> Table:
    """The table with its ids and subgroups, and without its features."""
    return with_annex(load_table(with_values=False), paths.ANNEX)


def save_table(table: Table, path: Path) -> None:
    """Write the table's columns of numbers."""
    tables = table.with_external()
    sides = [
        _Side(len(t.target), [name for name in _OPTIONAL if getattr(t, name) is not None], t.grouped_by, t.dated)
        for t in tables
    ]
    optional = [name for name in _OPTIONAL if any(name in side.optional for side in sides)]

    def parts() -> Iterator[dict[str, np.ndarray]]:
        for rows in tables:
            columns = {"label": rows.target} | dict(zip(_value_names(table.schema), rows.values.T, strict=True))
            columns |= {f"supplied_{name}": rows.supplied[name] for name in table.supplied}
            for name in optional:
                column = getattr(rows, name)  # zeros fill the side that lacks it
                columns[name] = (np.zeros(len(rows.target)) if column is None else column).astype(_OPTIONAL[name])
            for start in range(0, len(rows.target), _ROWS_PER_PART):
                yield {name: column[start : start + _ROWS_PER_PART] for name, column in columns.items()}

    write_parts(path, parts(), msgspec.json.encode(_Note(table.task.name, table.schema, [*table.supplied], sides)))


def load_table(path: Path = paths.TABLE, *, with_values: bool = True) -> Table:
    """Read what `save_table` wrote."""
    note = msgspec.json.decode(read_note(path), type=_Note)
    names = _value_names(note.schema) if with_values else []
    value_parts = read_parts(path, names)
    other_parts = read_parts(path, ["label", *_OPTIONAL, *(f"supplied_{name}" for name in note.supplied)])
    tables = []
    for side in note.sides:
        # The values are filled in part by part, so that a large table is never in memory twice.
        values, others = np.empty((len(names), side.rows)), []
        for start in range(0, side.rows, _ROWS_PER_PART):
            others.append(next(other_parts))
            if names:
                values[:, start : start + _ROWS_PER_PART] = list(next(value_parts).values())
        columns = {name: np.concatenate([part[name] for part in others]) for name in others[0]}
        table = Table(TASKS[note.task], note.schema, values.T, columns["label"], dated=side.dated)
        optional: dict = {name: columns[name] for name in side.optional}
        supplied = {name: columns[f"supplied_{name}"] for name in note.supplied}
        tables.append(replace(table, grouped_by=side.grouped_by, supplied=supplied, **optional))
    return replace(tables[0], external=tables[1] if len(tables) > 1 else None)


def _value_names(schema: Schema) -> list[str]:
    return [f"column_{feature.column + 1}" for feature in schema.features]
