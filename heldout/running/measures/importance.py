"""Permutation importance: how far the score on the test rows falls when one column is shuffled among them."""

import numpy as np

from heldout.core.inputs import take_rows
from heldout.core.rounding import rounded
from heldout.inference.metrics import METRICS
from heldout.running.measures.trial import Trial
from heldout.running.runs import Measured

# What one trial may spend on it. Past these, it samples its test rows, and takes its turn of the columns.
_PREDICTED_ROWS = (4_000, 20_000)
_PREDICTED_CELLS = 4_000_000
_SAMPLED_ROWS = (500, 2_000)
_MOST_TURNS = 10  # so that 20 trials measure each column at least twice


def importance(trial: Trial) -> Measured:
    """The fall in ROC AUC, or in accuracy for a model that gives only labels. Empty if the table is too wide."""
    test, features = trial.test, trial.test.schema.features
    budget = min(int(np.clip(len(trial.train.target), *_PREDICTED_ROWS)), _PREDICTED_CELLS // len(features))
    rng = np.random.default_rng([trial.split.seed, trial.number, 2])  # the same shuffles for every classifier
    rows = _sample(test.target, int(np.clip(budget // len(features), *_SAMPLED_ROWS)), rng)
    turns = -(-len(features) // max(1, budget // len(rows)))
    if turns > _MOST_TURNS:
        return {}
    columns = range(trial.number % turns, len(features), turns)

    # One copy of the rows as they are, and one per column, so that the model is called once.
    copies = take_rows(test.values, np.tile(rows, len(columns) + 1))
    for copy, j in enumerate(columns, start=1):
        donors = rng.choice(len(test.target), len(rows), replace=False)
        copies[copy * len(rows) : (copy + 1) * len(rows), j] = test.values[donors, j]
    predictions = trial.fitted.predictions(copies)

    metric = METRICS["roc_auc" if METRICS["roc_auc"].applies_to(predictions) else "accuracy"]
    whole, *shuffled = metric.scores(test.target[rows], predictions, blocks=len(columns) + 1)
    return {features[j].name: rounded(whole - score) for j, score in zip(columns, shuffled, strict=True)}


def _sample(labels: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """About `most` rows in the classes' shares, but enough of a rare class to rank."""
    if len(labels) <= most:
        return np.arange(len(labels))
    by_class = [(labels == label).nonzero()[0] for label in np.bincount(labels).nonzero()[0]]
    counts = [min(len(own), max(len(own) * most // len(labels), most // (4 * len(by_class)))) for own in by_class]
    return np.sort(np.concatenate([rng.choice(own, n, replace=False) for own, n in zip(by_class, counts, strict=True)]))
