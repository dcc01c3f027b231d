"""Logistic regression."""

from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.base import AUTO_OR_POSITIVE, Learned, Model, Training
from heldout.models.preprocessing import Recipe
from heldout.models.preprocessing.recipe import linear_recipe
from heldout.models.sklearn_config import built_in_config

_UNPENALISED_C = 100.0  # too weak a penalty to show, yet it keeps the weights finite where a level has only one class
_UNPENALISED_ROWS_PER_WEIGHT = 3  # in the rarest class
_UNPENALISED_WIDTH = 100


@stored_as("logistic_regression")
class LogisticModel(Model):
    """Minimise |w|^2 / (2 C) + the sum of the log losses.

    `C="auto"` is almost unpenalised where there are enough rows per coefficient, and 1 otherwise.
    """

    name = "logistic"
    title = "logistic regression (scikit-learn's LogisticRegression)"
    settings: ClassVar = {"C": AUTO_OR_POSITIVE}
    libraries = ("sklearn.linear_model",)
    is_linear = True

    estimator: Any = None  # None if the training rows had a single class

    def __init__(self, C: float | str = "auto"):
        self.C = C

    def recipe(self, asked: tuple[str, ...] | None) -> Recipe:
        return linear_recipe(asked)

    def fit(self, X: Any, training: Training) -> None:
        from sklearn.linear_model import LogisticRegression

        table, width = training.table, X.shape[1]
        counts = np.bincount(table.target, minlength=len(table.schema.classes))
        self.n_classes, self.seen = len(counts), counts.nonzero()[0]
        has_enough_rows = width <= _UNPENALISED_WIDTH and counts.min() >= _UNPENALISED_ROWS_PER_WEIGHT * width
        self.cost = (_UNPENALISED_C if has_enough_rows else 1.0) if self.C == "auto" else float(self.C)
        self.is_penalised = self.cost < _UNPENALISED_C
        self.is_calibrated = not self.is_penalised
        if len(self.seen) > 1:
            # Exact Newton steps take few passes over the rows, but only a narrow model can afford them.
            is_narrow = width * (1 if len(self.seen) == 2 else len(self.seen)) <= 2 * _UNPENALISED_WIDTH
            solver, tolerance = ("newton-cholesky", 1e-6) if is_narrow else ("newton-cg", 1e-4)
            with built_in_config():
                self.estimator = LogisticRegression(C=self.cost, solver=solver, tol=tolerance)
                self.estimator.fit(X, table.target, sample_weight=table.weights)

    def scores(self, X: Any) -> np.ndarray:
        scores = np.full((X.shape[0], self.n_classes), -np.inf)
        scores[:, self.seen] = 0
        if self.estimator is not None:
            with built_in_config():
                log_odds = self.estimator.decision_function(X).reshape(X.shape[0], -1)
            scores[:, self.seen[-log_odds.shape[1] :]] = log_odds  # of two classes, only the second has a function
        return scores

    def learned(self, features: list[str] | None, classes: list[str]) -> Learned:
        return {"C": {"": self.cost}}
