"""A user's regressor as a `Model`."""

from typing import Any

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.stored import stored_as
from heldout.models.base import Training
from heldout.models.scikit.adapter import ScikitModel


@stored_as("scikit_regressor")
class ScikitRegressor(ScikitModel):
    """The estimator gets the label in its own units, which a Poisson loss or a transform of the label needs."""

    kind = "regressor"

    def fit(self, X: Any, training: Training) -> None:
        self.objective = training.objective
        self.fit_estimator(X, training.table.target.copy(), training)

    def scores(self, X: Any) -> np.ndarray:
        with self.reporting_errors():
            predicted = self.ask("predict", X).astype(float).reshape(-1, 1)
        if not np.isfinite(predicted).all():
            raise HeldoutError(f"{self.path} gave predictions that are not numbers. Check its settings.")
        return self.objective.encode(predicted)
