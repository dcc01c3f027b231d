"""Group numbers for rows: made from keys or from links between rows, joined, and kept fit for splitting."""

import numpy as np
import pandas as pd

_FEWEST_TESTED = 5  # at the default test share, a class of fewer rows only trains


def numbered(keys: np.ndarray, together: np.ndarray | None = None) -> np.ndarray:
    """One number for each key, from 0 in order of appearance. Rows that are not flagged as `together` stand alone."""
    codes = pd.factorize(keys, use_na_sentinel=False)[0]
    if together is not None:
        codes = pd.factorize(np.where(together, codes, -1 - np.arange(len(keys))))[0]
    return codes.astype(np.int32)


def linked(rows: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The groups that form when each row of `first` is tied to its row of `second`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(rows, rows))
    return numbered(connected_components(links, directed=False)[1])


def joined(groups: np.ndarray | None, others: np.ndarray) -> np.ndarray:
    """The smallest groups that keep both kinds whole."""
    if groups is None:
        return others
    leaders = np.concatenate([first_rows(kind)[kind] for kind in (groups, others)])
    return linked(len(groups), np.tile(np.arange(len(groups)), 2), leaders)


def first_rows(groups: np.ndarray) -> np.ndarray:
    """The first row of each group, for groups that are numbered from 0."""
    first = np.full(groups.max() + 1, len(groups))
    np.minimum.at(first, groups, np.arange(len(groups)))
    return first


def rank_within(groups: np.ndarray) -> np.ndarray:
    """How many earlier rows each row's group has."""
    return pd.Series(groups).groupby(groups).cumcount().to_numpy()


def repeats(groups: np.ndarray) -> int:
    """How many rows belong to the group of an earlier row."""
    return len(groups) - int(groups.max()) - 1


def share_of_class(groups: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each row, the share of its class that its group holds. It is 0 in an extra class too small to be tested."""
    cells = numbered(groups.astype(np.int64) * (classes.max() + 1) + classes)
    class_sizes = np.bincount(classes)[classes]
    counts = (class_sizes >= _FEWEST_TESTED) | (classes.max() < 2)
    return np.where(counts, np.bincount(cells)[cells] / class_sizes, 0)


def splittable(groups: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The groups, except that where one holds most of a class, those rows stand alone.

    Holding such a group out would leave the class almost nothing to be learned from, which ruins its score.
    """
    return numbered(groups, share_of_class(groups, classes) <= 0.5)
