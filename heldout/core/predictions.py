"""What a model predicts for some rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Predictions:
    """For classification, class codes and a score for each event. For regression, values and no scores."""

    predicted: np.ndarray  # (rows,)
    scores: np.ndarray  # (rows, events): the events are the second of two classes, or else every class
    are_log_odds: bool  # or else margins, which only rank the rows
    has_scores: bool = True  # False for a model that gives only labels, whose scores merely repeat them
    has_labels: bool = True  # False for a score without a cut-off, whose `predicted` means nothing

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """One model's predictions for several sets of rows, set after set."""
        parts = list(parts)
        predicted = np.concatenate([part.predicted for part in parts])
        return replace(parts[0], predicted=predicted, scores=np.concatenate([part.scores for part in parts]))

    @property
    def n_classes(self) -> int:
        return max(2, self.scores.shape[1])

    @property
    def probabilities(self) -> np.ndarray:
        """The probability of each event, where the scores are log odds: 1 / (1 + exp(-score)), without overflow."""
        return np.exp(-np.logaddexp(0, -self.scores.astype(float)))

    def take(self, rows: np.ndarray | slice) -> Self:
        """The predictions for the rows with these numbers."""
        return replace(self, predicted=self.predicted[rows], scores=self.scores[rows])

    def at_threshold(self, threshold: float | str) -> Self:
        """Predict the event where its probability is above `threshold`, given two classes and probabilities.

        "auto" leaves the model's own decision.
        """
        if isinstance(threshold, str) or self.scores.shape[1] != 1 or not self.are_log_odds:
            return self
        cut = self.scores.dtype.type(round(np.log(threshold / (1 - threshold)), 12))
        return replace(self, predicted=(self.scores[:, 0] > cut).astype(self.predicted.dtype))
