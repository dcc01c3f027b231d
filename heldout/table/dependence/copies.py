"""Rows that are equal, or equal but for a few columns, where chance does not explain it."""

from dataclasses import dataclass

import numpy as np

from heldout.table.dependence.links import first_rows, label_agreement, numbered
from heldout.table.dependence.points import some_columns

_PARTS = 4  # of the columns, each of which is ignored in turn
_UNLIKELY = 0.05  # twins that a row may expect by chance
_IMPOSSIBLE = 1e-4  # pairs that the whole table may expect by chance
_LARGE_BLOCK = 10


def row_hashes(values: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
    """A number for each row that only equal rows share. Hashes of different columns add up to that of them all."""
    total = np.zeros(len(values), dtype=np.uint64)
    for j in range(values.shape[1]) if columns is None else columns.tolist():
        # Zero and NaN each have several spellings in bits.
        mixed = np.fmin(values[:, j] + 0.0, np.inf).view(np.uint64) + np.uint64((j + 1) * 0xD1B54A32D192ED03 % 2**64)
        for _ in range(2):
            mixed ^= mixed >> np.uint64(32)
            mixed *= np.uint64(0x9E3779B97F4A7C15)
        total += mixed ^ (mixed >> np.uint64(29))
    return total


@dataclass(frozen=True)
class Copies:
    """Groups of rows that were copied."""

    groups: np.ndarray
    exact: bool
    oversampled: int | None = None  # the class that they are far commoner in


def find_copies(values: np.ndarray, labels: np.ndarray, categorical: np.ndarray) -> list[Copies]:
    """Exact copies, and those that differ within one quarter of the columns."""
    columns = np.arange(values.shape[1])
    parts = np.array_split(columns, min(_PARTS, len(columns)))
    part_hashes = [row_hashes(values, part) for part in parts]
    hashes = np.sum(part_hashes, axis=0)
    repeats = _repeats(hashes)
    # Only a part whose neglect makes more rows equal needs a closer look.
    looser = {i: numbered(hashes - own) for i, own in enumerate(part_hashes) if _repeats(hashes - own) > repeats}
    if len(parts) == 1 or not (repeats or looser):
        looser = {}
    # Per part, whether a row has a relative: another that differs from it in that part alone.
    related = {i: _is_mixed(blocks, hashes)[blocks] for i, blocks in looser.items()}

    def copied(blocks: np.ndarray, ignored: int | None) -> np.ndarray:
        compared = columns if ignored is None else np.setdiff1d(columns, parts[ignored])
        has_relative = np.any([np.zeros(len(blocks), bool), *(related[i] for i in related if i != ignored)], axis=0)
        return _copied(values, compared, labels, categorical, blocks, has_relative, exact=ignored is None)

    found = []
    if repeats:
        blocks = numbered(hashes)
        if (label := _oversampled_class(values, labels, blocks)) is not None:
            found.append(Copies(numbered(blocks, labels == label), exact=True, oversampled=label))
        if (rows := copied(blocks, None)).any():
            found.append(Copies(numbered(blocks, rows), exact=True))
    for i, blocks in looser.items():
        if len(parts) == _PARTS and (rows := copied(numbered(blocks, related[i]), i)).any():
            found.append(Copies(numbered(blocks, rows), exact=False))
    return found


def _repeats(hashes: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _is_mixed(blocks: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """For each block, whether its rows differ in `cells`."""
    return np.bincount(blocks, cells != cells[first_rows(blocks)][blocks]) > 0


def _copied(
    values: np.ndarray,
    columns: np.ndarray,
    labels: np.ndarray,
    categorical: np.ndarray,
    blocks: np.ndarray,
    has_relative: np.ndarray,
    exact: bool,
) -> np.ndarray:
    """Flag the rows whose block, which is equal in `columns`, is not natural."""
    sizes, first = np.bincount(blocks), first_rows(blocks)
    natural = (sizes >= _LARGE_BLOCK) & (_is_mixed(blocks, labels) | (sizes > len(blocks) / 10))
    suspects = np.flatnonzero((sizes > 1) & ~natural)
    nothing = np.zeros(len(blocks), dtype=bool)
    # Where rows are equal by nature, more still are nearly equal. Copies stand alone.
    if not len(suspects) or has_relative[first[suspects]].mean() > 0.4:
        return nothing
    twins = np.full(len(sizes), np.inf)
    twins[suspects] = len(blocks) * _chance_of(values, columns, categorical, first[suspects], sizes[suspects])
    unlikely = (twins < _UNLIKELY)[blocks]

    later = np.flatnonzero(unlikely & (first[blocks] != np.arange(len(blocks))))
    kappa, z = label_agreement(labels[later], labels[first[blocks[later]]])
    share_labels = np.median(twins[suspects]) < _UNLIKELY and kappa > 0.6 and z > 4
    impossible = exact and np.median(twins[suspects]) * len(blocks) < _IMPOSSIBLE
    return unlikely if share_labels or impossible else nothing


def _chance_of(
    values: np.ndarray, columns: np.ndarray, categorical: np.ndarray, rows: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """How likely a new row is to equal each of `rows`, going by each column alone and by the rows outside its block."""
    chance = np.ones(len(rows))
    for j in columns:
        column = np.fmin(values[:, j], np.inf)
        distinct, counts = np.unique(column, return_counts=True)
        numbers = distinct[np.isfinite(distinct)]
        stepped = not categorical[j] and len(numbers) > 10
        possible = (
            min(np.ptp(numbers), 1e12 * np.diff(numbers).min()) / np.diff(numbers).min() if stepped else len(distinct)
        )
        elsewhere = (counts[distinct.searchsorted(column[rows])] - sizes) / np.maximum(len(column) - sizes, 1)
        # A gap says nothing of who the row is.
        chance *= np.where(np.isinf(column[rows]), 1, np.maximum(elsewhere, 1 / possible))
    return chance


def _oversampled_class(values: np.ndarray, labels: np.ndarray, blocks: np.ndarray) -> int | None:
    """The class, if any, in which most distinct rows repeat, unlike in another class and unlike by chance.

    Natural repeats leave a long tail of rows that occur once. Oversampling copies the odd rows like the common ones.
    """
    sizes = np.bincount(labels)
    classes = np.flatnonzero(sizes >= 2 * _LARGE_BLOCK).tolist()
    counts = {label: np.unique(blocks[labels == label], return_counts=True)[1] for label in classes}
    repeating = {label: np.mean(counts[label] > 1) for label in classes}
    if len(classes) < 2 or max(repeating.values()) < 0.4:
        return None
    excess = {label: _distinct_by_chance(values, labels == label) / len(counts[label]) for label in classes}
    for label, own in counts.items():
        peers = [other for other in classes if other != label and sizes[other] > sizes[label] / 2]
        if not peers or len(own) < 2 * _LARGE_BLOCK or repeating[label] < 0.4:
            continue
        is_even = own.std() < 0.7 * own.mean() and excess[label] > 1.3 * min(excess[other] for other in peers)
        lacks_tail = repeating[label] > min(repeating[other] for other in peers) + 0.25 + 1.5 / np.sqrt(len(own))
        if excess[label] > 1.3 and (is_even or lacks_tail):
            return label
    return None


def _distinct_by_chance(values: np.ndarray, flagged: np.ndarray) -> int:
    """How many different rows the flagged ones make when each column is shuffled by itself."""
    block = values[np.ix_(np.flatnonzero(flagged), some_columns(values))]
    return len(block) - _repeats(row_hashes(np.random.default_rng(0).permuted(block, axis=0)))
