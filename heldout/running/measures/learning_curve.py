"""The score on the test rows after training on a share of the training rows."""

from collections.abc import Callable

import numpy as np

from heldout.core.rounding import significant
from heldout.core.table import Table
from heldout.running.measures.trial import Measured, Predicts, Trial


def learning_curve(trial: Trial, train: Table, refit: Callable[[Table], Predicts]) -> Measured:
    """The study's metric by share. A larger share holds all rows of a smaller one."""
    params, scoring = trial.params, trial.table.task.scoring
    if not params.split.learning_curve:
        return {}
    test, metric = trial.table.take(trial.partition.test), scoring.metric(params.score)
    entry_shares = _entry_shares(train, trial.random(3))
    scores = {}
    for share in sorted(params.split.learning_curve):
        model = refit(train.take(np.flatnonzero(entry_shares < share)))
        predictions = model.predictions(test.inputs).at_threshold(params.score.threshold)
        scores[f"{share:g}"] = significant(metric.score(test.target, predictions, test.weights))
    return scores


def _entry_shares(train: Table, rng: np.random.Generator) -> np.ndarray:
    """For each row, the share above which it is used. Strata keep their proportions, and groups stay whole."""
    groups = np.arange(len(train.target)) if train.groups is None else train.groups
    order = np.argsort(rng.permutation(groups.max() + 1)[groups], kind="stable")
    shares = np.empty(len(order))
    for stratum in np.unique(train.strata):
        rows = order[train.strata[order] == stratum]
        shares[rows] = np.arange(len(rows)) / len(rows)
    by_group = np.ones(groups.max() + 1)
    np.minimum.at(by_group, groups, shares)
    return by_group[groups]
