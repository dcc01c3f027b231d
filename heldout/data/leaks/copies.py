"""Rows with equal features, where chance does not explain it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from heldout.core.table import Table
from heldout.data.leaks.features import evenly_spaced, sampled_features
from heldout.data.leaks.grouping import first_rows, numbered, repeats, splittable
from heldout.data.leaks.label_view import Labels
from heldout.data.leaks.suspicion import Suspicion

_MANY_ROWS = 20  # so many equal rows with different labels are a kind of row, such as a form left at its defaults
_SAMPLE_ROWS = 20_000


def find_copies(table: Table) -> np.ndarray | None:
    """Group numbers that keep exact copies together, if there are far more of them than chance explains."""
    hashes = _row_hashes(table.values)
    groups = numbered(hashes)
    if not repeats(groups):
        return None
    sizes, first = np.bincount(groups), first_rows(groups)
    is_mixed = np.bincount(groups, table.target != table.target[first][groups]) > 0
    is_kind_of_row = (sizes > _MANY_ROWS) & (is_mixed | (sizes > len(groups) / 10))
    may_be_copy = ~is_kind_of_row & ~np.isnan(table.values[first]).all(axis=1)
    if not may_be_copy.any():
        return None
    # Distinct rows that occur again, against their number by chance. The bar is far above a Poisson count's noise,
    # because that number is a rough estimate.
    observed = np.count_nonzero(sizes[may_be_copy] > 1)
    expected = may_be_copy.sum() * _chance_of_a_twin(table, first[may_be_copy], hashes)
    return numbered(groups, may_be_copy[groups]) if observed > 2 * expected + 5 * np.sqrt(expected) else None


def _chance_of_a_twin(table: Table, distinct: np.ndarray, hashes: np.ndarray) -> float:
    """How likely one of the `distinct` rows is to occur again among independent rows: the larger of two estimates.

    The first is n times the chance of a tie in every column, as if the columns were independent. The second allows for
    columns that go together: where rows are equal by nature, about as many are equal once one cell is moved to its
    column's next value. Copies have no such relatives.
    """
    if_independent, by_relatives = float(len(hashes)), 0.0
    sample, is_text = distinct[evenly_spaced(len(distinct), _SAMPLE_ROWS)], table.schema.text
    present = pd.Index(hashes[distinct])
    for j in sampled_features(table):
        cells, values = table.values[sample, j], np.unique(table.values[:, j])
        if_independent *= _chance_of_a_tie(cells, is_text[j])
        if table.values.shape[1] > 1 and len(values) > 1:
            moved = values[(values.searchsorted(cells) + 1) % len(values)]
            relatives = hashes[sample] - _cell_hashes(cells, j) + _cell_hashes(moved, j)
            by_relatives = max(by_relatives, np.mean(present.get_indexer(relatives) >= 0))
    return max(min(if_independent, 1.0), by_relatives)


def _chance_of_a_tie(column: np.ndarray, is_text: bool) -> float:
    """The share of pairs of rows that tie, or more if the steps in which the column is written allow few values."""
    values, counts = np.unique(column, return_counts=True)
    ties = (counts * (counts - 1.0)).sum() / max(len(column) * (len(column) - 1), 1)
    steps = np.diff(values[~np.isnan(values)])
    if is_text or not len(steps):
        return float(ties if len(column) > 1 else 1)
    return float(max(ties, steps.min() / np.median(steps) / len(values)))


def suspect_resampling(table: Table, labels: Labels) -> Suspicion | None:
    """Rows of one class that were drawn again, in a table with so few values that some rows are equal by nature."""
    groups = numbered(_row_hashes(table.values))
    if repeats(groups) < len(groups) / 10:
        return None
    # For each class: its distinct rows once each column is shuffled by itself, over its distinct rows as they are.
    excess, repeating = [], []
    for label in np.flatnonzero(np.bincount(labels.classes) >= 2 * _MANY_ROWS):
        rows = np.flatnonzero(labels.classes == label)
        counts = np.unique(groups[rows], return_counts=True)[1]
        shuffled = np.random.default_rng(0).permuted(table.values[rows], axis=0)
        excess.append(len(np.unique(_row_hashes(shuffled))) / len(counts))
        # Natural repeats leave a long tail of rows that occur once. Oversampling copies the odd rows too.
        # A handful of distinct rows are the cells of a cross table, which all repeat.
        repeating.append(np.mean(counts > 1) if len(counts) >= _MANY_ROWS else 0)
    if not excess or max(excess) < 1.5 * max(min(excess), 1) or repeating[np.argmax(excess)] < 0.5:
        return None
    return Suspicion(
        "The rows of one class repeat far more than those of another, as after oversampling.",
        "rows that may equal those it was trained on",
        "rows that it has never seen",
        "copies",
        np.arange(len(groups)),
        splittable(groups, labels.classes),
    )


def rows_in_both(table: Table, external: Table) -> np.ndarray:
    """Flags of the external rows that are copies of the study's. Rows that are equal by chance are not flagged."""
    if not table.schema.features:
        return np.zeros(len(external.target), dtype=bool)
    ours, theirs = _row_hashes(table.values), _row_hashes(external.values)
    shared = np.isin(theirs, ours)
    # No chance explains a long stretch of the study's rows in the same order, however few values they have.
    if not shared.any() or (np.count_nonzero(np.diff(theirs)) > _MANY_ROWS and theirs.tobytes() in ours.tobytes()):
        return shared
    values, target = np.vstack([table.values, external.values]), np.append(table.target, external.target)
    groups = find_copies(replace(table, values=values, target=target))
    return np.zeros_like(shared) if groups is None else np.isin(groups[len(ours) :], groups[: len(ours)])


def _row_hashes(values: np.ndarray) -> np.ndarray:
    """A number for each row that only equal rows share. It is a sum over the columns, so one can be taken out again."""
    total = np.zeros(len(values), dtype=np.uint64)
    for j, column in enumerate(values.T):
        total += _cell_hashes(column, j)
    return total


def _cell_hashes(column: np.ndarray, position: int) -> np.ndarray:
    # Zero and NaN each have several patterns of bits, of which these steps leave one.
    bits = np.fmin(column + 0.0, np.inf).view(np.uint64)
    return pd.util.hash_array(pd.util.hash_array(bits) + np.uint64(position))
