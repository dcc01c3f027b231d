"""What running the trials needs from classification."""

from typing import TYPE_CHECKING

import numpy as np

from heldout.core.predictions import Predictions
from heldout.core.schema import Schema
from heldout.core.table import Table
from heldout.running.predicting import Predicting
from heldout.tasks.classification import CLASSIFICATION

if TYPE_CHECKING:
    from heldout.running.predictor import Predictor

_CERTAIN = 1e30  # the log odds of a probability of 1, as fitted models give it


class ClassificationPredicting(Predicting):
    def from_column(self, name: str, table: Table) -> list[Predictions]:
        """Whole numbers are class codes. Other numbers are probabilities if all lie from 0 to 1, and else scores."""
        columns = [part.supplied[name] for part in table.with_external()]
        if all(column.dtype.kind in "iu" for column in columns):
            return [_from_labels(column, len(table.schema.classes)) for column in columns]
        if all(((column >= 0) & (column <= 1)).all() for column in columns):
            return [_from_probabilities(column) for column in columns]
        return [
            Predictions(np.zeros(len(column), np.int16), column[:, None], are_log_odds=False, has_labels=False)
            for column in columns
        ]

    def held_out_columns(self, schema: Schema, predictions: Predictions) -> dict[str, np.ndarray]:
        """`probability` is that of the positive class or, with more than two classes, of the predicted one."""
        rows = np.arange(len(predictions.predicted))
        predicted, probability = np.full(len(rows), None), np.full(len(rows), np.nan)
        if predictions.has_labels:
            predicted = CLASSIFICATION.labelling.as_given(schema, predictions.predicted)
        if predictions.are_log_odds:
            probability = predictions.probabilities[rows, 0 if len(schema.classes) == 2 else predictions.predicted]
        return {"predicted": predicted, "probability": probability}

    def response(self, table: Table, predictions: Predictions) -> tuple[str, np.ndarray]:
        """For the positive class or, with more than two classes, the commonest one."""
        classes = table.schema.classes
        label = 1 if len(classes) == 2 else int(np.bincount(table.target).argmax())
        event = 0 if len(classes) == 2 else label
        if predictions.are_log_odds:
            return f"probability of {classes[label]}", predictions.probabilities[:, event]
        if predictions.has_scores:
            return f"margin for {classes[label]}", predictions.scores[:, event].astype(float)
        return f"share predicted as {classes[label]}", predictions.predicted == label

    def predictor_class(self) -> "type[Predictor]":
        from heldout.tasks.classification.predictor import ClassificationPredictor

        return ClassificationPredictor


def _from_labels(codes: np.ndarray, n_classes: int) -> Predictions:
    events = [1] if n_classes == 2 else np.arange(n_classes)
    scores = np.where(codes[:, None] == events, 1, -1).astype(np.float32)
    return Predictions(codes.astype(np.int16), scores, are_log_odds=False, has_scores=False)


def _from_probabilities(p: np.ndarray) -> Predictions:
    with np.errstate(divide="ignore"):
        log_odds = np.log(p / (1 - p)).clip(-_CERTAIN, _CERTAIN).round(12)
    return Predictions((p > 0.5).astype(np.int16), log_odds[:, None], are_log_odds=True)
