"""A fitted model together with its preprocessing."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heldout.core.inputs import Inputs
from heldout.core.predictions import Predictions
from heldout.core.stored import stored_as
from heldout.models.base import Model
from heldout.models.objective import Objective
from heldout.models.preprocessing import Preprocessor


@stored_as("fitted_model")
@dataclass
class FittedModel:
    """What `Fitter.fit` gives."""

    preprocessor: Preprocessor | None  # None for a model that takes the `Inputs` as they are
    model: Model
    objective: Objective
    candidates: list[tuple[dict[str, Any], float]] = field(default_factory=list)  # tuned settings, with their scores
    chosen: dict[str, Any] = field(default_factory=dict)  # the settings that won
    notes: tuple[str, ...] = ()  # sentences that the study must show, as when a very large table forced a sample

    @property
    def gives_probabilities(self) -> bool:
        return self.model.gives_probabilities

    def predictions(self, inputs: Inputs) -> Predictions:
        """Under `score.costs` with `threshold: auto`, `predicted` already uses the threshold of least cost."""
        X = self._features(inputs)
        predictions = self.objective.predictions(self.model, self.model.scores(X), self.model.decisions(X))
        return self.objective.decide(predictions)

    def scores(self, inputs: Inputs) -> np.ndarray:
        return self.model.scores(self._features(inputs))

    def _features(self, inputs: Inputs) -> Any:
        return inputs if self.preprocessor is None else self.preprocessor.transform(inputs)
