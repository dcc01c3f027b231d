"""From a source and its entry in params.yaml to a typed table, and a card that says what was understood."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from heldout.core.config import Dataset, OtherColumns
from heldout.core.errors import HeldoutError, listing
from heldout.core.schema import Schema
from heldout.core.table import Table
from heldout.core.task import Task
from heldout.data.card import Card, Remarks
from heldout.data.columns.faults import Faults
from heldout.data.columns.features import read_features
from heldout.data.columns.identifiers import is_id_name
from heldout.data.columns.left_out import LeftOut, remark_on_left_out, unused_columns
from heldout.data.columns.missing import mark_missing, notes_on_hidden_gaps
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.roles import Roles, find_roles
from heldout.data.columns.subgroups import with_subgroups
from heldout.data.external import read_external
from heldout.data.labelling import Label, choose_task
from heldout.data.leaks.check import check_leakage
from heldout.data.participants import describe_participants
from heldout.data.readers.cells import Cells, Hints
from heldout.data.readers.formats import read_cells
from heldout.data.readers.names import title
from heldout.data.rows import UsableRows, read_folds, read_groups, read_ids, read_supplied, read_times, usable_rows
from heldout.data.shifts import find_shifts
from heldout.data.sources.builtin import ABOUT

_MOST_IDS = 20  # that are copied beside every held-out prediction


def prepare(
    source: Any,
    dataset: Dataset,
    where: str,
    tasks: Sequence[Task],
    *,
    external: Any = None,
    other_columns: OtherColumns | None = None,
) -> tuple[Table, Card]:
    """`source` and `external` are a file's bytes or a DataFrame. `where` is the dataset's key, for errors.

    The table's task is the first of `tasks` that accepts the label column.
    """
    other_columns = other_columns or OtherColumns()
    cells = read_cells(source, _hints(dataset))
    remarks = Remarks(notes=list(cells.notes))
    roles = find_roles(cells, dataset, other_columns, where)
    reader = NumberReader(cells, [*map(str, dataset.missing_markers)])

    # The label decides the task, and which rows can be used.
    task = choose_task(tasks, reader, roles.label, dataset, where)
    rows = usable_rows(reader, roles.label, roles.weight, task.labelling, where, remarks)
    reader = rows.reader
    label = task.labelling.read(reader, roles.label, dataset, where, remarks)

    table, left_out = _read_table(task, rows, roles, label, where, remarks)
    if other_columns.all_supplied:
        table = replace(table, folds=np.zeros(len(table.target), np.int32))  # nothing is fitted, so all rows are tested
        if table.times is not None:
            remarks.notes.append("No model is trained, so `time` does not split the rows. All are scored together.")
    elif not table.schema.features:
        raise _nothing_to_learn_from(cells, left_out)

    # Rows that depend on each other must stay on one side of every split.
    leakage = check_leakage(table, unused_columns(reader, left_out, roles), roles.wanted, dataset, where)
    left_out |= {column: LeftOut("id", reason) for column, reason in leakage.left_out.items()}
    table = _with_ids(leakage.table, reader.cells, roles, left_out)
    remark_on_left_out(cells, left_out, remarks)
    remarks.findings += leakage.findings
    remarks.caveats += leakage.caveats

    external_reader = None
    if external is not None:
        external_table, external_reader = read_external(
            external, table, reader, roles, label, leakage.subject, dataset, where, remarks
        )
        table = replace(table, external=external_table)
    table = with_subgroups(table, reader, external_reader, roles)
    return table, _card(table, dataset, where, remarks)


def _hints(dataset: Dataset) -> Hints:
    names = (dataset.label,) if isinstance(dataset.label, str) else ()
    return Hints(
        dataset.source,
        header=dataset.header,
        separator=dataset.separator,
        sheet=dataset.sheet,
        label=dataset.label,
        encoding=dataset.encoding,
        names=names,
    )


def _read_table(
    task: Task, rows: UsableRows, roles: Roles, label: Label, where: str, remarks: Remarks
) -> tuple[Table, dict[int, LeftOut]]:
    """Read every other column in its role. Also returns the columns that turned out to be no features."""
    reader, cells = rows.reader, rows.reader.cells
    groups, times, dated, folds, supplied = None, None, False, None, {}
    with Faults(reader.markers) as faults:
        inputs, left_out = read_features(reader, roles, faults, remarks)
        if roles.group is not None:
            with faults.noting():
                groups = read_groups(reader, roles.group, f"{where}.group")
                name = cells.title(roles.group)
                remarks.notes.append(f"The {groups.max() + 1:,} groups of {name} each stay on one side of a split.")
        if roles.time is not None:
            with faults.noting():
                times, dated = read_times(reader, roles.time, f"{where}.time", remarks)
        if roles.folds is not None:
            with faults.noting():
                folds = read_folds(reader, roles.folds)
        for name, column in roles.supplied.items():
            with faults.noting():
                supplied[name] = read_supplied(reader, column, name, task, label)

    schema = Schema(
        columns=tuple(cells.names),
        label_column=roles.label,
        id_columns=(),
        features=inputs.features,
        classes=label.classes,
        missing_markers=reader.markers,
        decimal_mark=reader.mark,
        label_unit=label.unit,
        label_is_text=label.is_text,
    )
    table = Table(
        task,
        schema,
        inputs.values,
        label.target,
        groups=groups,
        times=times,
        weights=rows.weights,
        given=inputs.given,
        folds=folds,
        supplied=supplied,
        dated=dated,
        grouped_by="" if groups is None else "group",
        positions=rows.positions,
    )
    return table, left_out


def _nothing_to_learn_from(cells: Cells, left_out: dict[int, LeftOut]) -> HeldoutError:
    reasons = "".join(f" Left out {cells.title(j)[:60]}: {why.reason}." for j, why in [*left_out.items()][:5])
    keys = listing(f"`{key}`" for key in ("separator", "drop", "keep", "text"))
    return HeldoutError(f"{cells.source} has no column to learn from.{reasons} Check {keys}.")


def _with_ids(table: Table, cells: Cells, roles: Roles, left_out: dict[int, LeftOut]) -> Table:
    """`predict` copies the ids and the dropped columns to its output. Held-out predictions carry only the ids."""
    ids = {j for j, why in left_out.items() if why.is_id} | {j for j in roles.drop if is_id_name(cells.names[j])}
    if roles.group is not None:
        ids.add(roles.group)
    schema = replace(table.schema, id_columns=tuple(sorted({*ids, *roles.drop})))
    return replace(table, schema=schema, ids=read_ids(cells, sorted(ids)[:_MOST_IDS]))


def _card(table: Table, dataset: Dataset, where: str, remarks: Remarks) -> Card:
    """The card describes the rows as models see them by default, with the zeros marked as missing."""
    if dataset.zero_is_missing:
        marked_external = table.external and mark_missing(table.external, dataset, where)
        table = replace(mark_missing(table, dataset, where), external=marked_external)
    labelling, external = table.task.labelling, table.external
    return Card(
        source=dataset.source,
        about=ABOUT.get(dataset.source, ""),
        label=title(table.schema.columns, table.schema.label_column),
        label_summary=labelling.summary(table),
        rows=len(table.target),
        features=len(table.schema.features),
        notes=remarks.notes,
        private_notes=remarks.private_notes + notes_on_hidden_gaps(table),
        findings=remarks.findings,
        caveats=[str(caveat) for caveat in remarks.caveats],
        participants=describe_participants(table),
        external_rows=len(external.target) if external else 0,
        external_label_summary=labelling.summary(external) if external else "",
        shifts=find_shifts(table, external) if external else [],
        limitations=[caveat.fact for caveat in remarks.caveats],
    )
