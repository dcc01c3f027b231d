"""Parts of the test rows that get figures of their own: subgroups, held-out sites, and periods."""

from collections import Counter
from dataclasses import astuple, dataclass, replace

import numpy as np

from heldout.core.privacy import FEWEST_ROWS, hidden_counts
from heldout.core.rounding import significant
from heldout.core.table import Subgroups, Table
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.intervals import Estimate
from heldout.inference.results import SITES, Period, Subgroup
from heldout.splitting import count_groups
from heldout.splitting.few_groups import are_mostly_mixed


@dataclass(frozen=True)
class RowSubset:
    """Some entries of a study's HeldOutRows, and the record that their figures go into."""

    entries: np.ndarray
    rows: HeldOutRows
    record: Subgroup | Period
    # Set if taking this level and the others from the whole would tell of a level that is too small to be shown.
    is_blurred: bool = False

    def keep(self, model: str, estimates: dict[str, Estimate]) -> None:
        """Put a model's figures into the record; with two digits only, if it is blurred."""
        if self.is_blurred:
            estimates = {
                name: Estimate(*(significant(figure, digits=2) for figure in astuple(estimate)))
                for name, estimate in estimates.items()
            }
        self.record.estimates[model] = estimates


def subgroup_subsets(table: Table, rows: HeldOutRows) -> tuple[list[RowSubset], dict[str, int]]:
    """A subset for each level that is large enough, and by column the number of levels that are not."""
    subsets, suppressed = [], Counter[str]()
    for column, subgroups in (_sites(table, rows) | table.subgroups).items():
        codes = subgroups.codes[rows.row]
        counts = np.bincount(subgroups.codes)
        is_exposed = np.zeros(len(counts), dtype=bool)
        is_exposed[counts > 0] = hidden_counts(counts[counts > 0])
        for code, level in enumerate(subgroups.levels):
            entries = np.flatnonzero(codes == code)
            part = rows.take(entries)
            if part.count_rows() >= FEWEST_ROWS:
                if part.design == "groups" and part.groups is not None and count_groups(part.groups) == 1:
                    part = replace(part, design="fixed")  # one fitted model at one site
                count = round(part.count_rows(), -1) if is_exposed[code] else part.count_rows()
                subsets.append(RowSubset(entries, part, Subgroup(column, level, count, {}), is_exposed[code]))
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
