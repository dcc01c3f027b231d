"""A metric, as tuning and permutation importance see it. `heldout.inference` adds what an interval needs."""

from typing import Protocol

import numpy as np

from heldout.core.predictions import Predictions


class Metric(Protocol):
    """Get one from `task.scoring.metric(score, name)`."""

    @property
    def title(self) -> str:
        """Its name in a sentence, such as "ROC AUC"."""

    @property
    def direction(self) -> int:
        """1 where higher is better, and -1 where lower is."""

    def applies_to(self, predictions: Predictions) -> bool:
        """Whether the model gives what this metric needs, such as probabilities."""

    def score(self, target: np.ndarray, predictions: Predictions, weights: np.ndarray | None = None) -> float:
        """The metric on one set of rows, or NaN where they leave it undefined."""
