"""How a regressor's scores relate to the label: they are the label, standardised, so its units never matter."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from heldout.core.predictions import Predictions
from heldout.core.stored import stored_as
from heldout.core.table import Table
from heldout.models.base import Model
from heldout.models.objective import Objective, Outcome

_SLOPE_PENALTY = 1.0  # the precision of a normal prior about 1


@stored_as("shrinkage")
@dataclass(frozen=True)
class Shrinkage:
    """A factor on the scores, which draws the predictions of an overfitted model towards the label's mean."""

    slope: float

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * scores


@stored_as("squared_error_objective")
@dataclass(frozen=True)
class SquaredError(Objective):
    mean: float  # of the label in the training rows
    sd: float

    share_of_features = 0.7

    @classmethod
    def of(cls, table: Table) -> Self:
        mean = np.average(table.target, weights=table.weights)
        sd = np.sqrt(np.average((table.target - mean) ** 2, weights=table.weights))
        return cls(float(mean), float(sd) or 1.0)

    def encode(self, target: np.ndarray) -> np.ndarray:
        return (target - self.mean) / self.sd

    def as_matrix(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    def estimator_scores(self, estimator: Any, X: Any) -> np.ndarray:
        return estimator.predict(X).astype(float).reshape(-1, 1)

    def predictions(self, model: Model, scores: np.ndarray, decisions: np.ndarray | None = None) -> Predictions:
        no_scores = np.zeros((len(scores), 0), dtype=np.float32)
        # To about a hundred-millionth of the label's spread, since further digits differ between machines.
        predicted = self.outcome_values(model, scores)[:, 0].round(8 - math.floor(math.log10(self.sd))) + 0.0
        return Predictions(predicted, no_scores, are_log_odds=False, has_scores=False)

    def scores_of(self, predictions: Predictions) -> np.ndarray:
        return self.encode(predictions.predicted)[:, None]

    def loss(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> float:
        """For normal errors of unknown variance, that is n log(mean squared error) / 2."""
        return float(len(y) / 2 * np.log(np.average((scores[:, 0] - y) ** 2, weights=weights) + 1e-30))

    def calibrate(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Shrinkage:
        """The slope of a ridge regression of y on the scores. It never reverses them, and never stretches them much."""
        weighted = scores[:, 0] if weights is None else scores[:, 0] * weights
        slope = (weighted @ y + _SLOPE_PENALTY) / (weighted @ scores[:, 0] + _SLOPE_PENALTY)
        return Shrinkage(float(np.clip(slope, 0.05, 1.5)))

    def blend(self, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return np.tensordot(shares, scores, axes=1)

    def outcomes(self, model: Model, table: Table) -> list[Outcome]:
        schema = table.schema
        return [Outcome(schema.columns[schema.label_column] if schema.columns else "label")]

    def outcome_values(self, model: Model, scores: np.ndarray) -> np.ndarray:
        return self.mean + self.sd * scores

    def covariance(self, design: np.ndarray, fitted: np.ndarray, table: Table) -> np.ndarray:
        """The HC3 sandwich estimator (MacKinnon and White 1985), which holds where the errors' spread varies too."""
        weights = np.ones(len(fitted)) if table.weights is None else table.weights
        # The small ridge gives collinear columns very wide intervals, where the exact inverse has none.
        bread = np.linalg.inv(design.T * weights @ design + 1e-8 * np.eye(design.shape[1]))
        leverage = weights * np.einsum("ij,ij->i", design @ bread, design)
        residuals = weights * (table.target - fitted) / (1 - leverage).clip(1e-6)
        return bread @ (design.T * residuals**2 @ design) @ bread
