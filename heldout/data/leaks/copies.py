"""Rows that are equal, or equal but for a few columns, where chance does not explain it."""

from dataclasses import dataclass

import numpy as np

from heldout.core.table import Table
from heldout.data.leaks.links import first_rows, label_agreement, numbered
from heldout.data.leaks.points import some_columns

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
    rows, found = _Rows(values, labels, categorical), []
    if rows.repeats:
        blocks = numbered(rows.hashes)
        if (label := _oversampled_class(values, labels, blocks)) is not None:
            found.append(Copies(numbered(blocks, labels == label), exact=True, oversampled=label))
        if (copied := rows.copied(blocks)).any():
            found.append(Copies(numbered(blocks, copied), exact=True))
    for part, blocks in rows.looser_blocks.items() if len(rows.parts) > 2 else []:
        if (copied := rows.copied(numbered(blocks, rows.has_relative[part]), ignored=part)).any():
            found.append(Copies(numbered(blocks, copied), exact=False))
    return found


class _Rows:
    """A table's rows, compared by all columns and by all but each part of them. A block is a set of equal rows."""

    def __init__(self, values: np.ndarray, labels: np.ndarray, categorical: np.ndarray):
        self.values, self.target, self.categorical = values, labels, categorical
        self.parts = np.array_split(np.arange(values.shape[1]), min(_PARTS, values.shape[1]))
        part_hashes = [row_hashes(values, part) for part in self.parts]
        self.hashes = np.sum(part_hashes, axis=0)
        self.repeats = _repeats(self.hashes)
        # Only for the parts without which more rows are equal.
        self.looser_blocks = {
            part: numbered(self.hashes - own)
            for part, own in enumerate(part_hashes)
            if len(self.parts) > 1 and _repeats(self.hashes - own) > self.repeats
        }
        # A relative is a row that differs in that part alone.
        self.has_relative = {part: _is_mixed(own, self.hashes)[own] for part, own in self.looser_blocks.items()}

    def copied(self, blocks: np.ndarray, ignored: int | None = None) -> np.ndarray:
        """Flag the rows whose block is not natural. `ignored` is the part in which a block's rows may differ."""
        sizes, first = np.bincount(blocks), first_rows(blocks)
        natural = (sizes >= _LARGE_BLOCK) & (_is_mixed(blocks, self.target) | (sizes > len(blocks) / 10))
        suspects = np.flatnonzero((sizes > 1) & ~natural)
        # Where rows are equal by nature, more still are nearly equal. Copies stand alone.
        related = [flags[first[suspects]] for part, flags in self.has_relative.items() if part != ignored]
        if not len(suspects) or np.mean(np.any(related, axis=0)) > 0.4:
            return np.zeros(len(blocks), dtype=bool)

        twins = np.full(len(sizes), np.inf)
        twins[suspects] = len(blocks)
        for j in np.concatenate([columns for part, columns in enumerate(self.parts) if part != ignored]):
            twins[suspects] *= _chance_of(self.values[:, j], self.categorical[j], first[suspects], sizes[suspects])
        unlikely, typical = (twins < _UNLIKELY)[blocks], np.median(twins[suspects])
        # Columns that go together make equal rows likelier than they seem. So short of the impossible, it also
        # takes labels that agree.
        later = np.flatnonzero(unlikely & (first[blocks] != np.arange(len(blocks))))
        kappa, z = label_agreement(self.target[later], self.target[first[blocks[later]]])
        impossible = ignored is None and typical * len(blocks) < _IMPOSSIBLE
        return unlikely & (impossible or (typical < _UNLIKELY and kappa > 0.6 and z > 4))


def _repeats(hashes: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _is_mixed(blocks: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """For each block, whether its rows differ in `cells`."""
    return np.bincount(blocks, cells != cells[first_rows(blocks)][blocks]) > 0


def _chance_of(column: np.ndarray, is_code: bool, rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How likely a new row is to have the cell of each of `rows`, going by the rows outside that one's block."""
    column = np.fmin(column, np.inf)
    distinct, counts = np.unique(column, return_counts=True)
    numbers, possible = distinct[np.isfinite(distinct)], float(len(distinct))
    if not is_code and len(numbers) > 10:
        possible = np.ptp(numbers) / max(np.diff(numbers).min(), 1e-12 * np.ptp(numbers)) + 1
    elsewhere = (counts[distinct.searchsorted(column[rows])] - sizes) / np.maximum(len(column) - sizes, 1)
    # A gap says nothing of who the row is.
    return np.where(np.isinf(column[rows]), 1, np.maximum(elsewhere, 1 / possible))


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


def rows_in_both(table: Table, external: Table) -> np.ndarray:
    """Flags of the external rows that are copies of the study's. Rows that are equal by chance are not flagged."""
    ours, theirs = row_hashes(table.values), row_hashes(external.values)
    if not (shared := np.isin(theirs, ours)).any():
        return shared
    if shared.all() and np.count_nonzero(np.diff(theirs)) >= 30 and theirs.tobytes() in ours.tobytes():
        return shared
    values, strata = (
        np.vstack([table.values, external.values]),
        table.task.strata(np.append(table.target, external.target)),
    )
    copied = np.zeros_like(shared)
    for copies in find_copies(values, strata, table.schema.categorical):
        if copies.exact and copies.oversampled is None:
            copied |= np.isin(copies.groups[len(ours) :], copies.groups[: len(ours)])
    return copied
