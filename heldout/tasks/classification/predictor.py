"""Predict the classes of new rows."""

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from heldout.core.config import ModelEntry
from heldout.core.inputs import Inputs
from heldout.core.rounding import DECIMALS
from heldout.core.stored import stored_as
from heldout.models.fitter import Fitter
from heldout.running.predictor import Predictor
from heldout.tasks.classification import CLASSIFICATION


def _gives_probabilities(predictor: "ClassificationPredictor") -> bool:
    if not predictor.fitted.gives_probabilities:
        raise AttributeError("this model gives margins, not probabilities. Use decision_function.")
    return True


@stored_as("predictor")
class ClassificationPredictor(ClassifierMixin, Predictor):
    """A classifier fitted on all of a study's rows. It takes a DataFrame with the study's columns."""

    threshold: float | str

    @classmethod
    def fitted_by(cls, fitter: Fitter, entry: ModelEntry) -> Self:
        self = super().fitted_by(fitter, entry)
        self.threshold = fitter.score.threshold
        return self

    @property
    def classes_(self) -> np.ndarray:
        """The labels as the table has them. Of two, the second is the positive class, whatever their sorted order."""
        return CLASSIFICATION.labelling.as_given(self.schema, np.arange(len(self.schema.classes)))

    @property
    def threshold_(self) -> float | None:
        """The probability, or else margin, above which the positive class is predicted. None if the model decides."""
        if len(self.schema.classes) > 2:
            return None
        if not isinstance(self.threshold, str):
            return self.threshold if self.fitted.gives_probabilities else None
        # Under `costs` the fit chose a cut-off for the scores. The models in earlier releases' exports have none.
        cutoff = getattr(getattr(self.fitted, "objective", None), "cutoff", None)
        return float(expit(cutoff)) if cutoff is not None and self.fitted.gives_probabilities else cutoff

    def predict(self, frame: Any) -> np.ndarray:
        """Each row's label, one of `classes_`."""
        return self.classes_[self.fitted.predictions(self._read(frame)).at_threshold(self.threshold).predicted]

    @available_if(_gives_probabilities)
    def predict_proba(self, frame: Any) -> np.ndarray:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        p = self.fitted.predictions(self._read(frame)).probabilities
        return np.column_stack([1 - p, p]) if p.shape[1] == 1 else p / p.sum(axis=1, keepdims=True)

    def decision_function(self, frame: Any) -> np.ndarray:
        """Log odds or margins: of the positive class, shape (rows,), or else of each class."""
        scores = self.fitted.predictions(self._read(frame)).scores
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def output_columns(self, inputs: Inputs) -> tuple[dict[str, list[str]], list[str]]:
        classes, predictions = self.schema.classes, self.fitted.predictions(inputs).at_threshold(self.threshold)
        columns = {"predicted": [classes[label] for label in predictions.predicted.tolist()]}
        if len(classes) > 2:
            return columns, []
        header = "probability" if predictions.are_log_odds else "margin"
        figures = predictions.probabilities if predictions.are_log_odds else predictions.scores
        columns[header] = [f"{figure:.{DECIMALS}f}" for figure in figures[:, 0].tolist()]
        return columns, [f"The {header} is that of {classes[1]}."]
