"""The external table: read by the study's schema, and checked for rows in both."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError, listing
from heldout.core.privacy import FEWEST_ROWS
from heldout.core.table import Table
from heldout.data.columns.labels import match_classes
from heldout.data.columns.levels import level_key, read_levels
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.ranges import find_broken_columns, measure_ranges
from heldout.data.columns.roles import Roles
from heldout.data.columns.rows import labelled_rows, read_groups, read_ids
from heldout.data.leaks.copies import find_copies, row_hashes
from heldout.data.leaks.links import numbered
from heldout.data.new_rows import find_places, id_columns, read_new_file, read_new_rows, reader_for
from heldout.data.readers.cells import Cells
from heldout.data.readers.names import title


@dataclass(frozen=True)
class External:
    """The external rows, with their source and what there is to say of them."""

    table: Table
    reader: NumberReader
    notes: list[str]
    findings: list[str]


def read_external(
    source: Any,
    study: Table,
    study_reader: NumberReader,
    roles: Roles,
    dataset: Dataset,
    where: str,
    known_labels: list[str],
    subject: int | None,
) -> External:
    """`subject` is the column in which subjects were found, where the dataset has no `group`."""
    schema = study.schema
    cells = read_new_file(source, dataset.external or "the external table", schema, dataset)
    if not (label := list(find_places(cells, schema, [roles.label], strict=True).values())):
        raise HeldoutError(f"{cells.source} has no column {title(schema.columns, roles.label)!r}, the label. Add it.")
    positions, levels, notes = labelled_rows(cells, label[0], schema.missing_markers)
    cells = cells.take(positions)
    labels = match_classes(levels, known_labels, schema.classes, [*map(str, dataset.positive)])
    if (labels < 0).any():
        raise HeldoutError(
            f"{cells.point_at(label[0], labels < 0)} is none of the study's labels, {listing(known_labels, 5)}. "
            "Write the labels alike in both tables."
        )
    if len(np.unique(labels)) < 2:
        raise HeldoutError(f"{cells.source} has fewer than two classes, so no model can be scored on it. Add rows.")

    reader, groups = reader_for(cells, schema), None
    column = subject if roles.group is None else roles.group
    for ours, theirs in find_places(cells, schema, [] if column is None else [column]).items():
        fix = " Or set `independent: true`." if roles.group is None else ""
        _refuse_shared_groups((study_reader, ours), (reader, theirs), fix)
        codes = read_levels(cells.columns[theirs], reader.markers).codes
        groups = numbered(codes, codes >= 0) if roles.group is None else read_groups(reader, theirs, f"{where}.group")
    if roles.group is not None and groups is None:
        notes.append(f"It has no column {title(schema.columns, roles.group)}, so its rows count as independent.")

    values, ids = read_new_rows(cells, schema), read_ids(cells, id_columns(cells, schema))
    grouped_by = "" if groups is None else study.grouped_by
    table = Table(study.task, schema, values, labels, groups, grouped_by=grouped_by, positions=positions, ids=ids)
    _refuse_shared_rows(study, table, cells)
    findings = find_broken_columns(values, schema, measure_ranges(study.values))
    return External(
        table,
        reader,
        [f"External table: {note}" for note in cells.notes + notes],
        [f"In the external table, {finding}" for finding in findings],
    )


def _refuse_shared_rows(table: Table, external: Table, cells: Cells) -> None:
    """Rows with few possible values coincide by nature, and are let through."""
    ours, theirs = row_hashes(table.values), row_hashes(external.values)
    if not (shared := np.isin(theirs, ours)).any():
        return
    if not (shared.all() and _is_excerpt(theirs, ours)):
        values, labels = np.vstack([table.values, external.values]), np.append(table.target, external.target)
        copied = np.zeros_like(shared)
        for copies in find_copies(values, labels, table.schema.categorical):
            if copies.exact and copies.oversampled is None:
                copied |= np.isin(copies.groups[len(ours) :], copies.groups[: len(ours)])
        shared = copied
    if shared.any():
        raise HeldoutError(
            f"{cells.source} shares {shared.sum():,} of its rows with the study's table, first on "
            f"{cells.locate(int(shared.argmax()))}. A model would be tested on rows that it was trained on. "
            "Remove them from one of the two."
        )


def _is_excerpt(theirs: np.ndarray, ours: np.ndarray) -> bool:
    """Whether the external rows are a stretch of the study's, in the same order, which no chance explains."""
    return int(np.count_nonzero(np.diff(theirs))) >= 3 * FEWEST_ROWS and theirs.tobytes() in ours.tobytes()


def _refuse_shared_groups(ours: tuple[NumberReader, int], theirs: tuple[NumberReader, int], fix: str) -> None:
    """Each argument is a source, and its column of subjects."""
    own, other = (read_levels(reader.cells.columns[j], reader.markers) for reader, j in (ours, theirs))
    known = set(map(level_key, own.names))
    if shared := [name for name in other.names if level_key(name) in known]:
        cells = theirs[0].cells
        raise HeldoutError(
            f"{cells.source} shares {len(shared):,} groups of {cells.title(theirs[1])} with the study's table: "
            f"{listing((repr(name[:40]) for name in shared), 3)}. Remove them from one of the two, or rename them if "
            f"they only have the same names.{fix}"
        )
