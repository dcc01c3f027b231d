"""What running the trials needs from regression."""

from typing import TYPE_CHECKING

import numpy as np

from heldout.core.predictions import Predictions
from heldout.core.schema import Schema
from heldout.core.table import Table
from heldout.running.predicting import Predicting

if TYPE_CHECKING:
    from heldout.running.predictor import Predictor


class RegressionPredicting(Predicting):
    def from_column(self, name: str, table: Table) -> list[Predictions]:
        columns = [part.supplied[name].astype(float) for part in table.with_external()]
        return [Predictions(column, np.empty((len(column), 0)), are_log_odds=False) for column in columns]

    def held_out_columns(self, schema: Schema, predictions: Predictions) -> dict[str, np.ndarray]:
        return {"predicted": predictions.predicted}

    def response(self, table: Table, predictions: Predictions) -> tuple[str, np.ndarray]:
        return "predicted value", predictions.predicted

    def predictor_class(self) -> "type[Predictor]":
        from heldout.tasks.regression.predictor import RegressionPredictor

        return RegressionPredictor
