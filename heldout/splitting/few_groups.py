"""Leave-one-group-out splits, for few groups such as a handful of hospitals. More trials would only repeat them."""

from collections.abc import Iterator

import numpy as np

from heldout.core.config import Split
from heldout.core.errors import HeldoutError
from heldout.core.partition import Partition
from heldout.core.table import Table
from heldout.splitting import random

FEW_GROUPS = 12  # up to here, a random fifth of the groups would be only one or two of them


def trials(table: Table, split: Split) -> Iterator[Partition]:
    """A trial per group. Groups that hold one class each are dealt to fewer trials, so that each tests every class."""
    strata, groups = table.strata, table.groups
    assert groups is not None
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    if len(members) < 2:
        raise HeldoutError("all rows are in one group, which leaves none to test on. Choose another `group`.")
    if are_mostly_mixed(strata, groups):
        partitions = [Partition(len(strata), test) for test in members]
    else:
        groups_per_stratum = [random.count_groups(groups[strata == stratum]) for stratum in np.unique(strata)]
        count = min((count for count in groups_per_stratum if count > 1), default=len(members))
        partitions = random.folds(table, count, np.random.default_rng(split.seed))
    if any(np.ptp(strata[partition.train]) == 0 for partition in partitions):
        raise HeldoutError(
            "one group holds all the rows of a class, or all the high or low labels, so nothing is left to learn "
            "them from when that group is held out. Add groups with such rows, or choose another `group`."
        )
    return iter(partitions)


def are_mostly_mixed(strata: np.ndarray, groups: np.ndarray) -> bool:
    """Whether at least half of the groups hold several strata, as sites do and patients often do not."""
    return bool(np.mean([np.ptp(strata[groups == group]) > 0 for group in np.unique(groups)]) >= 0.5)
