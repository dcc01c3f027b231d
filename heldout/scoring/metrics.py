"""The figures of one trial. NaN stands for one that the test rows leave undefined.

Of two classes, the second is the event. With more, each class in the test rows is in turn the event against the
rest, and the figures are averaged without weights.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

# The metrics on which classifiers are compared and tuned: 1 where higher is better, -1 where lower is.
DIRECTION = {"accuracy": 1, "balanced_accuracy": 1, "roc_auc": 1, "brier": -1}
TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "ROC AUC",
    "brier": "Brier score",
}
COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")


@dataclass(frozen=True)
class Answers:
    """What a classifier says of some rows."""

    predicted: np.ndarray
    scores: np.ndarray  # (rows, events): the second of two classes, or else every class
    are_log_odds: bool  # or else margins

    @property
    def n_classes(self) -> int:
        return max(2, self.scores.shape[1])

    @property
    def probabilities(self) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -self.scores.astype(float)))

    def at_threshold(self, threshold: float) -> "Answers":
        """Predict the event where its probability is above `threshold`, given two classes and probabilities."""
        if self.n_classes > 2 or not self.are_log_odds:
            return self
        cut = self.scores.dtype.type(round(np.log(threshold / (1 - threshold)), 12))
        return replace(self, predicted=(self.scores[:, 0] > cut).astype(self.predicted.dtype))

    def events(self, truth: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Each column of scores to measure, with the flags of the rows where its event happened."""
        if self.n_classes == 2:
            return [(0, truth == 1)]
        return [(label, truth == label) for label in np.bincount(truth).nonzero()[0].tolist()]


def measure(truth: np.ndarray, answers: Answers) -> dict[str, float]:
    matrix = confusion_matrix(truth, answers)
    rates = class_rates(matrix)
    two = answers.n_classes == 2
    events = [1] if two else matrix.any(axis=1)
    macro = {name: mean_of_defined(values[events]) for name, values in rates.items()}
    overall = {name: single_metric(name, truth, answers) for name in DIRECTION}
    counts = matrix[[1, 0, 1, 0], [1, 1, 0, 0]].tolist() if two else [np.nan] * 4
    return overall | macro | {"kappa": kappa(matrix)} | dict(zip(COUNTS, counts, strict=True))


def single_metric(name: str, truth: np.ndarray, answers: Answers) -> float:
    """One of the metrics in DIRECTION."""
    if name == "accuracy":
        return np.count_nonzero(truth == answers.predicted) / len(truth)
    if name == "balanced_accuracy":
        return mean_of_defined(class_rates(confusion_matrix(truth, answers))["sensitivity"])
    if name == "roc_auc":
        return mean_of_defined(_roc_auc(happened, answers.scores[:, i]) for i, happened in answers.events(truth))
    if not answers.are_log_odds:
        return np.nan
    probabilities = answers.probabilities
    return mean_of_defined(np.mean((probabilities[:, i] - happened) ** 2) for i, happened in answers.events(truth))


def confusion_matrix(truth: np.ndarray, answers: Answers) -> np.ndarray:
    """Counts by true class (rows) and predicted class (columns)."""
    k = answers.n_classes
    return np.bincount(truth.astype(np.intp) * k + answers.predicted, minlength=k * k).reshape(k, k)


def class_rates(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Each class's rates as the event against the rest."""
    hits, actual, called, total = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0), matrix.sum()
    rejections = total - actual - called + hits
    with np.errstate(invalid="ignore"):
        return {
            "sensitivity": hits / actual,
            "specificity": rejections / (total - actual),
            "positive_predictive_value": hits / called,
            "negative_predictive_value": rejections / (total - called),
            "f1": 2 * hits / (actual + called),
        }


def kappa(matrix: np.ndarray) -> float:
    chance = matrix.sum(axis=0) @ matrix.sum(axis=1) / matrix.sum() ** 2
    return (matrix.trace() / matrix.sum() - chance) / (1 - chance) if chance < 1 else np.nan


def _roc_auc(happened: np.ndarray, scores: np.ndarray) -> float:
    """The chance that an event outscores a non-event, a tie counting half."""
    events, others = np.sort(scores[happened]), np.sort(scores[~happened])
    if not len(events) or not len(others):
        return np.nan
    beaten = others.searchsorted(events, side="left").sum() + others.searchsorted(events, side="right").sum()
    return beaten / (2 * len(events) * len(others))


def mean_of_defined(values: Iterable[float]) -> float:
    defined = [value for value in values if value == value]
    return float(sum(defined) / len(defined)) if defined else np.nan
