"""Group numbers for rows: made from keys or from links between rows, and joined."""

import numpy as np


def numbered(keys: np.ndarray, together: np.ndarray | None = None) -> np.ndarray:
    """One number for each key, in order of first appearance. Rows not flagged as `together` each stand alone."""
    order = np.argsort(keys)
    starts = np.append(True, np.diff(keys[order]) != 0)
    index = np.empty(len(keys), dtype=np.intp)
    index[order] = starts.cumsum() - 1
    rows = np.arange(len(keys))
    if together is not None:
        index = np.where(together, index, len(keys) + rows)
    leaders = first_rows(index)[index]
    return ((leaders == rows).cumsum() - 1)[leaders].astype(np.int32)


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


def largest_share(groups: np.ndarray) -> float:
    """The share of the rows that the largest group holds."""
    return float(np.bincount(groups).max() / len(groups))


def label_agreement(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Cohen's kappa between the labels of paired rows, and how many standard errors it lies above chance."""
    if not len(first):
        return 0.0, 0.0
    shares = np.bincount(np.concatenate([first, second])) / (2 * len(first))
    chance = shares @ shares
    if chance == 1:
        return 0.0, 0.0
    excess = np.mean(first == second) - chance
    variance = (chance + chance**2 - 2 * np.sum(shares**3)) / len(first)
    return float(excess / (1 - chance)), float(excess / np.sqrt(variance))
