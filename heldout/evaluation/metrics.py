"""The figures of one trial. NaN stands for one that the test rows leave undefined.

Of two classes, the second is the event. With more, each class in the test rows is in turn the event against the
rest, and the figures are averaged without weights.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from heldout.models.predictions import Predictions

COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")


def measure(truth: np.ndarray, predictions: Predictions) -> dict[str, float]:
    matrix = confusion_matrix(truth, predictions)
    rates = class_rates(matrix)
    two = predictions.n_classes == 2
    events = [1] if two else matrix.any(axis=1)
    macro = {name: mean_of_defined(values[events]) for name, values in rates.items()}
    overall = {name: metric.score(truth, predictions) for name, metric in METRICS.items()}
    counts = matrix[[1, 0, 1, 0], [1, 1, 0, 0]].tolist() if two else [np.nan] * 4
    return overall | macro | {"kappa": kappa(matrix)} | dict(zip(COUNTS, counts, strict=True))


def _accuracy(truth: np.ndarray, predictions: Predictions) -> float:
    return np.count_nonzero(truth == predictions.predicted) / len(truth)


def _balanced_accuracy(truth: np.ndarray, predictions: Predictions) -> float:
    return mean_of_defined(class_rates(confusion_matrix(truth, predictions))["sensitivity"])


def _mean_roc_auc(truth: np.ndarray, predictions: Predictions) -> float:
    return mean_of_defined(_roc_auc(happened, predictions.scores[:, i]) for i, happened in predictions.events(truth))


def _brier(truth: np.ndarray, predictions: Predictions) -> float:
    if not predictions.are_log_odds:
        return np.nan
    probabilities = predictions.probabilities
    return mean_of_defined(np.mean((probabilities[:, i] - happened) ** 2) for i, happened in predictions.events(truth))


@dataclass(frozen=True)
class Metric:
    """Something that classifiers are compared and tuned on."""

    title: str
    direction: int  # 1 where higher is better, -1 where lower is
    score: Callable[[np.ndarray, Predictions], float]  # of the true labels and the predictions


METRICS = {
    "accuracy": Metric("accuracy", 1, _accuracy),
    "balanced_accuracy": Metric("balanced accuracy", 1, _balanced_accuracy),
    "roc_auc": Metric("ROC AUC", 1, _mean_roc_auc),
    "brier": Metric("Brier score", -1, _brier),
}


def confusion_matrix(truth: np.ndarray, predictions: Predictions) -> np.ndarray:
    """Counts by true class (rows) and predicted class (columns)."""
    k = predictions.n_classes
    return np.bincount(truth.astype(np.intp) * k + predictions.predicted, minlength=k * k).reshape(k, k)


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
