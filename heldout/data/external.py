"""The external table: read as the study's was, and refused if it shares rows or subjects with it."""

from typing import Any

import numpy as np

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError, listing
from heldout.core.privacy import count_text
from heldout.core.schema import Schema
from heldout.core.table import Table
from heldout.data.card import Caveat, Remarks
from heldout.data.columns.levels import level_key, read_levels
from heldout.data.columns.matching import find_places
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.ranges import find_broken_columns, measure_ranges
from heldout.data.columns.roles import Roles
from heldout.data.labelling import Label
from heldout.data.leaks.copies import rows_in_both
from heldout.data.leaks.grouping import numbered
from heldout.data.new_rows import id_columns, read_new_file, read_new_rows, reader_for
from heldout.data.readers.cells import Cells
from heldout.data.readers.names import title
from heldout.data.rows import read_groups, read_ids, read_supplied, usable_rows


def read_external(
    source: Any,
    study: Table,
    study_reader: NumberReader,
    roles: Roles,
    label: Label,
    subject: int | None,
    dataset: Dataset,
    where: str,
    remarks: Remarks,
) -> tuple[Table, NumberReader]:
    """The external rows, and their cells. `subject` is the column in which the leak checks found subjects, if any."""
    schema, task = study.schema, study.task
    cells = read_new_file(source, dataset.external or "the external table", schema, dataset, list(label.codes))
    remarks.notes += [f"External table: {note}" for note in cells.notes]

    label_column = _required_place(cells, schema, roles.label, "the label")
    weight_column = _place(cells, schema, roles.weight)
    if roles.weight is not None and weight_column is None:
        name = title(schema.columns, roles.weight)
        remarks.caveats.append(
            Caveat(f"The external table has no column {name}, so its rows all have the same weight.")
        )
    rows = usable_rows(
        reader_for(cells, schema), label_column, weight_column, task.labelling, where, remarks, "external row"
    )
    reader, cells = rows.reader, rows.reader.cells
    target = task.labelling.read_external(reader, label_column, label, dataset)

    groups = _read_groups(reader, study_reader, schema, roles, subject, where)
    if roles.group is not None and groups is None:
        name = title(schema.columns, roles.group)
        remarks.notes.append(f"The external table has no column {name}, so its rows count as independent.")
    supplied = {}
    for name, column in roles.supplied.items():
        place = _required_place(cells, schema, column, f"the predictions of {name}")
        supplied[name] = read_supplied(reader, place, name, task, label, like=study.supplied[name])

    inputs = read_new_rows(cells, schema)
    table = Table(
        task,
        schema,
        inputs.values,
        target,
        groups=groups,
        weights=rows.weights,
        given=inputs.given,
        supplied=supplied,
        grouped_by="" if groups is None else study.grouped_by,
        positions=rows.positions,
        ids=read_ids(cells, id_columns(cells, schema)),
    )
    if schema.features and (shared := rows_in_both(study, table)).any():
        raise HeldoutError(
            f"{cells.source} shares {shared.sum():,} of its rows with the study's table, first on "
            f"{cells.locate(int(shared.argmax()))}. A model would be tested on rows that it was trained on. "
            "Remove them from one of the two."
        )
    broken = find_broken_columns(table.values, schema, measure_ranges(study.values), count_text)
    remarks.caveats += [Caveat(f"In the external table, {caveat.fact}", caveat.advice) for caveat in broken]
    return table, reader


def _place(cells: Cells, schema: Schema, column: int | None) -> int | None:
    """Where the external table has a column of the study's."""
    return None if column is None else find_places(cells, schema, [column], strict=True).get(column)


def _required_place(cells: Cells, schema: Schema, column: int, role: str) -> int:
    if (place := _place(cells, schema, column)) is None:
        raise HeldoutError(f"{cells.source} has no column {title(schema.columns, column)!r}, {role}. Add it.")
    return place


def _read_groups(
    reader: NumberReader, study_reader: NumberReader, schema: Schema, roles: Roles, subject: int | None, where: str
) -> np.ndarray | None:
    """The external rows' groups, by the dataset's `group` or else by the subjects found. None may be the study's."""
    cells, column = reader.cells, subject if roles.group is None else roles.group
    if column is None or (place := _place(cells, schema, column)) is None:
        return None
    known = set(map(level_key, read_levels(study_reader.cells.columns[column], study_reader.markers).names))
    levels = read_levels(cells.columns[place], reader.markers)
    if shared := [name for name in levels.names if level_key(name) in known]:
        raise HeldoutError(
            f"{cells.source} shares {len(shared):,} groups of {cells.title(place)} with the study's table: "
            f"{listing((repr(name[:40]) for name in shared), 3)}. Remove them from one of the two, or rename them if "
            f"they only have the same names.{' Or set `independent: true`.' if roles.group is None else ''}"
        )
    if roles.group is None:
        return numbered(levels.codes, levels.codes >= 0)
    return read_groups(reader, place, f"{where}.group")
