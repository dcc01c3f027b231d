"""Tables in which the order of the rows matters, as it does for successive readings of a sensor."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from heldout.core.table import Table
from heldout.data.card import Caveat
from heldout.data.columns.identifiers import is_clock_name
from heldout.data.columns.left_out import UnusedColumn
from heldout.data.leaks.features import ranked, sampled_features, unordered_features
from heldout.data.leaks.grouping import numbered, rank_within, share_of_class
from heldout.data.leaks.label_view import Labels
from heldout.data.leaks.suspicion import Suspicion

_BLOCKS = 20  # a trial then holds out four, and neighbours meet across only a few cuts
_FEWEST_ROWS = 60
_SAMPLE_ROWS = 5_000
_ORDERS_OF_A_KIND = 3
_ALIKE = 0.8  # a feature's roughness between neighbours, over that between rows farther apart
_DRIFTING = 0.55  # the same against rows 8 apart: a random walk has 1 / sqrt(8), and independent rows have 1
_CLASS_FOLLOWS_TIME = Caveat(
    "The features drift along the rows, and a class fills just one stretch of them. A model can tell the classes by "
    "their time alone, whatever the split."
)


def suspect_order(table: Table, labels: Labels, unused: Sequence[UnusedColumn], rows: np.ndarray) -> Suspicion | None:
    """The first order of `rows` in which neighbours have similar labels and, beyond that, similar features."""
    for name, keys in _possible_orders(table, unused):
        order = rows[np.argsort(keys[rows], kind="stable")]
        if len(order) < _FEWEST_ROWS or not labels.agreement(order[:-1], order[1:]):
            continue
        middle = order[max(0, len(order) - _SAMPLE_ROWS) // 2 :][:_SAMPLE_ROWS]
        alike = _relative_roughness(table, labels, middle, len(middle) // _BLOCKS) < _ALIKE
        if alike.sum() < max(min(2, table.values.shape[1]), len(alike) / 5):
            continue
        confounded = _class_has_its_own_time(table, labels, order)
        dates = [column.name for column in unused if column.kind == "dates"]
        clock = name if name in dates or is_clock_name(name) else next(iter(dates), "")
        return Suspicion(
            f"Neighbours in {name or 'the order of the rows'} resemble each other, as successive readings do.",
            "rows whose neighbours it was trained on",
            "another stretch of rows",
            "order",
            order,
            _blocks(labels.classes[order]),
            sort_keys=_sort_keys(table, middle),
            advice=f"To test on later rows only, set `time: {clock}`." if clock else "",
            caveat=_CLASS_FOLLOWS_TIME if confounded else None,
            confounded=confounded,
        )
    return None


def suspect_record_number(table: Table, labels: Labels, kept: Collection[int]) -> Suspicion | None:
    """A feature that rises from row to row in a table that is sorted by class, and so gives the class away."""
    is_sorted_by_class = 0 < np.count_nonzero(np.diff(labels.classes)) <= labels.classes.max()
    if len(labels.classes) < _FEWEST_ROWS / 2 or not is_sorted_by_class:
        return None
    for feature, column in zip(table.schema.features, table.values.T, strict=True):
        steps = np.diff(column) * np.sign(column[-1] - column[0])
        if feature.column not in kept and (steps >= 0).all() and np.mean(steps > 0) > 0.9:
            rows = np.arange(len(column))
            return Suspicion(
                f"The rows are sorted by class, and {feature.name} follows their order, as a record number would.",
                f"from {feature.name} too, as is right for a measurement",
                f"without {feature.name}",
                "",
                rows,
                rows,
                feature=feature.column,
            )
    return None


def _possible_orders(table: Table, unused: Sequence[UnusedColumn]) -> Iterator[tuple[str, np.ndarray]]:
    """Keys that may sort the rows as they were recorded, each with the name of its column, if that tells the time."""
    yield "", np.arange(len(table.target))
    features = list(zip(table.schema.features, table.values.T, strict=True))
    clocks = [(column.name, column.numbers) for column in unused if column.kind == "dates"]
    clocks += [
        (feature.name, values) for feature, values in features if feature.date_order or is_clock_name(feature.name)
    ]
    clocks += [(column.name, column.numbers) for column in unused if column.kind in ("counter", "id")]
    yield from [(name, times) for name, times in clocks if times is not None][:_ORDERS_OF_A_KIND]
    # The readings of several devices may take turns in one log.
    yield from [("", values) for feature, values in features if 0 < len(feature.levels) <= _BLOCKS][:_ORDERS_OF_A_KIND]


def _relative_roughness(table: Table, labels: Labels, rows: np.ndarray, lag: int) -> np.ndarray:
    """For each numeric feature, mean |x[t - k] - 2 x[t] + x[t + k]| at k = 1, over the same at k = `lag`.

    Independent rows give 1, even if they are sorted: class means are taken out first, second differences cancel a
    trend, and a column that mostly steps one way, as a sort key or the factor of a designed experiment does, gets 1.
    """
    columns = sampled_features(table)
    block = table.values[np.ix_(rows, columns[~unordered_features(table)[columns]])]
    ranks, classes = ranked(block).copy(), labels.classes[rows]
    steps = np.diff(ranks, axis=0)
    ups, downs = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    wanders = (np.minimum(ups, downs) > 0.35 * np.maximum(ups, downs)) & (ups > 10)
    wanders &= np.array([len(np.unique(column)) > 3 for column in ranks.T], dtype=bool)
    for label in np.unique(classes):
        ranks[classes == label] -= ranks[classes == label].mean(axis=0)
    near, far = (np.abs(ranks[: -2 * k] - 2 * ranks[k:-k] + ranks[2 * k :]).mean(axis=0) for k in (1, lag))
    # On few rows the ratio is noisy, with a standard error of about 1 / sqrt(rows).
    return np.where(wanders, (near + 1e-9) / (far + 1e-9) + 1 / np.sqrt(len(rows)), 1)


def _sort_keys(table: Table, rows: np.ndarray) -> tuple[int, ...]:
    """The categories, such as a month, that seldom change from one row to the next.

    Holding out one class's January while another's trains teaches a model the opposite of the truth. That would lower
    the cautious score of independent rows too.
    """
    return tuple(
        feature.column
        for feature, column in zip(table.schema.features, table.values.T, strict=True)
        if feature.levels and np.mean(np.diff(np.nan_to_num(column[rows], nan=-1)) != 0) < 0.05
    )


def _class_has_its_own_time(table: Table, labels: Labels, order: np.ndarray) -> bool:
    """Whether most features drift, while at most one class comes back after another has begun."""
    classes = labels.classes[order]
    run_of_row = _runs(classes)
    runs_of_class = np.bincount(classes[rank_within(run_of_row) == 0])
    longest = order[run_of_row == np.bincount(run_of_row).argmax()][:_SAMPLE_ROWS]
    if len(runs_of_class) < 2 or np.count_nonzero(runs_of_class > 1) > 1 or len(longest) < _FEWEST_ROWS:
        return False
    columns = sampled_features(table)
    drifting = np.count_nonzero(_relative_roughness(table, labels, longest, 8) < _DRIFTING)
    # Where a sorted table starts afresh, all features jump at once. Drift has no such jumps.
    jumps = np.abs(np.diff(ranked(table.values[np.ix_(longest, columns)]), axis=0)).mean(axis=1)
    return bool(drifting > 0.6 * len(columns) and jumps.max() < 0.5)


def _blocks(classes: np.ndarray) -> np.ndarray:
    """Blocks of successive rows, of which none holds much of a class. `classes` are those of the rows, in order."""
    runs, position = _runs(classes), np.arange(len(classes))
    # A run of one class is one episode, which a cut would put on both sides. So it goes where its middle is.
    middles = (np.bincount(runs, position) / np.bincount(runs))[runs]
    for places in middles, position:
        blocks = (places * _BLOCKS // len(classes)).astype(np.intp)
        if runs.max() >= _BLOCKS / 2 and share_of_class(blocks, classes).max() <= 1 / 5:
            return numbered(blocks)
    # In a table that is sorted by class, block i is the i-th twentieth of every class.
    return numbered(rank_within(classes) * _BLOCKS // np.bincount(classes)[classes])


def _runs(classes: np.ndarray) -> np.ndarray:
    """Each row's run of one class, counted from 0."""
    return np.append(0, np.cumsum(np.diff(classes) != 0))
