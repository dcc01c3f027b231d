"""What the pipeline asks of a model."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from heldout.models.arrays import best_class

# What a model learned, as {quantity: {feature: value}}.
Learned = dict[str, dict[str, float]]


class Model(ABC):
    """A classifier of rows X (rows, features), with NaN for missing, into classes numbered from 0."""

    name: ClassVar[str]  # of a built-in model: its `model` in params.yaml
    settings: ClassVar[dict[str, Any]] = {}  # its keys there, each annotated as in heldout.config
    takes_missing = False
    takes_categories = False
    default_preprocess: tuple[str, ...] = ()
    gives_probabilities = False

    @abstractmethod
    def fit(self, X: np.ndarray, y: np.ndarray, n_classes: int, categorical: np.ndarray) -> None:
        """Learn from training rows, which may lack some classes. `categorical` flags columns of level codes."""

    @abstractmethod
    def scores(self, X: np.ndarray) -> np.ndarray:
        """(rows, classes): log probabilities up to a constant per row, or else margins."""

    @abstractmethod
    def learned(self, features: list[str], classes: list[str]) -> Learned:
        """What the report shows of the fitted model."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The model's own decision."""
        return best_class(self.scores(X))

    def scores_and_decisions(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self.scores(X)
        return scores, best_class(scores)


def linear_weights(weights: np.ndarray, intercepts: np.ndarray, features: list[str], classes: list[str]) -> Learned:
    """Describe one linear function per class, or a single one that stands for the second of two classes."""
    return {
        f"weight for {name}": {"(intercept)": intercept, **dict(zip(features, row, strict=True))}
        for name, row, intercept in zip(classes[-len(weights) :], weights, intercepts, strict=True)
    }


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def event_scores(scores: np.ndarray, are_probabilities: bool) -> np.ndarray:
    """Each class against the rest, as log odds or margins; of two classes, only the second.

    Log odds keep rows apart whose probabilities would round to 0 or 1.
    """
    if scores.shape[1] == 2:
        return scores[:, 1:] - scores[:, :1] if are_probabilities else scores[:, 1:]
    if not are_probabilities:
        return scores
    log_p = log_probabilities(scores)
    p = np.exp(log_p)
    top = np.arange(len(p)), p.argmax(axis=1)
    rest = 1 - p
    p[top] = 0
    rest[top] = p.sum(axis=1)
    with np.errstate(divide="ignore"):
        return log_p - np.log(rest)
