"""Predict the values of new rows, with prediction intervals."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from heldout.core.config import ModelEntry
from heldout.core.errors import HeldoutError
from heldout.core.inputs import Inputs
from heldout.core.stored import stored_as
from heldout.models.fitter import Fitter
from heldout.models.folds import inner_folds
from heldout.running.predictor import Predictor
from heldout.tasks.regression.predictor_intervals import ConformalIntervals

_COVERAGE = 0.9


@stored_as("regression_predictor")
class RegressionPredictor(RegressorMixin, Predictor):
    """A regressor fitted on all of a study's rows. It takes a DataFrame with the study's columns."""

    intervals: ConformalIntervals

    @classmethod
    def fitted_by(cls, fitter: Fitter, entry: ModelEntry) -> Self:
        self = super().fitted_by(fitter, entry)
        held_out = np.concatenate([fold.test for fold in inner_folds(fitter.table, fitter.seed)])
        predicted = fitter.inner_predictions(entry).predicted
        self.intervals = ConformalIntervals.fit(fitter.table.take(held_out), predicted, fitter.seed)
        return self

    def predict(self, frame: Any) -> np.ndarray:
        """Each row's value, in the label's units."""
        return self.fitted.predictions(self._read(frame)).predicted

    def predict_interval(self, frame: Any, coverage: float = _COVERAGE) -> np.ndarray:
        """A low and a high end for each row, shape (rows, 2), that hold the label of that share of new rows."""
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise HeldoutError(f"coverage is {coverage!r}, but must be a number above 0 and below 1, such as 0.9.")
        inputs = self._read(frame)
        return self.intervals.around(self.fitted.predictions(inputs).predicted, inputs, coverage)

    def output_columns(self, inputs: Inputs) -> tuple[dict[str, list[str]], list[str]]:
        predicted = self.fitted.predictions(inputs).predicted
        try:
            low, high = map(_as_text, self.intervals.around(predicted, inputs, _COVERAGE).T)
            note = f"The label lies between low and high for about {_COVERAGE:.0%} of new rows."
        except HeldoutError as error:
            low, high, note = [""] * len(inputs), [""] * len(inputs), f"low and high are empty: {error}"
        return {"predicted": _as_text(predicted), "low": low, "high": high}, [note]


def _as_text(values: np.ndarray) -> list[str]:
    return [f"{value:.9g}" for value in values.tolist()]
