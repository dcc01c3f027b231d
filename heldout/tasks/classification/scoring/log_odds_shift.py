"""Other training rows would move all of a classifier's log odds up or down together, and its decisions with them.

There are two causes, and each reaches a metric by the chain rule, through d(metric) / d(log odds).

- The share of events. By Bayes' rule, a table with more events raises the log odds by the change in logit(share).
  Stratified trials cannot show this, but a row's influence on it is known: (y - share) / (n share (1 - share)).
- A few rows that sway the fit, such as outliers. This shows far more clearly in a trial's mean predicted probability
  than in the metric itself, and even while no decision changes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.influence import influence_of
from heldout.inference.metric import MetricDefinition, MetricValues, mean_of
from heldout.inference.variance import training_shifts
from heldout.tasks.classification.scoring.calibration import CALIBRATION, clipped_log_odds
from heldout.tasks.classification.scoring.logistic import sigmoid
from heldout.tasks.classification.scoring.metrics import confusion_matrix

_INTERCEPT = CALIBRATION["calibration_intercept"]
_STEP = 2  # Decisions change in jumps, so the derivative is taken over this many standard errors to each side.


@dataclass(frozen=True)
class LogOddsShift:
    """For one fitted model of two classes. All fields are in log odds."""

    rows: HeldOutRows
    predictions: Predictions
    threshold: float
    influence: np.ndarray  # of each entry, through the share of events
    by_trial: np.ndarray  # the fits' own shifts, as `training_shifts` gives them
    step: float

    @classmethod
    def of(cls, rows: HeldOutRows, predictions: Predictions) -> Self | None:
        """None where the formulas do not hold."""
        if not rows.training_share or predictions.n_classes > 2 or not predictions.are_log_odds:
            return None
        intercept = _INTERCEPT.score(rows.target, predictions, rows.weights)
        if np.isnan(intercept):
            return None

        share = np.average(rows.target, weights=rows.weights)
        part = rows.training_share
        influence = part * rows.weights / rows.weights.sum() * (rows.target - share) / (share * (1 - share))
        # A model that weighs the classes equally ignores their shares. Its calibration intercept is then logit(share).
        if abs(intercept - scipy.special.logit(share)) < abs(intercept):
            influence = np.zeros(len(influence))

        by_trial = _shifts_of_fits(rows, predictions)
        error = float(np.sqrt((np.bincount(rows.units, influence) ** 2).sum() / part + (by_trial**2).sum()))
        return (
            cls(rows, predictions, _own_threshold(predictions), influence, by_trial, _STEP * error)
            if error > 1e-9
            else None
        )

    def added_to(self, values: MetricValues, metric: MetricDefinition) -> MetricValues:
        """The metric's values with these effects of the training rows."""
        if metric is _INTERCEPT:
            values = replace(values, bias=self._test_less_training_share())
        derivative = self._derivative(metric)
        return replace(
            values, training_influence=derivative * self.influence, training_shifts=derivative * self.by_trial
        )

    def _derivative(self, metric: MetricDefinition) -> float:
        if metric is _INTERCEPT:
            return -1
        if metric.needs == "scores" or metric in CALIBRATION.values():  # a shift changes no ranking, and no slope
            return 0
        if metric.needs == "predictions" and not metric.blocks:  # a user's function may take no weights
            lower, higher = metric.function(*self._shifted_matrices).by_trial
        else:
            lower, higher = (metric.score(self.rows.target, side, self.rows.given_weights) for side in self._shifted)
        return 0 if np.isnan(higher - lower) else (higher - lower) / (2 * self.step)

    @cached_property
    def _shifted(self) -> list[Predictions]:
        """The predictions if all log odds were a step lower, and a step higher."""
        shifted = (self.predictions.scores + shift for shift in (-self.step, self.step))
        return [Predictions((scores[:, 0] > self.threshold).astype(np.int16), scores, True) for scores in shifted]

    @cached_property
    def _shifted_matrices(self) -> tuple[HeldOutRows, Predictions]:
        """The same as two tiny trials, with a weighted row for each cell of a confusion matrix. That saves time."""
        matrices = np.array([confusion_matrix(self.rows.target, side, self.rows.weights) for side in self._shifted])
        side, target, predicted = matrices.nonzero()
        rows = replace(HeldOutRows.of_one_test_set(target, matrices[side, target, predicted]), trial=side)
        return rows, Predictions(predicted, np.zeros((len(side), 1)), are_log_odds=False)

    def _test_less_training_share(self) -> float:
        """Splits round a rare class's test rows down, which lowers the calibration intercept by this much."""
        rows = self.rows
        once_each = rows.weights / np.bincount(rows.row)[rows.row]
        of_tests, of_table = (np.average(rows.target, weights=weights) for weights in (rows.weights, once_each))
        return float(scipy.special.logit(of_tests) - scipy.special.logit(of_table)) / (1 - rows.test_share)


def _shifts_of_fits(rows: HeldOutRows, predictions: Predictions) -> np.ndarray:
    """Those of the mean probability, over its derivative by the log odds, which is the mean of p (1 - p)."""
    risks = sigmoid(predictions.scores[:, 0])
    mean_risk = influence_of(rows, mean_of(rows, risks))
    assert mean_risk is not None
    return training_shifts(mean_risk) / np.average(risks * (1 - risks), weights=rows.weights)


def _own_threshold(predictions: Predictions) -> float:
    """The log odds that separate the rows which the model calls events from the others.

    A model that gives every row one answer, as the baseline does, is taken to keep that answer.
    """
    ordered, called = np.sort(clipped_log_odds(predictions.scores[:, 0])), np.count_nonzero(predictions.predicted)
    if 0 < called < len(ordered):
        return float(ordered[-called - 1 :][:2].mean())
    return -np.inf if called else np.inf
