"""The prepared table, as Parquet."""

from pathlib import Path

import msgspec
import numpy as np

from heldout.store import paths
from heldout.store.files import read_json, write_bytes, write_json
from heldout.store.parquet import read_note, read_parts, write_parts
from heldout.table.card import Card
from heldout.table.typed import Schema, Table

_ROWS_PER_PART = 2**17


def save_prepared(table: Table, card: Card) -> None:
    """What no model sees goes into the annex, so that a change to it retrains nothing."""
    save_table(table, paths.TABLE)
    write_bytes(paths.ANNEX, b"")
    write_json(paths.CARD, card)


def load_card() -> Card:
    return read_json(paths.CARD, Card)


def load_for_scoring() -> Table:
    """The table with its annex, and without the features' values."""
    return load_table(paths.TABLE, with_values=False)


def save_table(table: Table, path: Path) -> None:
    columns = {"label": table.labels} | ({} if table.groups is None else {"group": table.groups})
    columns |= dict(zip(_value_names(table.schema), table.values.T, strict=True))
    parts = (
        {name: column[start : start + _ROWS_PER_PART] for name, column in columns.items()}
        for start in range(0, len(table.labels), _ROWS_PER_PART)
    )
    write_parts(path, parts, msgspec.json.encode(table.schema))


def load_table(path: Path = paths.TABLE, *, with_values: bool = True) -> Table:
    schema = msgspec.json.decode(read_note(path), type=Schema)
    keys = list(read_parts(path, ["label", "group"]))
    labels = np.concatenate([part["label"] for part in keys])
    groups = np.concatenate([part["group"] for part in keys]) if "group" in keys[0] else None
    names = _value_names(schema) if with_values else []
    values = np.empty((len(names), len(labels)))
    for index, part in enumerate(read_parts(path, names) if names else []):
        values[:, index * _ROWS_PER_PART : (index + 1) * _ROWS_PER_PART] = [part[name] for name in names]
    return Table(schema, values.T, labels, groups)


def _value_names(schema: Schema) -> list[str]:
    return [f"column_{feature.column + 1}" for feature in schema.features]
