"""Decide which rows must stay on one side of every split, or stop where no split can be honest."""

from dataclasses import dataclass, field

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.table import Table
from heldout.data.columns import identifiers
from heldout.data.columns.features import LeftOut
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.roles import Roles
from heldout.data.leaks.candidates import possible_orders, subject_keys
from heldout.data.leaks.copies import Copies, find_copies
from heldout.data.leaks.links import first_rows, joined, largest_share, numbered
from heldout.data.leaks.near import find_near_copies
from heldout.data.leaks.order import find_blocks
from heldout.data.leaks.subjects import likeness
from heldout.data.leaks.synthetic import find_interpolated_class

_OVERRIDE = "If the rows are independent after all, set `independent: true`."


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
    if (label := find_interpolated_class(table.values, table.target, categorical)) is not None:
        raise HeldoutError(
            f"many rows of the class {table.schema.classes[label]!r} in {source} lie on lines between two others, "
            "as after oversampling with SMOTE. Test rows would be mixed from training rows, which flatters every "
            f"score, whatever the split. Use the original rows, from before the oversampling. {_OVERRIDE}"
        )
    grouping = Grouping(table.groups, "" if table.groups is None else "group")
    if table.groups is None:
        _add_subjects(grouping, table, reader, roles, left_out)
    has_subjects, table = grouping.is_coarse, table.without(grouping.left_out)
    for copies in find_copies(table.values, table.target, table.schema.categorical):
        _add_copies(grouping, copies.groups, _on_copies(copies, table), source if copies.exact else None)
    if not has_subjects and table.groups is None and table.times is None:
        _add_blocks(grouping, table, reader, roles, left_out)
    # The rows of a subject or a block lie close anyway.
    if not has_subjects and grouping.kind != "order":
        _add_near_copies(grouping, table)
    return grouping


def _add_subjects(
    grouping: Grouping, table: Table, reader: NumberReader, roles: Roles, left_out: dict[int, LeftOut]
) -> None:
    """Take the likeliest column first. A later one counts only if it gathers whole groups, as donors do samples."""
    for j, keys, is_part in subject_keys(table, reader, roles, left_out):
        groups = numbered(np.nan_to_num(keys), ~np.isnan(keys))
        # Later rows of known subjects are what a model is used for, unless the subject settles the label.
        if table.times is not None and not likeness(keys, table.values, table.target).keeps_to_one_label:
            continue
        if grouping.groups is not None:
            leaders, groups = first_rows(grouping.groups), joined(grouping.groups, groups)
            alike = likeness(keys[leaders], table.values[leaders], table.target[leaders])
            if grouping.is_coarse and not alike.keeps_to_one_label:
                continue
        if largest_share(groups) > 0.5 or groups.max() + 1 == len(groups):
            continue
        name = reader.cells.title(j)
        grouping.groups, grouping.kind = groups, "subject"
        if grouping.subject is None and not is_part:
            grouping.subject = j
        is_last_feature = len(grouping.left_out) + 1 == len(table.schema.features)
        if j not in left_out and roles.may_be_feature(j) and not roles.is_wanted(j) and not is_last_feature:
            grouping.left_out[j] = LeftOut("id", "its values are subjects")
        grouping.findings.append(
            f"Grouped by {'the subject within ' * is_part}{name}: rows that share it look like one subject's, so its "
            f"{groups.max() + 1:,} groups each stay on one side of a split. `group` or `independent: true` overrides."
        )


def _add_blocks(
    grouping: Grouping, table: Table, reader: NumberReader, roles: Roles, left_out: dict[int, LeftOut]
) -> None:
    # A copy goes where the first of its kind goes.
    groups = np.arange(len(table.target)) if grouping.groups is None else grouping.groups
    leaders = first_rows(groups)
    for clock, order in possible_orders(table, reader, left_out):
        order = order[leaders[groups[order]] == order]
        if (blocks := find_blocks(table.values, table.target, order)) is None:
            continue
        dates = [j for j, out in left_out.items() if out.kind == "dates"]
        when = next((reader.cells.title(j) for j in [clock, *dates] if j is not None), None)
        along = "the rows' order" if clock is None else when
        advice = f"set `time: {when}`" if when else "name a column of dates or numbers as `time`"
        if blocks.confounded:
            raise HeldoutError(
                f"the features of {reader.cells.source} drift along {along}, and a class fills just one stretch of it. "
                "Any model can then tell the classes by their time alone, whatever the split. Add rows in which the "
                f"classes take turns, or name the runs or subjects with `group`. {_OVERRIDE}"
            )
        grouping.groups, grouping.kind = numbered(blocks.groups[leaders[groups]]), "order"
        for feature, column in zip(table.schema.features, table.values.T, strict=True):
            if not roles.is_wanted(feature.column) and identifiers.runs_one_way(column[order]):
                grouping.left_out[feature.column] = LeftOut("counter", "it follows the order of the rows")
        grouping.findings.append(
            f"Neighbours in {along} resemble each other, as successive readings do, so they stay on one side of a "
            f"split, in {grouping.groups.max() + 1} blocks. To test on later rows only, {advice}. {_OVERRIDE}"
        )
        return


def _on_copies(copies: Copies, table: Table) -> str:
    count = _count_of_later(copies.groups)
    if copies.oversampled is not None:
        name = table.schema.classes[copies.oversampled]
        return f"Repeated rows: {count} are copies within the class {name}, as after oversampling."
    if copies.exact:
        return f"Repeated rows: {count} have the same features as an earlier row."
    return f"Near copies: {count} rows equal an earlier row but for a few columns."


def _add_near_copies(grouping: Grouping, table: Table) -> None:
    known = np.arange(len(table.target)) if grouping.groups is None else grouping.groups
    # Where most rows already have their copies, what is left to find lies between those.
    rows = first_rows(known) if grouping.is_coarse else slice(None)
    if (groups := find_near_copies(table.values[rows], table.target[rows], table.schema.categorical)) is not None:
        groups = groups[known] if grouping.is_coarse else groups
        finding = f"Near copies: {_count_of_later(groups)} rows lie very close to an earlier row, and share its label."
        _add_copies(grouping, groups, finding, None)


def _count_of_later(groups: np.ndarray) -> str:
    return f"{len(groups) - groups.max() - 1:,} of {len(groups):,}"


def _add_copies(grouping: Grouping, copies: np.ndarray, finding: str, source_if_exact: str | None) -> None:
    """Two groups that share a copy become one, unless that costs more than it saves."""
    before, groups = grouping.groups, joined(grouping.groups, copies)
    if before is not None:
        parted = np.mean(before != before[first_rows(copies)][copies])
        costly = groups.max() + 1 < 0.8 * (before.max() + 1)
        if not parted or (parted < 0.01 and costly):
            return
        if not source_if_exact and grouping.is_coarse and parted < 0.1:
            return
        if largest_share(groups) > max(0.5, largest_share(before)):
            if source_if_exact:
                raise HeldoutError(
                    f"{parted:.0%} of the rows of {source_if_exact} are copies of a row in another group, so no "
                    f"split keeps both the groups and the copies whole. Remove the copies. {_OVERRIDE}"
                )
            return
    grouping.groups, grouping.kind = groups, grouping.kind or "copies"
    grouping.findings.append(f"{finding} Copies stay on one side of each split.")
