"""Does a suspicion matter? Cross-validate two quick models on plain splits and on cautious ones, and compare.

Each side gets the better of a linear model and a few trees. False groups can ruin the trees and leave the linear model
alone, whereas a real leak is one that no model can make up for.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heldout.core.table import Table
from heldout.data.leaks.features import sampled_features, unordered_features
from heldout.data.leaks.grouping import first_rows, joined, numbered, rank_within
from heldout.data.leaks.label_view import Labels
from heldout.data.leaks.suspicion import Suspicion
from heldout.splitting import draw_folds

TREES = 20
_FOLDS = 5
_SAMPLE_ROWS = 3_000
_PIECE_ROWS = 30  # successive rows of one group that are sampled together, so that the sample keeps their likeness
_COMMONEST_LEVELS = 20  # of a category, which get a column each
_REAL_DROP = 0.1  # of the way from chance to a perfect score: 0.05 of ROC AUC


@dataclass(frozen=True)
class ProbeScores:
    """The better quick model's score on each kind of split. Neither is below chance."""

    plain: float
    cautious: float
    drop: float  # the part of the plain score that the suspicion puts in doubt
    matters: bool  # the drop is real, even after three standard errors are taken off


def probe(table: Table, labels: Labels, suspicion: Suspicion) -> ProbeScores:
    """Both kinds of split keep the table's own groups whole."""
    known = None if table.groups is None else numbered(table.groups[suspicion.rows])
    groups = joined(known, suspicion.groups)
    sample = _sample(groups, table.strata[suspicion.rows])
    rows, checks = suspicion.rows[sample], labels.checks
    if groups[sample].min() == groups[sample].max() or np.ptp(labels.values[rows]) == 0:
        return ProbeScores(checks.chance, checks.chance, drop=0, matters=False)

    columns = sampled_features(table)
    schema = replace(table.schema, features=tuple(table.schema.features[j] for j in columns))
    plain_rows = Table(table.task, schema, table.values[np.ix_(rows, columns)], table.target[rows])
    plain_rows = plain_rows.without(suspicion.sort_keys)
    cautious_rows = replace(
        plain_rows.without([] if suspicion.feature is None else [suspicion.feature]), groups=groups[sample]
    )
    plain_rows = replace(plain_rows, groups=None if known is None else known[sample])
    plain, cautious = _best_row_scores(plain_rows, labels, rows), _best_row_scores(cautious_rows, labels, rows)
    plain_score, cautious_score = (max(float(scores.mean()), checks.chance) for scores in (plain, cautious))
    standard_error = (plain - cautious).std() / np.sqrt(len(rows))
    drop = plain_score - (checks.chance if suspicion.confounded else cautious_score)
    matters = bool(drop - 3 * standard_error > _REAL_DROP * (1 - checks.chance))
    return ProbeScores(plain_score, cautious_score, drop, matters)


def _sample(groups: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Positions of random pieces of the groups. The strata take turns, so that a rare class is not lost."""
    if len(groups) <= _SAMPLE_ROWS:
        return np.arange(len(groups))
    cells = groups.astype(np.int64) * len(groups)
    pieces = numbered(cells + rank_within(groups) // _PIECE_ROWS)
    shuffled = np.random.default_rng(0).permutation(pieces.max() + 1)
    turn = np.empty_like(shuffled)
    turn[shuffled] = rank_within(strata[first_rows(pieces)][shuffled])
    return np.lexsort([pieces, turn[pieces]])[:_SAMPLE_ROWS]


def _best_row_scores(sample: Table, labels: Labels, rows: np.ndarray) -> np.ndarray:
    """The better model's score by row. `rows` are the sample's places in `labels`."""
    X = _encoded(sample)
    if not X.shape[1]:
        return np.full(len(rows), labels.checks.chance)
    fold_of_row = np.empty(len(rows), dtype=np.intp)
    for fold, partition in enumerate(draw_folds(sample, _FOLDS, np.random.default_rng(0))):
        fold_of_row[partition.test] = fold
    with warnings.catch_warnings(action="ignore"):  # about the probe's models, which are not the user's
        predictions = labels.checks.quick_predictions(X, labels.values[rows], fold_of_row)
    return max((labels.checks.row_scores(labels.values[rows], predicted) for predicted in predictions), key=np.mean)


def _encoded(sample: Table) -> np.ndarray:
    """Standard scores with gaps at the mean, and a 0/1 column for each common level. No label is looked at."""
    is_unordered, columns = unordered_features(sample), [np.zeros((len(sample.target), 0))]
    for j, values in enumerate(sample.values.T):
        column = pd.Series(values)
        if is_unordered[j]:
            levels = column.value_counts().index[:_COMMONEST_LEVELS].to_numpy()
            columns.append(values[:, None] == levels)
        if column.nunique() > (_COMMONEST_LEVELS if is_unordered[j] else 1):
            columns.append(((column - column.mean()) / column.std()).fillna(0).clip(-5, 5).to_numpy()[:, None])
    return np.hstack(columns)
