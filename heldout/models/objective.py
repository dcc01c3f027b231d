"""How a model's scores relate to the label. Each task implements this, so that the models need not know the task."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from heldout.core.config import Score
from heldout.core.predictions import Predictions
from heldout.core.table import Table

if TYPE_CHECKING:
    from heldout.models.base import Model


class Calibrator(Protocol):
    """A fitted correction of a model's scores."""

    def apply(self, scores: np.ndarray) -> np.ndarray: ...


class Outcome(NamedTuple):
    """The left-hand side of a linear model's equation, such as the log odds of one class."""

    name: str
    is_log_odds: bool = False
    is_private: bool = False


class Objective(ABC):
    """Made from one set of training rows, and stored with each model that is fitted to them.

    Scores have the shape (rows, outputs). A classifier has an output per class: its log probability, up to a constant
    per row, or else its margin. A regressor has one, the standardised label. `y` is the target as `encode` gives it.
    """

    share_of_features: ClassVar[float]  # the least `max_features` of the built-in forest

    @abstractmethod
    def encode(self, target: np.ndarray) -> np.ndarray:
        """The target as the built-in models learn it."""

    @abstractmethod
    def as_matrix(self, y: np.ndarray) -> np.ndarray:
        """(rows, outputs): the numbers whose mean a model estimates, such as a 0 or 1 for each class."""

    @abstractmethod
    def estimator_scores(self, estimator: Any, X: Any) -> np.ndarray:
        """The scores of a scikit-learn estimator that was fitted to `y`."""

    def smoothed(self, scores: np.ndarray) -> np.ndarray:
        """A forest's scores, smoothed so that a class for which no tree voted keeps a probability above 0."""
        return scores

    def is_learnable(self, y: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """For each row of `y`, whether its label could be predicted after training on the labels `seen`."""
        return np.ones(len(y), dtype=bool)

    def partial_fit_options(self) -> dict[str, Any]:
        """What scikit-learn's `partial_fit` must be told beforehand."""
        return {}

    @abstractmethod
    def predictions(self, model: "Model", scores: np.ndarray, decisions: np.ndarray | None = None) -> Predictions:
        """A model's scores in the form that the rest of the library uses."""

    @abstractmethod
    def scores_of(self, predictions: Predictions) -> np.ndarray:
        """The reverse of `predictions`."""

    @abstractmethod
    def loss(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> float:
        """The negative log likelihood of the rows, up to a constant."""

    def stopping_loss(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> float:
        """The loss by which to choose among fits that will be calibrated afterwards."""
        return self.loss(scores, y, weights)

    @abstractmethod
    def calibrate(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Calibrator:
        """Fit a correction of the scores, on rows that the model did not train on."""

    @abstractmethod
    def blend(self, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The weighted mean of several models' calibrated scores, which have the shape (models, rows, outputs)."""

    def with_costs(self, score: Score, model: "Model", validate: Callable[[], tuple[Table, Predictions]]) -> Self:
        """A copy whose decisions minimise `score.costs`. `validate` gives out-of-fold predictions, with their rows."""
        return self

    def decide(self, predictions: Predictions) -> Predictions:
        """Apply the decision rule that `with_costs` found."""
        return predictions

    @abstractmethod
    def outcomes(self, model: "Model", table: Table) -> list[Outcome]:
        """What a linear model's equations predict."""

    @abstractmethod
    def outcome_values(self, model: "Model", scores: np.ndarray) -> np.ndarray:
        """The `outcomes` of each row, with the shape (rows, outcomes)."""

    @abstractmethod
    def covariance(self, design: np.ndarray, fitted: np.ndarray, table: Table) -> np.ndarray:
        """The covariance matrix of an unpenalised fit's coefficients. `fitted` is each row's linear predictor."""
