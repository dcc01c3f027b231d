"""Decide which rows must stay on one side of every split, and ask the user where that matters and is uncertain.

Certain evidence, an id that repeats or exact copies, groups the rows. Anything else is a suspicion, which is probed.
If cautious splits hardly change the probe's score, the study gets plain ones. If they do, it stops with a question.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError
from heldout.core.privacy import count_text
from heldout.core.table import Table
from heldout.data.card import Caveat
from heldout.data.columns.left_out import UnusedColumn
from heldout.data.columns.levels import read_levels
from heldout.data.leaks.copies import find_copies, suspect_resampling
from heldout.data.leaks.giveaways import giveaway_caveats
from heldout.data.leaks.grouping import first_rows, joined, numbered, repeats, share_of_class
from heldout.data.leaks.label_view import SETTLES_THE_LABEL, Labels
from heldout.data.leaks.near_copies import suspect_close_rows
from heldout.data.leaks.order import suspect_order, suspect_record_number
from heldout.data.leaks.probe import ProbeScores, probe
from heldout.data.leaks.question import ask
from heldout.data.leaks.subjects import repeated_ids, suspect_subjects
from heldout.data.leaks.suspicion import Suspicion
from heldout.splitting.own_folds import count_parted_groups

_STRAY = 0.01  # the share of rows that may be copies without moving a score by more than the default `rope`


@dataclass
class Leakage:
    """What the checks found. No sentence quotes a cell or a line."""

    table: Table  # with its `groups` and `grouped_by`, and without the features of `left_out`
    left_out: dict[int, str] = field(default_factory=dict)  # by source column, what completes "Left out NAME: "
    subject: int | None = None  # the source column whose values were found to be subjects
    findings: list[str] = field(default_factory=list)  # what was seen and done, for the card
    caveats: list[Caveat] = field(default_factory=list)  # what changes the meaning of a score, for the verdict


def check_leakage(
    table: Table, unused: Sequence[UnusedColumn], kept: Collection[int], dataset: Dataset, where: str
) -> Leakage:
    """Call this once the table has its features, groups, times and folds, whatever `dataset.independent` is.

    `kept` are the source columns that the user asked for as features, and `where` is the dataset's key.
    """
    found, labels = Leakage(table), Labels(table.task.leak_checks, table.target)
    if dataset.independent is not True:
        if table.groups is None:
            _group_by_ids(found, labels, unused, kept)
        if table.schema.features:
            _group_copies(found, labels)
        # The user's own groups or folds have answered the question.
        if table.schema.features and table.groups is None and table.folds is None:
            _weigh_suspicions(found, labels, unused, kept, dataset, where)
    if table.folds is None or table.folds.any():
        found.caveats += giveaway_caveats(found.table, labels)
    return found


def _group_by_ids(found: Leakage, labels: Labels, unused: Sequence[UnusedColumn], kept: Collection[int]) -> None:
    """The first id that repeats names the subjects. A later one counts if it gathers them, as families do people."""
    for name, column, groups in repeated_ids(found.table, labels, unused, kept):
        known = found.table.groups
        if known is not None and not (repeats(joined(known, groups)) == repeats(groups) > repeats(known)):
            continue
        if _keep_together(found, labels, groups, "subject", f"Rows that share a value of {name}"):
            found.subject = column
            found.findings.append(
                f"Grouped by {name}, an id that repeats: the rows that share it stay on one side of each "
                "split. `group` or `independent: true` overrides."
            )


def _group_copies(found: Leakage, labels: Labels) -> None:
    """Two groups that share a copied row become one."""
    copies, known = find_copies(found.table), found.table.groups
    if copies is None:
        return
    # A stray pair or two cannot move a score, whereas grouping them would change every split.
    has_copy = np.bincount(copies)[copies] > 1
    if (np.bincount(labels.classes, has_copy) <= _STRAY * np.bincount(labels.classes)).all():
        return
    groups = joined(known, copies)
    if known is not None:
        parted = np.mean(known != known[first_rows(copies)][copies])
        # A stray copy between two hospitals is no reason to give one of them up.
        if not parted or (parted < _STRAY and groups.max() + 1 < 0.8 * (known.max() + 1)):
            return
        if np.bincount(groups).max() > max(len(groups) / 2, np.bincount(known).max()):
            # Equal rows with different labels are cases that many groups meet, such as the prices in one shop.
            originals = first_rows(copies)[copies]
            later = np.flatnonzero(originals != np.arange(len(copies)))
            if labels.agreement(later, originals[later]) < SETTLES_THE_LABEL:
                return
            raise HeldoutError(
                f"{parted:.0%} of the rows are copies of a row in another group, so no split keeps both the groups "
                "and the copies whole. Remove the copies. If they are equal by chance, set `independent: true`."
            )
    if _keep_together(found, labels, groups, "copies", "Exact copies"):
        found.findings.append(
            f"Repeated rows: {count_text(repeats(copies))} of {len(copies):,} have the same features as an earlier "
            "row. Copies stay on one side of each split."
        )


def _keep_together(found: Leakage, labels: Labels, groups: np.ndarray, grouped_by: str, what: str) -> bool:
    """Give the table these groups, which contain its present ones, as far as its folds and classes allow."""
    table = found.table
    if table.folds is not None and count_parted_groups(groups, table.folds):
        found.caveats.append(
            Caveat(
                f"{what} stand in different folds, which can flatter every score.",
                "Give them the same fold in split.column.",
            )
        )
        return False
    if (is_whole_class := share_of_class(groups, labels.classes) == 1).any():
        found.caveats.append(
            Caveat(
                f"{what} make up a whole class, so they stand on both sides of the splits. That class's score says "
                "nothing of new cases."
            )
        )
        groups = joined(table.groups, numbered(groups, ~is_whole_class))
    if repeats(groups) > 0:
        found.table = replace(table, groups=groups, grouped_by=table.grouped_by or grouped_by)
    return found.table is not table


def _weigh_suspicions(
    found: Leakage, labels: Labels, unused: Sequence[UnusedColumn], kept: Collection[int], dataset: Dataset, where: str
) -> None:
    table, title = found.table, labels.checks.score_title
    probed = _probed(table, labels, unused, kept, everywhere=dataset.independent is False)
    if dataset.independent is False:
        for suspicion, scores in probed:
            _split_cautiously(found, labels, suspicion, scores)
    elif probed and probed[0][1].matters:
        suspicion, scores = probed[0]
        plain_answer = _plain_answer(found, labels, unused, kept, dataset, suspicion)
        raise ask(suspicion, f"{title} {scores.plain:.2f}", f"{title} {scores.cautious:.2f}", plain_answer, where)
    elif probed:
        suspicion, scores = probed[0]
        found.findings.append(
            f"{suspicion.description} But a quick model's {title} does not clearly fall on cautious splits "
            f"({scores.cautious:.2f} against {scores.plain:.2f}), so none are used. `independent: false` overrides."
        )


def _plain_answer(
    found: Leakage,
    labels: Labels,
    unused: Sequence[UnusedColumn],
    kept: Collection[int],
    dataset: Dataset,
    suspicion: Suspicion,
) -> str:
    """The line that dismisses a suspicion, and if possible leaves the groups that are certain as they are."""
    table, names = found.table, found.table.schema.columns
    # `keep` is the narrowest answer, and is offered only if no further question would follow it.
    if suspicion.feature is not None:
        remaining = _probed(table, labels, unused, [*kept, suspicion.feature], everywhere=False)
        if not any(scores.matters for _, scores in remaining):
            return f"`keep: {json.dumps([*dataset.keep, _as_key(names, suspicion.feature)], ensure_ascii=False)}`"
    if table.groups is None:
        return "`independent: true`"
    # `group` ends the suspicions too. It needs a value in every row, and none that stands for "unknown".
    for column in unused:
        if column.position == found.subject:
            codes = read_levels(column.cells, table.schema.missing_markers).codes
            if codes.min() >= 0 and codes.max() >= table.groups.max():
                return f"`group: {json.dumps(_as_key(names, column.position), ensure_ascii=False)}`"
    return (
        f"`independent: true`, which also parts the {'subjects' if table.grouped_by == 'subject' else 'exact copies'}"
    )


def _as_key(names: Sequence[str], column: int) -> str | int:
    """How params.yaml names a column: by its name, or by its position if it has none of its own."""
    return names[column] if names[column] and names.count(names[column]) == 1 else column + 1


def _probed(
    table: Table, labels: Labels, unused: Sequence[UnusedColumn], kept: Collection[int], everywhere: bool
) -> list[tuple[Suspicion, ProbeScores]]:
    """The suspicions that the table's present groups do not guard against, with the gravest first."""
    suspicions: list[Suspicion | None] = [*suspect_subjects(table, labels, unused, kept)]
    if table.times is None:
        suspicions.append(suspect_record_number(table, labels, kept))
        # One subject's rows follow each other, and lie close, anyway.
        if table.groups is None or table.grouped_by != "subject" or repeats(table.groups) < len(table.groups) / 3:
            distinct = np.arange(len(table.target)) if table.groups is None else first_rows(table.groups)
            suspicions += [suspect_order(table, labels, unused, distinct), suspect_resampling(table, labels)]
            suspicions += suspect_close_rows(table, labels, distinct, everywhere)
    probed = [
        (suspicion, probe(table, labels, suspicion))
        for suspicion in suspicions
        if suspicion and _adds_to(table.groups, suspicion)
    ]
    # One leak often raises several suspicions. They are listed from the most specific, and the first goes ahead of
    # the others unless one of those explains a much larger drop.
    largest = max((scores.drop for _, scores in probed if scores.matters), default=0)
    return sorted(probed, key=lambda pair: (not pair[1].matters, pair[1].drop < 2 / 3 * largest))


def _adds_to(groups: np.ndarray | None, suspicion: Suspicion) -> bool:
    """Whether the suspicion leaves out a feature, or ties a twentieth of its rows together that `groups` do not."""
    known = numbered(suspicion.rows if groups is None else groups[suspicion.rows])
    return suspicion.feature is not None or repeats(joined(known, suspicion.groups)) > repeats(known) + len(known) / 20


def _split_cautiously(found: Leakage, labels: Labels, suspicion: Suspicion, scores: ProbeScores) -> None:
    """Add a suspicion's groups to the table's, and leave out its feature."""
    table, rows = found.table, len(found.table.target)
    known = np.arange(rows) if table.groups is None else table.groups
    groups = np.arange(rows) + rows
    groups[suspicion.rows] = suspicion.groups
    groups = joined(known, numbered(groups))
    if repeats(groups) > repeats(known):
        # Two kinds of groups can chain into a few huge ones. That is worth it only if the second kind still matters.
        is_costly = repeats(known) > rows / 3 and groups.max() < known.max() / 2
        if is_costly and not probe(table, labels, suspicion).matters:
            return
        if (share_of_class(groups, labels.classes) > np.maximum(share_of_class(known, labels.classes), 0.5)).any():
            found.caveats.append(Caveat(f"{suspicion.seen} The splits cannot guard against that.", suspicion.advice))
            return
        table = replace(table, groups=groups, grouped_by=table.grouped_by or suspicion.grouped_by)
        found.findings.append(f"{suspicion.description} As `independent: false` asks, the splits guard against that.")
    if suspicion.feature is not None and len(table.schema.features) > 1:
        table = table.without([suspicion.feature])
        found.left_out[suspicion.feature] = "it looks like an id, and `independent` is false"
    elif suspicion.feature is not None and table.groups is None:
        found.caveats.append(Caveat(f"{suspicion.seen} It stays, as the only feature, and may flatter every score."))
    found.table, found.subject = table, suspicion.subject if found.subject is None else found.subject
    if suspicion.caveat and scores.matters:
        found.caveats.append(suspicion.caveat)
