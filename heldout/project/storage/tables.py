"""The prepared table, as Parquet."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from heldout.core.columnar import to_arrow, to_numpy
from heldout.core.files import read_json, write_json
from heldout.core.schema import Schema
from heldout.core.table import Subgroups, Table
from heldout.data.card import Card
from heldout.project import paths
from heldout.project.storage.parquet import read_note, read_parts, write_columns, write_parts
from heldout.tasks import TASKS

_ROWS_PER_PART = 2**17
_OPTIONAL = {"groups": np.int32, "times": np.float64}
_ABSENT = -1  # fills such a column where only one of the two tables has it


@dataclass(frozen=True)
class _Note:
    """What table.parquet says of itself. The external rows follow the study's."""

    task: str
    schema: Schema
    rows: int
    external_rows: int | None
    grouped_by: tuple[str, ...]  # of the study's rows, then of the external ones
    dated: bool


@dataclass(frozen=True)
class _AnnexNote:
    """The names of one table's columns in annex.parquet."""

    rows: int
    subgroups: dict[str, tuple[str, ...]]
    sites: tuple[str, ...]
    ids: list[str]


def save_prepared(table: Table, card: Card) -> None:
    """What no model sees goes into the annex, so that a change to it retrains nothing."""
    save_table(table, paths.TABLE)
    _save_annex(table)
    write_json(paths.CARD, card)


def load_card() -> Card:
    """The card of the prepared table."""
    return read_json(paths.CARD, Card)


def load_for_scoring() -> Table:
    """The table with its annex, and without the features' values."""
    table = load_table(paths.TABLE, with_values=False)
    notes = msgspec.json.decode(read_note(paths.ANNEX), type=list[_AnnexNote])
    with pq.ParquetFile(paths.ANNEX) as file:
        annex = file.read(use_threads=False)
    study = _with_annex(table, notes[0], annex[: notes[0].rows])
    return replace(study, external=table.external and _with_annex(table.external, notes[1], annex[notes[0].rows :]))


def save_table(table: Table, path: Path) -> None:
    """Write what models see: features, labels, groups and times, of the external rows too."""
    tables = _both(table)
    external_rows = None if table.external is None else len(table.external.target)
    note = _Note(
        table.task.name,
        table.schema,
        len(table.target),
        external_rows,
        tuple(own.grouped_by for own in tables),
        table.dated,
    )
    optional = [name for name in ("groups", "times") if any(getattr(own, name) is not None for own in tables)]

    def parts() -> Iterator[dict[str, np.ndarray]]:
        for own in tables:
            columns = {"label": own.target} | dict(zip(_value_names(table.schema), own.values.T, strict=True))
            for name in optional:
                column, kind = getattr(own, name), _OPTIONAL[name]
                columns[name] = np.full(len(own.target), _ABSENT, kind) if column is None else column.astype(kind)
            for start in range(0, len(own.target), _ROWS_PER_PART):
                yield {name: column[start : start + _ROWS_PER_PART] for name, column in columns.items()}

    write_parts(path, parts(), msgspec.json.encode(note))


def load_table(path: Path = paths.TABLE, *, with_values: bool = True) -> Table:
    """Read what `save_table` wrote."""
    note = msgspec.json.decode(read_note(path), type=_Note)
    parts = list(read_parts(path, ["label", *_OPTIONAL]))
    keys = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    names = _value_names(note.schema) if with_values else []
    sizes = [note.rows] if note.external_rows is None else [note.rows, note.external_rows]
    value_parts = read_parts(path, names)
    tables: list[Table] = []
    for first, size, grouped_by in zip([0, note.rows], sizes, note.grouped_by, strict=False):
        values = np.empty((len(names), size))
        for start in range(0, size if names else 0, _ROWS_PER_PART):
            values[:, start : start + _ROWS_PER_PART] = list(next(value_parts).values())
        own = {name: column[first : first + size] for name, column in keys.items()}
        groups = own["groups"] if "groups" in own and own["groups"][0] != _ABSENT else None
        times, dated = (None, False) if tables else (own.get("times"), note.dated)
        tables.append(
            Table(
                TASKS[note.task], note.schema, values.T, own["label"], groups, times, dated=dated, grouped_by=grouped_by
            )
        )
    return replace(tables[0], external=tables[1] if len(tables) > 1 else None)


def _both(table: Table) -> list[Table]:
    return [table] if table.external is None else [table, table.external]


def _value_names(schema: Schema) -> list[str]:
    return [f"column_{feature.column + 1}" for feature in schema.features]


def _save_annex(table: Table) -> None:
    notes, annexes = [], []
    for own in _both(table):
        positions = np.arange(len(own.target)) if own.positions is None else own.positions
        columns = {"position": to_arrow(positions.astype(np.int32))}
        columns |= {f"subgroup_{j}": to_arrow(column.codes) for j, column in enumerate(own.subgroups.values())}
        columns |= {f"id_{j}": column for j, column in enumerate(own.ids.values())}
        columns |= {"site": to_arrow(own.sites.codes)} if own.sites else {}
        annexes.append(pa.table(columns))
        levels = {name: column.levels for name, column in own.subgroups.items()}
        notes.append(_AnnexNote(len(own.target), levels, own.sites.levels if own.sites else (), list(own.ids)))
    write_columns(paths.ANNEX, [pa.concat_tables(annexes, promote_options="default")], msgspec.json.encode(notes))


def _with_annex(table: Table, note: _AnnexNote, annex: pa.Table) -> Table:
    subgroups = {
        name: Subgroups(levels, to_numpy(annex[f"subgroup_{j}"]))
        for j, (name, levels) in enumerate(note.subgroups.items())
    }
    ids = {name: annex[f"id_{j}"].combine_chunks() for j, name in enumerate(note.ids)}
    sites = Subgroups(note.sites, to_numpy(annex["site"])) if note.sites else None
    return replace(table, subgroups=subgroups, sites=sites, ids=ids, positions=to_numpy(annex["position"]))
