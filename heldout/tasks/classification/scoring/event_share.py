"""The one effect of the training rows that has a formula: a model learns the table's share of events.

By Bayes' rule, a table with more events raises all of a fitted model's log odds by the change in logit(share). More
rows then pass the threshold, which moves sensitivity and its relatives, and the calibration intercept hardly moves at
all. Stratified trials all have the same share, so they cannot show this. By the chain rule, a row's influence is

    d(metric) / d(log odds) * (y - share) / (n share (1 - share))
"""

from dataclasses import dataclass, replace

import numpy as np

from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.metric import MetricDefinition, MetricValues
from heldout.tasks.classification.scoring.calibration import CALIBRATION, clipped_log_odds
from heldout.tasks.classification.scoring.metrics import confusion_matrix

# Decisions change in jumps, so the derivative is taken over this many standard errors of logit(share) to each side.
_STEP = 2
_CELLS = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])  # the true and the predicted class in a flat confusion matrix


@dataclass(frozen=True)
class EventShareEffect:
    """For one fitted model of two classes."""

    rows: HeldOutRows
    influence: np.ndarray  # of each entry on logit(share)
    step: float  # in log odds
    shifted: tuple[Predictions, Predictions]  # the decisions if all log odds were a step lower, and a step higher
    matrices: tuple[np.ndarray, np.ndarray]  # their confusion matrices

    @classmethod
    def of(cls, rows: HeldOutRows, predictions: Predictions) -> "EventShareEffect | None":
        """None where the formula does not hold."""
        # Along time, or with one fitted model, the rows that train are not the rows that are tested.
        if rows.design not in ("random", "groups") or predictions.n_classes > 2 or not predictions.are_log_odds:
            return None
        share = np.average(rows.target, weights=rows.weights)
        if np.ptp(rows.target) == 0:
            return None
        # A model that weighs the classes equally ignores their shares. Its calibration intercept is then logit(share).
        intercept = CALIBRATION["calibration_intercept"].score(rows.target, predictions, rows.weights)
        if not abs(intercept) < abs(intercept - np.log(share / (1 - share))):
            return None
        # These rows may be only a part of those that trained, as a subgroup's are.
        part = rows.count_rows() / rows.table_rows
        influence = part * rows.weights / rows.weights.sum() * (rows.target - share) / (share * (1 - share))
        step = _STEP * float(np.sqrt((np.bincount(rows.units, influence) ** 2).sum() / part))
        return cls._at(rows, influence, step, predictions, _threshold(predictions)) if step > 1e-9 else None

    def at_threshold(self, predictions: Predictions, log_odds: float) -> "EventShareEffect":
        """For the same scores with another threshold."""
        return self._at(self.rows, self.influence, self.step, predictions, log_odds)

    @classmethod
    def _at(
        cls, rows: HeldOutRows, influence: np.ndarray, step: float, predictions: Predictions, threshold: float
    ) -> "EventShareEffect":
        lower, higher = (
            replace(predictions, predicted=(predictions.scores[:, 0] > threshold - shift).astype(np.int16))
            for shift in (-step, step)
        )
        matrices = (
            confusion_matrix(rows.target, lower, rows.weights),
            confusion_matrix(rows.target, higher, rows.weights),
        )
        return cls(rows, influence, step, (lower, higher), matrices)

    def added_to(self, values: MetricValues, metric: MetricDefinition) -> MetricValues:
        """The metric's values with this effect as their training influence."""
        if metric is CALIBRATION["calibration_intercept"]:
            return replace(values, training_influence=-self.influence)
        if metric.needs != "predictions":
            return values
        lower, higher = (self._score(metric, side) for side in (0, 1))
        return replace(values, training_influence=np.nan_to_num((higher - lower) / (2 * self.step)) * self.influence)

    def _score(self, metric: MetricDefinition, side: int) -> float:
        if metric.blocks:  # a user's function may take no weights, so it gets the rows themselves
            return metric.score(self.rows.target, self.shifted[side], self.rows.given_weights)
        weights = self.matrices[side].ravel()
        target, predicted = (labels[weights > 0] for labels in _CELLS)
        cells = Predictions(predicted, np.zeros((len(predicted), 1)), are_log_odds=False)
        return metric.score(target, cells, weights[weights > 0])


def _threshold(predictions: Predictions) -> float:
    """The log odds that separate the rows which the model calls events from the others."""
    called = int(np.count_nonzero(predictions.predicted))
    if not 0 < called < len(predictions.predicted):
        return 0.0
    return float(np.sort(clipped_log_odds(predictions.scores[:, 0]))[-called - 1 :][:2].mean())
