"""Tables in which a row resembles the one before it, as successive readings do."""

from dataclasses import dataclass

import numpy as np

from heldout.data.leaks.copies import row_hashes
from heldout.data.leaks.links import label_agreement, numbered
from heldout.data.leaks.points import nearest, ranked, some_columns, spread_over

_FEWEST_ROWS = 60
_JUDGED_ROWS = 20_000
_QUERIES = 1000
_FEWEST_BLOCKS = 20
_MOST_BLOCKS = 50
_ALIKE = 0.8  # a column's roughness between neighbours, over that between rows farther apart
_DRIFTING = 0.5


@dataclass(frozen=True)
class Blocks:
    """Stretches of neighbouring rows."""

    groups: np.ndarray  # per row of the table; meaningless for one that was not in the order
    confounded: bool  # the features drift and a class has one stretch, so that its time gives it away


def is_sorted(column: np.ndarray, labels: np.ndarray) -> bool:
    """Whether a column rises or falls along each run of one label, but for a few fresh starts."""
    steps = np.diff(column)[np.diff(labels) == 0]
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(up, down) <= 0.1 * max(up, down) + 3 * (up + down > 20))


def _can_drift(column: np.ndarray) -> bool:
    """A column of few values must go down as often as up, unlike the cycling factors of a designed experiment."""
    distinct, steps = len(np.unique(column)), np.diff(column)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return distinct > 10 or (distinct > 3 and bool(min(up, down) > max(10, 0.75 * max(up, down))))


def find_blocks(values: np.ndarray, labels: np.ndarray, order: np.ndarray) -> Blocks | None:
    """Blocks along `order`, if neighbours share both their label and, beyond that, their features."""
    labels = labels[order]
    kappa, z = label_agreement(labels[:-1], labels[1:])
    if len(order) < _FEWEST_ROWS or kappa < 0.15 or z < 4:
        return None
    middle = slice(max(0, len(order) - _JUDGED_ROWS) // 2, (len(order) + _JUDGED_ROWS) // 2)
    block = values[np.ix_(order[middle], some_columns(values))]
    roughness = _roughness(block, labels[middle])
    if len(roughness) < 2 or not roughness.size:
        return None
    ratios = roughness[0] / roughness[1:].max(axis=0)
    alike = ratios < min(_ALIKE, 1 - 5 / np.sqrt(len(block)))
    if alike.mean() < 0.2 or alike.sum() < min(2, values.shape[1]):
        return None

    # Neighbours stop being alike at the lag where the roughness levels off.
    curve = (roughness[:, alike] / roughness[:, alike].max(axis=0)).mean(axis=1)
    reach = 2 ** int(np.argmax(curve > 0.9 * curve.max()))
    drifting = bool(np.median(ratios[alike]) < _DRIFTING and reach > len(block) / 50)
    if not drifting and not _neighbours_flatter(block, labels[middle]):
        return None
    changes = np.flatnonzero(np.diff(labels)) + 1
    count = int(np.clip(len(order) // (10 * reach), _FEWEST_BLOCKS, _MOST_BLOCKS))
    cuts = _cuts(len(order), count, changes, drifting)
    groups = np.zeros(len(values), dtype=np.int32)
    groups[order] = cuts.searchsorted(np.arange(len(order)), side="right")
    runs = np.bincount(labels[np.append(0, changes)])
    return Blocks(groups, confounded=drifting and alike.sum() > 0.6 * block.shape[1] and np.sort(runs)[-2] < 2)


def _cuts(rows: int, count: int, changes: np.ndarray, drifting: bool) -> np.ndarray:
    """Where about `count` blocks begin. A run of one label is one episode, which a cut would put on both sides."""
    even = np.arange(1, count) * rows // count
    if len(changes) >= 1.5 * count:
        return np.unique(changes[((changes[:-1] + changes[1:]) / 2).searchsorted(even)])
    return changes if len(changes) >= (3 if drifting else count / 2) else even


def _neighbours_flatter(block: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the most similar row has another label clearly more often once the neighbours are kept from it."""
    points, queries = ranked(block), spread_over(len(block), _QUERIES)
    with_them, without = (
        labels[nearest(points, queries, 1, apart)[0][:, 0]] != labels[queries]
        for apart in (0, len(block) // _FEWEST_BLOCKS)
    )
    lost, gained = np.count_nonzero(without & ~with_them), np.count_nonzero(with_them & ~without)
    return bool(lost - gained > max(3 * np.sqrt(lost + gained), 0.15 * without.sum()))


def _roughness(block: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(lags, columns): how far a row lies from the middle of the rows 1, 2, 4... before and after it.

    Sorting by the label or by a feature also makes neighbours alike, but only by steps where that changes, and by
    smooth trends. So the steps are taken out, and the middle of two rows cancels a trend.
    """
    ranks = ranked(block)
    in_order = np.array([is_sorted(column, labels) for column in block.T])
    keys = ranks[:, in_order]
    ranks = ranks[:, ~in_order & np.array([_can_drift(column) for column in block.T])]
    stepped = np.count_nonzero(np.diff(keys, axis=0), axis=0) < len(keys) / 4
    strata = numbered(row_hashes(np.column_stack([labels, keys[:, stepped]])))
    sums = np.zeros((strata.max() + 1, ranks.shape[1]))
    np.add.at(sums, strata, ranks)
    ranks = ranks - (sums / np.bincount(strata)[:, None])[strata]
    # A trend ends where a sorted column starts afresh.
    stretch = np.append(0, (np.abs(np.diff(keys[:, ~stepped], axis=0)) > 0.2).any(axis=1).cumsum())
    rows = []
    for lag in (2**power for power in range(int(np.log2(len(ranks) / 12)) + 1)):
        at = lag + spread_over(len(ranks) - 2 * lag, 4000)
        at = at[stretch[at - lag] == stretch[at + lag]]
        if len(at) >= _FEWEST_ROWS / 2:
            rows.append(np.abs(ranks[at - lag] - 2 * ranks[at] + ranks[at + lag]).mean(axis=0))
    return np.array(rows) + 0.03
