"""Parts of the test rows that get figures of their own: subgroups, held-out sites, and periods."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from heldout.core.privacy import FEWEST_ROWS
from heldout.core.table import Subgroups, Table
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.results import SITES, Period, Subgroup
from heldout.splitting import count_groups
from heldout.splitting.few_groups import are_mostly_mixed


@dataclass(frozen=True)
class RowSubset:
    """Some entries of a study's HeldOutRows, and the record that their figures go into."""

    entries: np.ndarray
    rows: HeldOutRows
    record: Subgroup | Period


def subgroup_subsets(table: Table, rows: HeldOutRows) -> tuple[list[RowSubset], dict[str, int]]:
    """A subset for each level that is large enough, and by column the number of levels that are not."""
    subsets, suppressed = [], Counter[str]()
    for column, subgroups in (_sites(table, rows) | table.subgroups).items():
        codes = subgroups.codes[rows.row]
        for code, level in enumerate(subgroups.levels):
            entries = np.flatnonzero(codes == code)
            part = rows.take(entries)
            if part.count_rows() >= FEWEST_ROWS:
                if part.design == "groups" and part.groups is not None and count_groups(part.groups) == 1:
                    part = replace(part, design="fixed")  # one fitted model at one site
                subsets.append(RowSubset(entries, part, Subgroup(column, level, part.count_rows(), {})))
            elif len(entries):
                suppressed[column] += 1
    return subsets, dict(suppressed)


def period_subsets(table: Table, rows: HeldOutRows) -> list[RowSubset]:
    """With `time`, a subset for each trial. Its intervals are those of that trial's model in that period."""
    if rows.design != "periods" or table.times is None:
        return []
    subsets = []
    for span in rows.spans:
        entries, times = np.arange(span.start, span.stop), table.times[rows.row[span]]
        if len(entries) >= FEWEST_ROWS:
            record = Period(float(times.min()), float(times.max()), len(entries), {})
            subsets.append(RowSubset(entries, replace(rows.take(entries), design="fixed"), record))
    return subsets


def _sites(table: Table, rows: HeldOutRows) -> dict[str, Subgroups]:
    """Sites that are held out once each are reported as subgroups are, unless the user asked for that already."""
    sites = table.sites
    if rows.design != "groups" or sites is None:
        return {}
    if any(np.array_equal(sites.codes, subgroups.codes) for subgroups in table.subgroups.values()):
        return {}
    # Groups of one class each are people rather than sites, and a row for one would give their label away.
    return {SITES: sites} if are_mostly_mixed(table.strata, sites.codes) else {}
