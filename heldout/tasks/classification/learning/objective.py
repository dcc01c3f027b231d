"""How a classifier's scores become probabilities and decisions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from heldout.core.config import Costs, Score
from heldout.core.predictions import Predictions
from heldout.core.stored import stored_as
from heldout.core.table import Table
from heldout.models.arrays import best_class, log_probabilities
from heldout.models.base import Model
from heldout.models.disclosure import shown_cohorts
from heldout.models.objective import Objective, Outcome
from heldout.tasks.classification.learning.calibration import TemperatureScaling

_LARGEST_SCORE = 1e30  # that single precision holds with room to spare
_LEAST_PROBABILITY = 1e-7  # below which a probability in single precision is rounding error
_FOREST_SMOOTHING = 0.01  # times the class frequencies, is added to a forest's probabilities


@stored_as("log_loss_objective")
@dataclass(frozen=True)
class LogLoss(Objective):
    shares: np.ndarray  # of the classes in the training rows, with half a row added to each so that none is 0
    cutoff: float | None = None  # the event is predicted above this score; None leaves the model's own decision

    share_of_features = 0.15

    @classmethod
    def of(cls, table: Table) -> Self:
        counts = np.bincount(table.target, table.weights, minlength=len(table.schema.classes)) + 0.5
        return cls(counts / counts.sum())

    def encode(self, target: np.ndarray) -> np.ndarray:
        return target

    def as_matrix(self, y: np.ndarray) -> np.ndarray:
        return np.eye(len(self.shares))[y]

    def estimator_scores(self, estimator: Any, X: Any) -> np.ndarray:
        p = np.zeros((X.shape[0], len(self.shares)), order="F")
        if hasattr(estimator, "predict_proba"):
            p[:, estimator.classes_] = estimator.predict_proba(X)
            return np.log(p + _LEAST_PROBABILITY)
        # Ridge fits labels of -1 and 1, so its margins estimate 2 p - 1, and may leave the range of probabilities.
        # To first order, a change in p is this change in log p.
        margins = estimator.decision_function(X)
        p[:, estimator.classes_] = (1 + (np.column_stack([-margins, margins]) if margins.ndim == 1 else margins)) / 2
        return np.log(self.shares) + (p - self.shares) / (self.shares**2).sum()

    def smoothed(self, scores: np.ndarray) -> np.ndarray:
        return np.log(np.exp(scores) + _FOREST_SMOOTHING * self.shares)

    def is_learnable(self, y: np.ndarray, seen: np.ndarray) -> np.ndarray:
        return np.isin(y, seen)

    def partial_fit_options(self) -> dict[str, Any]:
        return {"classes": np.arange(len(self.shares))}

    def predictions(self, model: Model, scores: np.ndarray, decisions: np.ndarray | None = None) -> Predictions:
        # Seven digits rank and threshold as well as sixteen, and rarely differ between machines.
        events = event_scores(scores, model.gives_probabilities).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        events = events.round(8).astype(np.float32) + np.float32(0)  # which turns -0 into 0
        predicted = best_class(scores) if decisions is None else decisions
        return Predictions(predicted.astype(np.int16), events, model.gives_probabilities, model.gives_scores)

    def scores_of(self, predictions: Predictions) -> np.ndarray:
        events = predictions.scores.astype(float)
        if events.shape[1] == 1:
            return np.column_stack([np.zeros(len(events)), events])
        return -np.logaddexp(0, -events) if predictions.are_log_odds else events

    def loss(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> float:
        losses = -log_probabilities(np.asfortranarray(scores))[np.arange(len(y)), y]
        return float(losses.sum() if weights is None else losses @ weights)

    def stopping_loss(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> float:
        """Overconfidence alone is no reason to stop, since calibration will undo it (Berta et al. 2025)."""
        return min(self.loss(slope * scores, y, weights) for slope in (1, 0.8, 0.6))

    def calibrate(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> TemperatureScaling:
        return TemperatureScaling.fit(scores, y, weights, np.log(self.shares))

    def blend(self, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The mean of the probabilities."""
        return np.log(np.tensordot(shares, np.exp(scores), axes=1).clip(1e-300))

    def with_costs(self, score: Score, model: Model, validate: Callable[[], tuple[Table, Predictions]]) -> Self:
        """For calibrated probabilities the best threshold is known (Elkan 2001). Otherwise it is searched for."""
        if score.costs is None or score.threshold != "auto" or len(self.shares) > 2:
            return self
        if model.is_calibrated:
            return replace(self, cutoff=float(np.log(score.costs.false_positive / score.costs.false_negative)))
        rows, predictions = validate()
        if not predictions.has_scores:
            return self
        return replace(self, cutoff=_cheapest_cutoff(predictions.scores[:, 0], rows, score.costs))

    def decide(self, predictions: Predictions) -> Predictions:
        if self.cutoff is None:
            return predictions
        return replace(predictions, predicted=(predictions.scores[:, 0].astype(float) > self.cutoff).astype(np.int16))

    def outcomes(self, model: Model, table: Table) -> list[Outcome]:
        classes, is_private = table.schema.classes, (~shown_cohorts(table)).tolist()
        if not model.gives_probabilities:
            events = range(len(classes) == 2, len(classes))
            return [Outcome(f"margin for {classes[c]}", False, is_private[c]) for c in events]
        against = f" against {classes[0]}" if len(classes) > 2 else ""
        return [
            Outcome(f"log odds of {classes[c]}{against}", True, is_private[c] or is_private[0])
            for c in range(1, len(classes))
        ]

    def outcome_values(self, model: Model, scores: np.ndarray) -> np.ndarray:
        if model.gives_probabilities:
            return scores[:, 1:] - scores[:, :1]
        return scores[:, 1:] if scores.shape[1] == 2 else scores

    def covariance(self, design: np.ndarray, fitted: np.ndarray, table: Table) -> np.ndarray:
        """The inverse of the information X' diag(w p (1 - p)) X. Weights need the sandwich estimator (Huber 1967)."""
        p = np.exp(-np.logaddexp(0, -fitted))
        weights = np.ones(len(p)) if table.weights is None else table.weights
        # The small ridge gives collinear columns very wide intervals, where the exact inverse has none.
        bread = np.linalg.inv(design.T * (weights * p * (1 - p)) @ design + 1e-8 * np.eye(design.shape[1]))
        if table.weights is None:
            return bread
        return bread @ (design.T * (weights * (table.target - p)) ** 2 @ design) @ bread


def event_scores(scores: np.ndarray, are_probabilities: bool) -> np.ndarray:
    """Each class against the rest, as log odds or margins; of two classes, only the second.

    Log odds keep rows apart whose probabilities would round to 0 or 1.
    """
    if scores.shape[1] == 2:
        return scores[:, 1:] - scores[:, :1] if are_probabilities else scores[:, 1:]
    if not are_probabilities:
        return scores
    log_p = log_probabilities(scores)
    p = np.exp(log_p)
    # For the likeliest class, 1 - p would lose its digits. The sum of the other classes does not.
    top = np.arange(len(p)), p.argmax(axis=1)
    rest = 1 - p
    p[top] = 0
    rest[top] = p.sum(axis=1)
    with np.errstate(divide="ignore"):
        return log_p - np.log(rest)


def _cheapest_cutoff(scores: np.ndarray, rows: Table, costs: Costs) -> float:
    """The point between two neighbouring scores at which the rows' mistakes cost least."""
    distinct, position = np.unique(scores.astype(float), return_inverse=True)
    weights = np.ones(len(scores)) if rows.weights is None else rows.weights
    # Raising the cutoff past a row misses it if it is an event, and otherwise spares a false alarm.
    change = weights * np.where(rows.target == 1, costs.false_negative, -costs.false_positive)
    total = np.append(0, np.bincount(position, change).cumsum())
    cutoffs = np.concatenate([[-2 * _LARGEST_SCORE], (distinct[:-1] + distinct[1:]) / 2, [2 * _LARGEST_SCORE]])
    return float(cutoffs[total.argmin()])
