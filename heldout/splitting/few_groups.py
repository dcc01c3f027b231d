"""With few groups, such as a handful of hospitals, each is held out once: more trials would only repeat splits."""

from collections.abc import Iterator

import numpy as np

from heldout.core.config import Split
from heldout.core.errors import HeldoutError
from heldout.core.partition import Design, Layout, Partition
from heldout.splitting import random

DESIGN: Design = "groups"
FEW_GROUPS = 12

folds = random.folds


def count_groups(groups: np.ndarray) -> int:
    """How many distinct groups these rows belong to."""
    return int(np.count_nonzero(np.bincount(groups)))


def are_mostly_mixed(labels: np.ndarray, groups: np.ndarray) -> bool:
    """Whether half of a few groups or more hold several classes, as sites do and patients often do not."""
    return bool(np.mean([np.ptp(labels[groups == group]) > 0 for group in np.unique(groups)]) >= 0.5)


def trials(layout: Layout, split: Split) -> Iterator[Partition]:
    """A trial per group. Groups that hold one class each are dealt to fewer trials, so that each tests every class."""
    labels, groups = layout.strata, layout.groups
    assert groups is not None
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    if len(members) < 2:
        raise HeldoutError("all rows are in one group, which leaves none to test on. Choose another `group`.")
    if are_mostly_mixed(labels, groups):
        partitions = [Partition(len(labels), rows) for rows in members]
    else:
        groups_per_class = np.array([count_groups(groups[labels == label]) for label in np.unique(labels)])
        count = int(min(groups_per_class[groups_per_class > 1], default=len(members)))
        partitions = random.folds(layout, count, np.random.default_rng(split.seed))
    if any(np.ptp(labels[partition.train]) == 0 for partition in partitions):
        raise HeldoutError(
            "one group holds all the rows of a class, so nothing is left to learn it from when that group is held "
            "out. Add groups with that class, or choose another `group`."
        )
    return iter(partitions)
