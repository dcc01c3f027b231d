"""Signs in a table that a score would flatter: copied rows, a feature that gives the label away, hidden gaps."""

import re

import numpy as np

_GIVEAWAY = 0.96  # balanced accuracy from one feature
_SAMPLE_ROWS = 10_000
_FEWEST_ROWS = 20


def find_copies(values: np.ndarray, categorical: np.ndarray) -> np.ndarray | None:
    """Number the distinct rows, or return None if none repeats or the repeats are natural."""
    hashes = np.zeros(len(values), dtype=np.uint64)
    for column in values.T:
        hashes ^= np.where(column == column, column + 0.0, np.nan).view(np.uint64)
        for _ in range(2):
            hashes ^= hashes >> np.uint64(32)
            hashes *= np.uint64(0x9E3779B97F4A7C15)
    if np.diff(np.sort(hashes)).all():
        return None
    _, first, copy_of, counts = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    if _repeats_are_natural(values, categorical, _share_of_equal_pairs(counts)):
        return None
    # Numbered in order of appearance, so that splits do not depend on the order or the units of the columns.
    return np.argsort(np.argsort(first))[copy_of]


def _repeats_are_natural(values: np.ndarray, categorical: np.ndarray, equal_pairs: float) -> bool:
    """Whether the features have few possible values, or would agree about this often by chance alone."""
    log_possible, by_chance, varying = 0.0, 1.0, 0
    for column, is_code in zip(values.T, categorical, strict=True):
        distinct, counts = np.unique(column, return_counts=True)
        numbers = distinct[distinct == distinct]
        stepped = not is_code and len(numbers) > 10
        log_possible += np.log(np.ptp(numbers) / np.diff(numbers).min() + 1 if stepped else len(distinct))
        by_chance *= _share_of_equal_pairs(counts)
        varying += len(distinct) > 1
    return log_possible <= np.log(2 * len(values)) or (varying > 1 and by_chance >= equal_pairs / 10)


def _share_of_equal_pairs(counts: np.ndarray) -> float:
    return float(counts @ (counts - 1) / (counts.sum() * (counts.sum() - 1)))


def find_giveaways(values: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> dict[int, float]:
    """The features that alone predict the label almost perfectly among `rows`, with their balanced accuracy.

    Half of the rows vote on each value's class, and the other half is predicted from the nearest value.
    """
    rng = np.random.default_rng(0)
    by_class = [rng.permutation(rows[labels[rows] == label]) for label in range(labels.max() + 1)]
    by_class = [own[: _SAMPLE_ROWS // len(by_class)] for own in by_class if len(own) >= 4]
    if len(by_class) < 2 or sum(map(len, by_class)) < _FEWEST_ROWS:
        return {}
    k = len(by_class)
    voters, judged = (np.concatenate([own[half::2] for own in by_class]) for half in (0, 1))
    votes, truth = (np.repeat(range(k), [len(own[half::2]) for own in by_class]) for half in (0, 1))
    weights = 1 / (k * np.bincount(truth)[truth])
    found = {}
    for j, column in enumerate(values.T):
        # Being missing is a value like any other, and can give the label away too.
        distinct, index = np.unique(np.fmin(column[voters], 1e300), return_inverse=True)
        winner = np.bincount(index * k + votes, minlength=len(distinct) * k).reshape(-1, k).argmax(axis=1)
        nearest = ((distinct[:-1] + distinct[1:]) / 2).searchsorted(np.fmin(column[judged], 1e300))
        if (accuracy := float(weights @ (winner[nearest] == truth))) >= _GIVEAWAY:
            found[j] = accuracy
    return found


def find_subjects(values: np.ndarray, labels: np.ndarray, rows: np.ndarray, categorical: np.ndarray) -> list[int]:
    """The features with many repeated values, each of which keeps to one label, as a subject's code does."""
    rows = rows[:_SAMPLE_ROWS] if len(np.unique(labels[rows[:_SAMPLE_ROWS]])) > 1 else rows
    own, found = labels[rows], []
    for j, column in enumerate(values.T):
        column = column[rows]
        if not categorical[j] and not (column == column.round()).all():
            continue
        _, first, index, counts = np.unique(column, return_index=True, return_inverse=True, return_counts=True)
        # Numbers whose label changes only a few times along their order are a measurement that predicts well.
        is_code = categorical[j] or np.count_nonzero(np.diff(own[first])) > labels.max() + 2
        if is_code and 10 <= len(counts) <= len(rows) / 2:
            settled = ((np.bincount(index, own != own[first][index]) == 0) & (counts > 1))[index]
            if (np.bincount(own, settled) >= 0.9 * np.bincount(own)).all():
                found.append(j)
    return found


def gap_code(column: np.ndarray) -> int | None:
    """A value such as -999 or 9999 that lies far outside all of a measurement's others."""
    for extreme in (np.nanmin(column), np.nanmax(column)):
        if re.fullmatch(r"-9+|99+", f"{extreme:.15g}"):
            others = column[(column != extreme) & (column == column)]
            if len(np.unique(others)) > 2 and np.abs(others - extreme).min() > np.ptp(others):
                return int(extreme)
    return None


def zeros_look_like_gaps(column: np.ndarray) -> bool:
    """Whether a measurement has zeros that lie well apart from its lowest real values."""
    if not (column == 0).any() or (column < 0).any():
        return False
    lowest = np.unique(column[column > 0])[:11]
    return len(lowest) > 10 and bool(lowest[0] >= 5 * np.median(np.diff(lowest)))
