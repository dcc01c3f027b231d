"""Rows that lie closer to their nearest neighbours than independent rows would: noisy copies, and oversampling.

Around a point among independent rows in m dimensions, the number of rows within a distance d grows as d^m. So with
d_k the distance to the k-th nearest row, chance puts k (d / d_k)^m rows within d, and j log(d_{j+1} / d_j) has a mean
of 1 / m for every j (Levina and Bickel 2004). Copies are far more rows than that, and oversampling lowers m.
"""

from collections.abc import Iterator

import numpy as np

from heldout.core.table import Table
from heldout.data.card import Caveat
from heldout.data.leaks.features import evenly_spaced, sampled_features, unordered_features
from heldout.data.leaks.grouping import linked, splittable
from heldout.data.leaks.label_view import Labels
from heldout.data.leaks.suspicion import Suspicion

_NEIGHBOURS = 40  # more copies of one row than this go unseen
_FEWEST_ROWS = 60
_REGION_ROWS = 3_000  # all their distances take a fraction of a second
_BY_CHANCE = 0.15  # the share of a row's copies that may be chance neighbours
_CLUMPED = 1.4  # how much closer, on a log scale, an oversampled class's nearest rows are than another class's
_CLUSTER_ROWS = 20  # about as many as oversampling makes from an original row and its neighbours


def suspect_close_rows(table: Table, labels: Labels, rows: np.ndarray, everywhere: bool) -> Iterator[Suspicion]:
    """Look among `rows`, which are distinct. Of a large table only one region is grouped, unless `everywhere`."""
    columns = _measurements(table, rows)
    if len(columns) < 2 or len(rows) < _FEWEST_ROWS:
        return
    region = next(_regions(table.values, rows, columns, seed=0))
    points, examined = _points(table.values, region, columns), rows if everywhere else region
    classes = labels.classes[examined]

    if _has_clumped_class(points, labels.classes[region]):
        yield Suspicion(
            "The rows of one class lie in clumps or along lines, as after oversampling with SMOTE.",
            "rows that may be made from those it was trained on",
            "clusters of rows that it has not seen",
            "copies",
            examined,
            splittable(_clusters(table.values, examined, columns), classes),
            caveat=Caveat(
                "A class may have been oversampled, which no split fully undoes.", "Study the original rows."
            ),
        )

    first, second = region[_close_pairs(points, _BY_CHANCE)]
    if len(np.unique(first)) > 2 * _BY_CHANCE * len(region) and labels.agreement(first, second):
        yield Suspicion(
            "Many rows are near copies of another row, with a similar label.",
            "near copies of the rows that it was trained on",
            "rows that have no near copy among those",
            "copies",
            examined,
            splittable(_near_copies(table.values, examined, columns), classes),
        )


def _measurements(table: Table, rows: np.ndarray) -> np.ndarray:
    """The numeric features in which two rows seldom tie. In others, distances say little."""
    sample, columns = rows[evenly_spaced(len(rows), _REGION_ROWS)], sampled_features(table)
    columns = columns[~unordered_features(table)[columns]]
    counts = (np.unique(table.values[sample, j], return_counts=True)[1] for j in columns)
    chance_of_a_tie = np.array([np.sum((count / len(sample)) ** 2) for count in counts])
    return columns[chance_of_a_tie < 0.1]


def _regions(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Halve `rows` along random columns until each part is small. A random sample would part a row from its copies."""
    rng, waiting = np.random.default_rng(seed), [rows]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= _REGION_ROWS:
            yield np.sort(rows)
        else:
            waiting += np.array_split(rows[np.argsort(values[rows, rng.choice(columns)], kind="stable")], 2)


def _points(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The normal scores of the rows' ranks in each column. Ties are broken at random, so rounding makes no copies."""
    from scipy.special import ndtri

    block = values[np.ix_(rows, columns)]
    order = np.lexsort([np.random.default_rng(0).random(block.shape), block], axis=0)
    return ndtri((order.argsort(axis=0) + 0.5) / len(rows))


def _nearest(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest others and their distances, both (points, count), nearest first."""
    from scipy.spatial import KDTree

    distances, neighbours = KDTree(points, leafsize=64).query(points, count + 1)
    return neighbours[:, 1:], distances[:, 1:]


def _close_pairs(points: np.ndarray, chance_share: float) -> np.ndarray:
    """The pairs (2, m) in which each point has the other among neighbours that are too close for chance."""
    count = min(_NEIGHBOURS, len(points) // 4)
    neighbours, distances = _nearest(points, count)
    ranks = np.arange(1, count + 1)
    # The median over j ignores the one large step, from a row's last copy to the other rows.
    dimension = 1 / np.median(ranks[:-1] * np.diff(np.log(distances)).mean(axis=0))
    by_chance = count * (distances / distances[:, -1:]) ** dimension
    copies = np.where(by_chance < chance_share * ranks, ranks, 0).max(axis=1)
    is_close = np.zeros((len(points), len(points)), dtype=bool)
    np.put_along_axis(is_close, neighbours, ranks <= copies[:, None], axis=1)
    return np.array(np.nonzero(is_close & is_close.T))


def _has_clumped_class(points: np.ndarray, classes: np.ndarray) -> bool:
    """Whether the mean of log(d_20 / d_1), within each class, is far higher in one class than in another."""
    clumping = []
    for label in np.flatnonzero(np.bincount(classes) >= _FEWEST_ROWS):
        distances = _nearest(points[classes == label], _CLUSTER_ROWS)[1]
        clumping.append(np.log(distances[:, -1] / distances[:, 0]).mean())
    return bool(clumping) and max(clumping) > _CLUMPED * min(clumping)


def _near_copies(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A group for each of `rows`. Now that there are copies, a missed one costs more than a false one."""
    # Copies that one division into regions parts, another keeps together.
    seeds = range(1 if len(rows) <= _REGION_ROWS else 3)
    regions = (region for seed in seeds for region in _regions(values, rows, columns, seed))
    pairs = [region[_close_pairs(_points(values, region, columns), 2 * _BY_CHANCE)] for region in regions]
    return linked(len(values), *np.hstack(pairs))[rows]


def _clusters(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A group for each of `rows`, by Ward's clustering. It ignores the classes, or it would lower any table's score."""
    from scipy.cluster.hierarchy import fcluster, ward

    groups = np.zeros(len(values), dtype=np.intp)
    for region in _regions(values, rows, columns, seed=0):
        count = max(10, len(region) // _CLUSTER_ROWS)  # at least two for each fold of the probe
        groups[region] = groups.max() + fcluster(ward(_points(values, region, columns)), count, "maxclust")
    return groups[rows]
