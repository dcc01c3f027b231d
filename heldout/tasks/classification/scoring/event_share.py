"""The one effect of the training rows that has a formula: a model learns the table's share of events.

By Bayes' rule, a table with more events raises all of a fitted model's log odds by the change in logit(share). More
rows then pass the threshold, which moves sensitivity and its relatives, and the calibration intercept hardly moves at
all. Stratified trials all have the same share, so they cannot show this. By the chain rule, a row's influence is

    d(metric) / d(log odds) * (y - share) / (n share (1 - share))
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.metric import MetricDefinition, MetricValues
from heldout.tasks.classification.scoring.calibration import CALIBRATION, clipped_log_odds
from heldout.tasks.classification.scoring.metrics import confusion_matrix

_INTERCEPT = CALIBRATION["calibration_intercept"]
# Decisions change in jumps, so the derivative is taken over this many standard errors of logit(share) to each side.
_STEP = 2


@dataclass(frozen=True)
class EventShareEffect:
    """For one fitted model of two classes."""

    rows: HeldOutRows
    predictions: Predictions
    threshold: float  # in log odds
    influence: np.ndarray  # of each entry on logit(share)
    step: float  # in log odds

    @classmethod
    def of(cls, rows: HeldOutRows, predictions: Predictions) -> Self | None:
        """None where the formula does not hold."""
        # Along time, or with one fitted model, the rows that train are not the rows that are tested.
        if rows.design not in ("random", "groups") or predictions.n_classes > 2 or not predictions.are_log_odds:
            return None
        # A model that weighs the classes equally ignores their shares. Its calibration intercept is then logit(share).
        share = np.average(rows.target, weights=rows.weights)
        intercept = _INTERCEPT.score(rows.target, predictions, rows.weights)
        if not abs(intercept) < abs(intercept - scipy.special.logit(share)):
            return None
        # These rows may be only a part of those that trained, as a subgroup's are.
        part = rows.count_rows() / rows.table_rows
        influence = part * rows.weights / rows.weights.sum() * (rows.target - share) / (share * (1 - share))
        step = _STEP * float(np.sqrt((np.bincount(rows.units, influence) ** 2).sum() / part))
        return cls(rows, predictions, _own_threshold(predictions), influence, step) if step > 1e-9 else None

    def added_to(self, values: MetricValues, metric: MetricDefinition) -> MetricValues:
        """The metric's values with this effect as their training influence."""
        if metric is _INTERCEPT:
            return replace(values, training_influence=-self.influence, bias=self._test_less_training_share())
        if metric.needs != "predictions":
            return values
        if metric.blocks:  # a user's function may take no weights, so it gets the rows themselves
            lower, higher = (metric.score(self.rows.target, side, self.rows.given_weights) for side in self._shifted)
        else:
            lower, higher = metric.function(*self._shifted_matrices).by_trial
        if np.isnan(higher - lower):
            return values
        return replace(values, training_influence=(higher - lower) / (2 * self.step) * self.influence)

    @cached_property
    def _shifted(self) -> list[Predictions]:
        """The decisions if all log odds were a step lower, and a step higher."""
        log_odds = self.predictions.scores[:, 0]
        calls = (log_odds > self.threshold - shift for shift in (-self.step, self.step))
        return [replace(self.predictions, predicted=called.astype(np.int16)) for called in calls]

    @cached_property
    def _shifted_matrices(self) -> tuple[HeldOutRows, Predictions]:
        """The same as two tiny trials, with a weighted row for each cell of a confusion matrix. That saves time."""
        matrices = np.array([confusion_matrix(self.rows.target, side, self.rows.weights) for side in self._shifted])
        side, target, predicted = matrices.nonzero()
        rows = replace(HeldOutRows.of_one_test_set(target, matrices[side, target, predicted]), trial=side)
        return rows, Predictions(predicted, np.zeros((len(side), 1)), are_log_odds=False)

    def _test_less_training_share(self) -> float:
        """In log odds. Splits round a rare class's test rows down, which lowers the intercept by this much."""
        rows = self.rows
        once_each = rows.weights / np.bincount(rows.row)[rows.row]
        of_tests, of_table = (np.average(rows.target, weights=weights) for weights in (rows.weights, once_each))
        return float(scipy.special.logit(of_tests) - scipy.special.logit(of_table)) / (1 - rows.test_share)


def _own_threshold(predictions: Predictions) -> float:
    """The log odds that separate the rows which the model calls events from the others."""
    called = int(np.count_nonzero(predictions.predicted))
    if not 0 < called < len(predictions.predicted):
        return 0.0
    return float(np.sort(clipped_log_odds(predictions.scores[:, 0]))[-called - 1 :][:2].mean())
