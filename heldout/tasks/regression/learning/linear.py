"""Linear regression."""

from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.base import AUTO_OR_POSITIVE, Learned, Model, Training
from heldout.models.preprocessing import Recipe
from heldout.models.preprocessing.recipe import linear_recipe
from heldout.models.sklearn_config import built_in_config

_UNPENALISED_ALPHA = 1e-6  # least squares, but for columns that are collinear, as a category's indicators are
_UNPENALISED_ROWS_PER_WEIGHT = 5
_UNPENALISED_WIDTH = 100
_ALPHAS = np.logspace(-2, 5, 15)


@stored_as("linear_regression")
class LinearModel(Model):
    """Minimise alpha |w|^2 + the sum of the squared errors.

    `alpha="auto"` is ordinary least squares where there are enough rows per coefficient. Otherwise leave-one-out
    cross-validation chooses it, or it is 1 for a sparse matrix, where that would take too long.
    """

    name = "linear"
    title = "linear regression (scikit-learn's Ridge)"
    settings: ClassVar = {"alpha": AUTO_OR_POSITIVE}
    libraries = ("sklearn.linear_model",)
    is_linear = True

    def __init__(self, alpha: float | str = "auto"):
        self.alpha = alpha

    def recipe(self, asked: tuple[str, ...] | None) -> Recipe:
        return linear_recipe(asked)

    def fit(self, X: Any, training: Training) -> None:
        from sklearn.linear_model import Ridge, RidgeCV

        (rows, width), table = X.shape, training.table
        if self.alpha != "auto":
            self.estimator = Ridge(self.alpha)
        elif width <= min(_UNPENALISED_WIDTH, rows / _UNPENALISED_ROWS_PER_WEIGHT):
            self.estimator = Ridge(_UNPENALISED_ALPHA)
        else:
            self.estimator = RidgeCV(_ALPHAS) if isinstance(X, np.ndarray) and rows > 2 else Ridge(1.0)
        with built_in_config():
            self.estimator.fit(X, training.objective.encode(table.target), sample_weight=table.weights)
        self.penalty = float(self.estimator.alpha_ if isinstance(self.estimator, RidgeCV) else self.estimator.alpha)
        self.is_penalised = self.penalty > _UNPENALISED_ALPHA

    def scores(self, X: Any) -> np.ndarray:
        with built_in_config():
            return self.estimator.predict(X).reshape(-1, 1)

    def learned(self, features: list[str] | None, classes: list[str]) -> Learned:
        return {"alpha": {"": self.penalty}} if self.is_penalised else {}
