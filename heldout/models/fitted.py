"""A fitted model together with its preprocessing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heldout.core.inputs import Inputs
from heldout.core.predictions import Predictions
from heldout.core.stored import stored_as
from heldout.models.base import Model, event_scores
from heldout.models.preprocessing import Preprocessor


@stored_as("fitted")
@dataclass
class Fitted:
    preprocessor: Preprocessor | None  # None for a model that takes the table as it is
    model: Model
    # Each tuning candidate's settings with its inner score, and the settings that won.
    candidates: list[tuple[dict[str, Any], float]] = field(default_factory=list)
    chosen: dict[str, Any] = field(default_factory=dict)
    listener: Callable[[np.ndarray, np.ndarray], None] | None = None  # told the rows and scores of all predictions

    def transform(self, X: np.ndarray) -> Any:
        return X if self.preprocessor is None else self.preprocessor.transform(X)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self.model.scores(self.transform(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predictions(X).predicted if self.listener else self.model.predict(self.transform(X))

    def predictions(self, X: np.ndarray) -> Predictions:
        scores, predicted = self.model.scores_and_decisions(self.transform(X))
        if self.listener:
            self.listener(X, scores)
        return as_predictions(self.model, scores, predicted)


def as_predictions(model: Model, scores: np.ndarray, predicted: np.ndarray) -> Predictions:
    # Seven digits rank and threshold as well as sixteen, and rarely differ between machines.
    events = event_scores(scores, model.gives_probabilities).clip(-1e30, 1e30).round(12).astype(np.float32)
    return Predictions(
        predicted.astype(np.int16), events + np.float32(0), model.gives_probabilities, model.gives_scores
    )


@stored_as("fitted_model")
@dataclass
class FittedModel:
    """What `Fitter.fit` gives: a model together with its preprocessing."""

    fitted: Fitted
    candidates: list[tuple[dict[str, Any], float]]  # each tuning candidate's settings, with its inner score
    chosen: dict[str, Any]  # the settings that won
    notes: tuple[str, ...] = ()  # sentences that the study must show, as when a very large table forced a sample

    @property
    def gives_probabilities(self) -> bool:
        return self.fitted.model.gives_probabilities

    def predictions(self, inputs: Inputs) -> Predictions:
        """Under `score.costs` with `threshold: auto`, `predicted` already uses the threshold of least cost."""
        return self.fitted.predictions(inputs.values)
