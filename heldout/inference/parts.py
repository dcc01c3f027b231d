"""Results for parts of the test rows: the levels of a subgroup column, held-out sites, and periods."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from heldout.core.table import Table
from heldout.inference.comparisons import FEWEST_GROUPS
from heldout.inference.intervals import Estimate
from heldout.inference.sample import Sample
from heldout.splitting import Design, Partitions, count_groups
from heldout.splitting.few_groups import are_mostly_mixed

FEWEST_ROWS = 10  # no figure of a part rests on fewer, so that none tells of one person
SITES = "held-out group"  # in place of a column's name


@dataclass(frozen=True)
class Subgroup:
    """Every classifier on the test rows of one level of a column."""

    column: str
    level: str
    rows: int
    estimates: dict[str, dict[str, Estimate]]  # by classifier, then as on the leaderboard


@dataclass(frozen=True)
class Period:
    """Every classifier in one trial of a study along time."""

    first: float  # the test rows' earliest and latest value of Table.times
    last: float
    rows: int
    estimates: dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class Part:
    """Some of the tested rows, and the record that their figures go into."""

    flags: np.ndarray
    sample: Sample
    record: Subgroup | Period


def with_sites(table: Table, design: Design) -> Table:
    """Sites that are held out once each are reported as subgroups are, unless the user asked for that already."""
    sites = table.sites
    if design != "groups" or sites is None:
        return table
    if any(np.array_equal(sites.codes, own.codes) for own in table.subgroups.values()):
        return table
    # Groups of one class each are people rather than sites, and a row for one would give their label away.
    if not are_mostly_mixed(table.target, sites.codes):
        return table
    return replace(table, subgroups={SITES: sites} | table.subgroups)


def subgroup_parts(table: Table, tested: np.ndarray, whole: Sample) -> tuple[list[Part], dict[str, int]]:
    """A part for each level that is large enough, and by column the number of those that are not."""
    parts, suppressed = [], Counter[str]()
    for column, subgroups in table.subgroups.items():
        for code, level in enumerate(subgroups.levels):
            flags = tested & (subgroups.codes == code)
            rows = int(np.count_nonzero(flags))
            if rows >= FEWEST_ROWS:
                parts.append(Part(flags, _sample_of(table, flags, whole), Subgroup(column, level, rows, {})))
            elif rows:
                suppressed[column] += 1
    return parts, dict(suppressed)


def period_parts(table: Table, splits: Partitions) -> list[Part]:
    """With `time`, a part for each trial. Its intervals are those of that trial's model in that period."""
    if table.times is None:
        return []
    parts = []
    for partition in splits:
        if len(partition.test) >= FEWEST_ROWS:
            flags, times = np.zeros(partition.rows, dtype=bool), table.times[partition.test]
            flags[partition.test] = True
            record = Period(float(times.min()), float(times.max()), len(times), {})
            parts.append(Part(flags, fixed_sample(table.target, table.groups, flags), record))
    return parts


def fixed_sample(labels: np.ndarray, groups: np.ndarray | None, flags: np.ndarray) -> Sample:
    """The sample for one fitted model's score on these rows. Two or three groups are taken as given."""
    if groups is not None and count_groups(groups[flags]) < FEWEST_GROUPS:
        groups = None
    return Sample(labels, groups, flags, "fixed", 1)


def _sample_of(table: Table, flags: np.ndarray, whole: Sample) -> Sample:
    if whole.design == "groups" and table.groups is not None and count_groups(table.groups[flags]) == 1:
        return fixed_sample(table.target, None, flags)
    return Sample(table.target, table.groups, flags, whole.design, whole.test_share)
