"""From a source and its entry in params.yaml to a typed table and its card."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from heldout.core.config import Dataset, OtherColumns
from heldout.core.errors import HeldoutError, listing
from heldout.core.schema import Feature, Schema
from heldout.core.table import Subgroups, Table
from heldout.core.task import Task
from heldout.data.card import Card
from heldout.data.columns.faults import Faults
from heldout.data.columns.features import Column, LeftOut, count_distinct, read_feature
from heldout.data.columns.identifiers import is_id_name
from heldout.data.columns.labels import choose_classes
from heldout.data.columns.levels import Levels
from heldout.data.columns.missing import mark_missing
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.roles import Roles, find_roles
from heldout.data.columns.rows import labelled_rows, read_groups, read_ids, read_times
from heldout.data.columns.subgroups import read_subgroups
from heldout.data.external import External, read_external
from heldout.data.leaks.giveaways import giveaway_findings
from heldout.data.leaks.groups import group_rows
from heldout.data.new_rows import find_places
from heldout.data.participants import describe_participants
from heldout.data.readers.cells import Cells, Hints
from heldout.data.readers.formats import read_cells
from heldout.data.readers.names import find_column, title
from heldout.data.shifts import find_shifts
from heldout.data.sources.builtin import ABOUT

_FEW_SITES = 30
_MOST_LISTED = 20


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
    subgroups = other_columns.subgroups if other_columns else ()
    cells = read_cells(source, _hints(dataset))
    roles, markers = find_roles(cells, dataset, subgroups, where), tuple(map(str, dataset.missing_markers))
    positions, levels, notes = labelled_rows(cells, roles.label, markers)
    classes = choose_classes(levels, [*map(str, dataset.positive)], where)
    cells = cells.take(positions)
    notes = [*cells.notes, *notes, *_on_lone_rows(cells, classes.codes)]

    reader = NumberReader(cells, markers)
    table, left_out = _read_table(tasks[0], reader, roles, classes, where, notes)
    findings, subject = [], None
    if dataset.independent is not True:
        grouping = group_rows(table, reader, roles, left_out)
        table = replace(table.without(grouping.left_out), groups=grouping.groups, grouped_by=grouping.kind)
        left_out, findings, subject = left_out | grouping.left_out, grouping.findings, grouping.subject
    table = _with_ids(replace(table, positions=positions), cells, roles, left_out)
    notes += _on_left_out(cells, {j: out for j, out in left_out.items() if not out.is_id})
    findings = [*_on_left_out(cells, {j: out for j, out in left_out.items() if out.is_id}), *findings]
    findings += giveaway_findings(table)

    other = None
    if external is not None:
        other = read_external(external, table, reader, roles, dataset, where, levels.names, subject)
        table, notes, findings = replace(table, external=other.table), notes + other.notes, findings + other.findings
    table = _with_subgroups(table, reader, other, roles, dataset, where)
    return table, _card(table, dataset, where, notes, findings)


def _hints(dataset: Dataset) -> Hints:
    names = (dataset.label,) if isinstance(dataset.label, str) else ()
    return Hints(
        dataset.source, dataset.header, dataset.separator, dataset.sheet, dataset.label, dataset.encoding, names
    )


def _read_table(
    task: Task, reader: NumberReader, roles: Roles, classes: Levels, where: str, notes: list[str]
) -> tuple[Table, dict[int, LeftOut]]:
    """The features, groups and times, and the columns that are none of these. Adds to `notes`."""
    cells, faults = reader.cells, Faults(reader.markers)
    read: dict[int, Column | LeftOut] = {}
    groups, times, dated = None, None, False
    for j in filter(roles.may_be_feature, range(len(cells.names))):
        with faults.noting():
            read[j] = read_feature(reader, j, roles, classes.codes)
    if roles.group is not None:
        with faults.noting():
            groups = read_groups(reader, roles.group, f"{where}.group")
            name = cells.title(roles.group)
            notes.append(f"The {groups.max() + 1:,} groups of {name} each stay on one side of a split.")
    if roles.time is not None:
        with faults.noting():
            times, dated = read_times(reader, roles.time, f"{where}.time")
    faults.stop_if_any()

    left_out = {j: column for j, column in read.items() if isinstance(column, LeftOut)}
    used = {j: column for j, column in read.items() if isinstance(column, Column)}
    if not used:
        raise _nothing_to_learn_from(cells, left_out)
    if padded := [cells.title(j) for j, column in used.items() if column.padded]:
        notes.append(
            f"Read {listing(padded)} as codes, for the leading zeros. List a measurement under `numeric` instead."
        )
    features = _features(cells, used)
    schema = Schema(tuple(cells.names), roles.label, (), features, tuple(classes.names), reader.markers, reader.mark)
    values = np.array([column.values for column in used.values()]).T
    grouped_by = "" if groups is None else "group"
    return Table(task, schema, values, classes.codes, groups, times, dated=dated, grouped_by=grouped_by), left_out


def _features(cells: Cells, used: dict[int, Column]) -> tuple[Feature, ...]:
    namesakes = Counter(cells.title(j) for j in used)
    return tuple(
        Feature(
            cells.title(j) + (f" (column {j + 1})" if namesakes[cells.title(j)] > 1 else ""),
            j,
            column.levels,
            unit=column.unit,
            date_order=column.date_order,
        )
        for j, column in used.items()
    )


def _nothing_to_learn_from(cells: Cells, left_out: dict[int, LeftOut]) -> HeldoutError:
    reasons = "".join(f" Left out {cells.title(j)[:60]}: {out.reason}." for j, out in [*left_out.items()][:5])
    has_text = any(out.kind == "text" for out in left_out.values())
    fix = "Add columns of numbers or categories, such as counts of words." if has_text else ""
    return HeldoutError(
        f"{cells.source} has no column to learn from.{reasons} {fix or 'Check `separator`, `drop` and `keep`.'}"
    )


def _with_ids(table: Table, cells: Cells, roles: Roles, left_out: dict[int, LeftOut]) -> Table:
    """`predict` carries dropped columns along too. Held-out predictions, being many, carry only the ids."""
    ids = {j for j, out in left_out.items() if out.is_id} | {j for j in roles.drop if is_id_name(cells.names[j])}
    ids |= set() if roles.group is None else {roles.group}
    schema = replace(table.schema, id_columns=tuple(sorted({*ids, *roles.drop})))
    return replace(table, schema=schema, ids=read_ids(cells, sorted(ids)[:_MOST_LISTED]))


def _with_subgroups(
    table: Table, reader: NumberReader, external: External | None, roles: Roles, dataset: Dataset, where: str
) -> Table:
    cells = reader.cells
    if roles.group is not None and count_distinct(cells.columns[roles.group])[0] <= _FEW_SITES:
        table = replace(table, sites=read_subgroups([(reader, roles.group)], is_code=True)[0])
    zeros = [
        find_column(cells.names, name, f"{where}.zero_is_missing", cells.source) for name in dataset.zero_is_missing
    ]
    coded = {roles.group, *roles.categorical, *(feature.column for feature in table.schema.features if feature.levels)}
    ours: dict[str, Subgroups] = {}
    theirs: dict[str, Subgroups] = {}
    for j in roles.subgroups:
        places = [(reader, j)]
        if external:
            places += [(external.reader, k) for k in find_places(external.reader.cells, table.schema, [j]).values()]
        ours[cells.title(j)], *others = read_subgroups(places, is_code=j in coded, zero_is_missing=j in zeros)
        theirs |= {cells.title(j): other for other in others}
    return replace(table, subgroups=ours, external=table.external and replace(table.external, subgroups=theirs))


def _on_lone_rows(cells: Cells, labels: np.ndarray) -> list[str]:
    """A class of one row is often no data at all."""
    rows = np.flatnonzero(np.bincount(labels)[labels] == 1)[:3].tolist()
    return [f"The class on {cells.locate(row)} has one row. If that is a slip or no data, correct it." for row in rows]


def _on_left_out(cells: Cells, left_out: dict[int, LeftOut]) -> list[str]:
    by_reason: dict[LeftOut, list[str]] = {}
    for j, out in sorted(left_out.items()):
        by_reason.setdefault(out, []).append(cells.title(j))
    sentences = []
    for out, names in by_reason.items():
        fix = {"dates": " (`keep` or `time` uses them)", "text": "", "empty": ""}.get(out.kind, " (`keep` overrides)")
        for name in names if len(names) <= 3 else [f"each of {listing(names, _MOST_LISTED)}"]:
            sentences.append(f"Left out {name}: {out.reason}{fix}.")
    return sentences


def _card(table: Table, dataset: Dataset, where: str, notes: list[str], findings: list[str]) -> Card:
    def counts(own: Table) -> dict[str, int]:
        classes = table.schema.classes
        return dict(zip(classes, np.bincount(own.target, minlength=len(classes)).tolist(), strict=True))

    if dataset.zero_is_missing:
        external = table.external and mark_missing(table.external, dataset, where)
        table = replace(mark_missing(table, dataset, where), external=external)
    return Card(
        dataset.source,
        ABOUT.get(dataset.source, ""),
        title(table.schema.columns, table.schema.label_column),
        counts(table),
        len(table.schema.features),
        notes,
        findings,
        describe_participants(table),
        counts(table.external) if table.external else {},
        find_shifts(table, table.external) if table.external else [],
    )
