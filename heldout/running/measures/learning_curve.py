"""The score on the test rows after training on a share of the training rows."""

import numpy as np

from heldout.core.rounding import rounded
from heldout.inference.metrics import METRICS
from heldout.models.rows import Rows
from heldout.running.measures.trial import Trial
from heldout.running.runs import Measured


def learning_curve(trial: Trial) -> Measured:
    """The study's metric by share. A larger share holds all rows of a smaller one."""
    if not trial.split.learning_curve:
        return {}
    place = _places(trial.train, np.random.default_rng([trial.split.seed, trial.number, 3]))
    scores = {}
    for share in sorted(trial.split.learning_curve):
        fitted = trial.refit(trial.train.take((place < share).nonzero()[0]))
        predictions = fitted.predictions(trial.test.values).at_threshold(trial.score.threshold)
        scores[f"{share:g}"] = rounded(METRICS[trial.score.metric].score(trial.test.target, predictions))
    return scores


def _places(rows: Rows, rng: np.random.Generator) -> np.ndarray:
    """For each row, the share of its class that comes before it in a random order which keeps groups together."""
    groups = np.arange(len(rows.target)) if rows.groups is None else rows.groups
    order = np.argsort(rng.permutation(groups.max() + 1)[groups], kind="stable")
    place = np.empty(len(order))
    for label in np.unique(rows.target):
        own = order[rows.target[order] == label]
        place[own] = np.arange(len(own)) / len(own)
    first_of_group = np.ones(groups.max() + 1)
    np.minimum.at(first_of_group, groups, place)
    return first_of_group[groups]
