"""Decide which rows must stay on one side of every split, or stop where no split can be honest."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from heldout.base.errors import HeldoutError
from heldout.readers.typed import as_text
from heldout.table import identifiers
from heldout.table.dates import holds_dates, read_dates
from heldout.table.dependence.copies import find_copies
from heldout.table.dependence.links import first_rows, joined, largest_share, numbered
from heldout.table.dependence.near import find_near_copies
from heldout.table.dependence.order import find_blocks
from heldout.table.dependence.points import spread_over
from heldout.table.dependence.subjects import keys_of, likeness, subjects_within
from heldout.table.dependence.synthetic import find_interpolated_class
from heldout.table.features import LeftOut
from heldout.table.numbers import NumberReader
from heldout.table.roles import Roles
from heldout.table.typed import Table

_OVERRIDE = "If the rows are independent after all, set `independent: true`."
_SEARCHED_FEATURES = 100  # at each end of a wide table
_SEARCHED_CLOCKS = 2


@dataclass
class Grouping:
    """The rows that stay together, and why."""

    groups: np.ndarray | None = None
    kind: str = ""  # as Table.grouped_by
    subject: int | None = None  # the column whose values are subjects, if one was found
    left_out: dict[int, LeftOut] = field(default_factory=dict)  # features that would give a group away
    findings: list[str] = field(default_factory=list)

    @property
    def is_coarse(self) -> bool:
        """Whether most rows have company."""
        return self.groups is not None and self.groups.max() < len(self.groups) / 1.5


def group_rows(table: Table, reader: NumberReader, roles: Roles, left_out: dict[int, LeftOut]) -> Grouping:
    """`table.groups` are those of the dataset's `group`, which is trusted to name the subjects."""
    categorical, source = table.schema.categorical, reader.cells.source
    if (label := find_interpolated_class(table.values, table.labels, categorical)) is not None:
        raise HeldoutError(
            f"many rows of the class {table.schema.classes[label]!r} in {source} lie on lines between two others, "
            "as after oversampling with SMOTE. Test rows would be mixed from training rows, which flatters every "
            f"score, whatever the split. Use the original rows, from before the oversampling. {_OVERRIDE}"
        )
    grouping = Grouping(table.groups, "" if table.groups is None else "group")
    if table.groups is None:
        _add_subjects(grouping, table, reader, roles, left_out)
        if table.times is None and not grouping.is_coarse:
            _add_blocks(grouping, table, reader, roles, left_out)

    # The rows of a subject or a block lie close anyway.
    for groups, finding, exact in _copies(table.without(grouping.left_out), near=not grouping.is_coarse):
        _add_copies(grouping, groups, finding, source if exact else None)
    return grouping


def _add_subjects(
    grouping: Grouping, table: Table, reader: NumberReader, roles: Roles, left_out: dict[int, LeftOut]
) -> None:
    """Take the likeliest column first. A later one counts only if it gathers whole groups, as donors do samples."""
    for j, keys, is_part in _subject_keys(table, reader, roles, left_out):
        groups = numbered(np.nan_to_num(keys), ~np.isnan(keys))
        # Later rows of known subjects are what a model is used for, unless the subject settles the label.
        if table.times is not None and not likeness(keys, table.values, table.labels).keeps_to_one_label:
            continue
        if grouping.groups is not None:
            leaders, groups = first_rows(grouping.groups), joined(grouping.groups, groups)
            alike = likeness(keys[leaders], table.values[leaders], table.labels[leaders])
            if grouping.is_coarse and not alike.keeps_to_one_label:
                continue
        if largest_share(groups) > 0.5 or groups.max() + 1 == len(groups):
            continue
        name = reader.cells.title(j)
        grouping.groups, grouping.kind = groups, "subject"
        if grouping.subject is None and not is_part:
            grouping.subject = j
        if j not in left_out and roles.may_be_feature(j) and not roles.is_wanted(j):
            grouping.left_out[j] = LeftOut("id", "its values are subjects")
        grouping.findings.append(
            f"Grouped by {'the subject within ' * is_part}{name}: rows that share it look like one subject's, so its "
            f"{groups.max() + 1:,} groups each stay on one side of a split. `group` or `independent: true` overrides."
        )


def _subject_keys(
    table: Table, reader: NumberReader, roles: Roles, left_out: dict[int, LeftOut]
) -> Iterator[tuple[int, np.ndarray, bool]]:
    """Each column that names subjects, its keys, and whether those are only a part of its cells."""
    cells, values, labels = reader.cells, table.values, table.labels
    named = [j for j, name in enumerate(cells.names) if identifiers.is_subject_name(name)]
    coded = {feature.column for feature in table.schema.features if feature.levels and feature.column not in roles.keep}
    ids = [j for j in named if j not in (roles.label, roles.time) and (j in roles.categorical or j not in coded)]
    ids += [j for j, out in left_out.items() if out.kind == "id"] + roles.drop[:_SEARCHED_FEATURES]
    for j in dict.fromkeys(ids):
        text = as_text(cells.columns[j])
        keys = keys_of(text, reader.markers)
        alike = likeness(keys, values, labels)
        if j in named or j in left_out or identifiers.is_id_name(cells.names[j]):
            if (j in named and len(np.unique(keys[:1000])) > 2) or alike.shares_labels:
                yield j, keys, False
        # A dropped column may be what the label was made from, so only the features can show it to be a subject.
        elif alike.is_subject(ordered=False) and alike.distance < 0.5:
            yield j, keys, False
            continue
        is_text = reader.plain(j) is None and not holds_dates(text)
        if is_text and alike.repeated < 0.9 and (parts := subjects_within(text, values, labels)) is not None:
            yield j, parts, True

    features = list(enumerate(table.schema.features))
    if len(features) > 2 * _SEARCHED_FEATURES:
        del features[_SEARCHED_FEATURES:-_SEARCHED_FEATURES]
    for place, feature in features if len(features) > 1 else []:
        sample = values[spread_over(len(values), 1000), place]
        if feature.column in ids or feature.date_order or np.any(sample % 1 > 0) or len(np.unique(sample)) < 4:
            continue
        alike = likeness(values[:, place], values, labels, place)
        is_named = identifiers.is_id_name(feature.name) and not identifiers.is_kind_name(feature.name)
        if alike.is_subject(ordered=not feature.levels) or (is_named and alike.keeps_to_one_label):
            yield feature.column, values[:, place], False


def _add_blocks(
    grouping: Grouping, table: Table, reader: NumberReader, roles: Roles, left_out: dict[int, LeftOut]
) -> None:
    for clock, order in _orders(reader, left_out):
        if (blocks := find_blocks(table.values, table.labels, order)) is None:
            continue
        dates = [j for j, out in left_out.items() if out.kind == "dates"]
        when = next((reader.cells.title(j) for j in [clock, *dates] if j is not None), None)
        along = "the rows' order" if clock is None else when
        advice = f"set `time: {when}`" if when else "name a column of dates or numbers as `time`"
        if blocks.confounded:
            raise HeldoutError(
                f"the features of {reader.cells.source} drift along {along}, and each class fills one stretch of it. "
                "Any model can then tell the classes by their time alone, whatever the split. Add rows in which the "
                f"classes take turns, or name the runs or subjects with `group`. {_OVERRIDE}"
            )
        groups = joined(grouping.groups, blocks.groups)
        grouping.groups, grouping.kind = groups if groups.max() >= blocks.groups.max() / 2 else blocks.groups, "order"
        for feature, column in zip(table.schema.features, table.values.T, strict=True):
            is_spare = len(grouping.left_out) + 1 < len(table.schema.features) and not roles.is_wanted(feature.column)
            if is_spare and identifiers.runs_one_way(column[order]):
                grouping.left_out[feature.column] = LeftOut("counter", "it follows the order of the rows")
        grouping.findings.append(
            f"Neighbours in {along} resemble each other, as successive readings do, so they stay on one side of a "
            f"split, in {grouping.groups.max() + 1} blocks. To test on later rows only, {advice}. {_OVERRIDE}"
        )
        return


def _orders(reader: NumberReader, left_out: dict[int, LeftOut]) -> Iterator[tuple[int | None, np.ndarray]]:
    """The rows as they stand, then by each column that may tell their order if they were shuffled."""
    yield None, np.arange(len(reader.cells))
    clocks = [j for kind in ("dates", "counter") for j, out in left_out.items() if out.kind == kind]
    for j in clocks[:_SEARCHED_CLOCKS]:
        with suppress(HeldoutError):  # a column that is not used need not be readable
            is_text = holds_dates(reader.cells.columns[j])
            times = read_dates(reader.cells, j, reader.markers)[0] if is_text else reader.require(j)
            if not identifiers.runs_one_way(times):
                yield j, np.argsort(times, kind="stable")


def _copies(table: Table, near: bool) -> Iterator[tuple[np.ndarray, str, bool]]:
    """Groups of each kind of copies, what to say of them, and whether they are exact."""
    values, categorical, rows = table.values, table.schema.categorical, len(table.labels)
    for copies in find_copies(values, table.labels, categorical):
        count = f"{rows - copies.groups.max() - 1:,} of {rows:,}"
        if copies.oversampled is not None:
            name = table.schema.classes[copies.oversampled]
            finding = f"Repeated rows: {count} are copies within the class {name}, as after oversampling."
        elif copies.exact:
            finding = f"Repeated rows: {count} have the same features as an earlier row."
        else:
            finding = f"Near copies: {count} rows equal an earlier row but for a few columns."
        yield copies.groups, finding, copies.exact
    if near and (groups := find_near_copies(values, table.labels, categorical)) is not None:
        count = f"{rows - groups.max() - 1:,} of {rows:,}"
        yield groups, f"Near copies: {count} rows lie very close to an earlier row, and share its label.", False


def _add_copies(grouping: Grouping, copies: np.ndarray, finding: str, source_if_exact: str | None) -> None:
    """Two groups that share a copy become one, unless that costs more than it saves."""
    before, groups = grouping.groups, joined(grouping.groups, copies)
    if before is not None:
        parted = np.mean(before != before[first_rows(copies)][copies])
        if not parted or (parted < 0.01 and groups.max() + 1 < 0.8 * (before.max() + 1)):
            return
        if not source_if_exact and grouping.is_coarse and parted < 0.1:
            return
        if largest_share(groups) > max(0.5, largest_share(before)):
            if source_if_exact and grouping.kind != "order":
                raise HeldoutError(
                    f"{parted:.0%} of the rows of {source_if_exact} are copies of a row in another group, so no "
                    f"split keeps both the groups and the copies whole. Remove the copies. {_OVERRIDE}"
                )
            return
    grouping.groups, grouping.kind = groups, grouping.kind or "copies"
    grouping.findings.append(f"{finding} Copies stay on one side of each split.")
