"""The columns that no model sees: ids, subgroups and each row's position in the source.

They have a file of their own, so that a change to them retrains nothing.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from heldout.core.table import Subgroups, Table
from heldout.project.storage.parquet import read_note, to_arrow, to_numpy, write_columns


@dataclass(frozen=True)
class _Names:
    """What the columns of one table stand for. The external table's rows follow the study's."""

    subgroups: dict[str, tuple[str, ...]]  # each column's levels
    sites: tuple[str, ...]
    ids: list[str]


@dataclass(frozen=True)
class _Note:
    sides: list[_Names]
    salt: str


def save_annex(table: Table, path: Path, salt: str) -> None:
    names, parts = [], []
    for side in table.with_external():
        positions = np.arange(len(side.target)) if side.positions is None else side.positions
        columns = {"position": to_arrow(positions.astype(np.int64))}
        columns |= {f"subgroup_{j}": to_arrow(column.codes) for j, column in enumerate(side.subgroups.values())}
        columns |= {f"id_{j}": column for j, column in enumerate(side.ids.values())}
        columns |= {"site": to_arrow(side.sites.codes)} if side.sites else {}
        parts.append(pa.table(columns))
        levels = {name: column.levels for name, column in side.subgroups.items()}
        names.append(_Names(levels, side.sites.levels if side.sites else (), list(side.ids)))
    write_columns(path, [pa.concat_tables(parts, promote_options="default")], msgspec.json.encode(_Note(names, salt)))


def with_annex(table: Table, path: Path) -> Table:
    """The table with the columns that `save_annex` wrote."""
    names = msgspec.json.decode(read_note(path), type=_Note).sides
    with pq.ParquetFile(path) as file:
        annex, rows = file.read(use_threads=False), len(table.target)
    external = table.external and _joined(table.external, names[1], annex[rows:])
    return replace(_joined(table, names[0], annex[:rows]), external=external)


def _joined(table: Table, names: _Names, annex: pa.Table) -> Table:
    subgroups = {
        name: Subgroups(levels, to_numpy(annex[f"subgroup_{j}"]))
        for j, (name, levels) in enumerate(names.subgroups.items())
    }
    ids = {name: annex[f"id_{j}"].combine_chunks() for j, name in enumerate(names.ids)}
    sites = Subgroups(names.sites, to_numpy(annex["site"])) if names.sites else None
    return replace(table, subgroups=subgroups, sites=sites, ids=ids, positions=to_numpy(annex["position"]))
