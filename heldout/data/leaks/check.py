"""Decide which rows must stay on one side of every split."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from heldout.core.config import Dataset
from heldout.core.table import Table
from heldout.data.leaks.giveaways import giveaway_findings
from heldout.data.leaks.unused import UnusedColumn


@dataclass(frozen=True)
class Leakage:
    """What the checks found. No sentence quotes a cell or a line."""

    table: Table  # with its `groups` and `grouped_by`, and without the features of `left_out`
    left_out: dict[int, str] = field(default_factory=dict)  # by source column, what completes "Left out NAME: "
    subject: int | None = None  # the source column whose values were found to be subjects
    findings: list[str] = field(default_factory=list)  # what was seen and done, for the card
    caveats: list[str] = field(default_factory=list)  # what changes the meaning of a score, for the verdict


def check_leakage(
    table: Table, unused: Sequence[UnusedColumn], kept: Collection[int], dataset: Dataset, where: str
) -> Leakage:
    """Call this once the table has its features, groups, times and folds, whatever `dataset.independent` is.

    `kept` are the source columns that the user asked for as features, and `where` is the dataset's key.
    """
    return Leakage(table, caveats=giveaway_findings(table))
