"""The metrics. To add one, write its function here and list it in METRICS: intervals and verdicts follow from it.

Of two classes, the second is the event. With more, each class in the test rows is in turn the event against the
rest, and the figures are averaged without weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from heldout.core.predictions import Predictions
from heldout.inference.ranking import Ranking
from heldout.inference.tested import Scored, Tested, sigmoid

_LEAST_PROBABILITY = np.finfo(float).eps  # as scikit-learn, so that one certain mistake is not infinitely bad


@dataclass(frozen=True)
class Metric:
    """Something that classifiers are measured on."""

    title: str
    function: Callable[[Tested], Scored]
    needs: Literal["decisions", "scores", "probabilities"]
    direction: int = 1  # -1 where lower is better
    limits: tuple[float, float] = (0, 1)
    surprise: float | np.ndarray = 1  # how far from the others one badly predicted row would lie

    def applies_to(self, predictions: Predictions) -> bool:
        """Whether the classifier gives what this metric needs."""
        has = {
            "decisions": True,
            "scores": predictions.has_scores,
            "probabilities": predictions.are_log_odds,
        }
        return has[self.needs]

    def score(self, target: np.ndarray, predictions: Predictions, weights: np.ndarray | None = None) -> float:
        """The metric on one set of rows, or NaN where they leave it undefined."""
        return float(self.scores(target, predictions, blocks=1)[0])

    def scores(self, truth: np.ndarray, predictions: Predictions, blocks: int) -> np.ndarray:
        """The metric on each of several `blocks` of predictions for the same rows, which lie end to end."""
        if not (len(truth) and self.applies_to(predictions)):
            return np.full(blocks, np.nan)
        block = np.arange(blocks).repeat(len(truth))
        return self.function(Tested(block, np.arange(len(block)), np.tile(truth, blocks), predictions)).values


def _accuracy(tested: Tested) -> Scored:
    return tested.mean(tested.predictions.predicted == tested.truth)


def _balanced_accuracy(tested: Tested) -> Scored:
    correct = tested.predictions.predicted == tested.truth
    return tested.average(tested.mean(correct, tested.truth == label) for label in range(tested.predictions.n_classes))


def _roc_auc(tested: Tested) -> Scored:
    return _ranked(tested, Ranking.roc_auc, Ranking.roc_auc_influence)


def _average_precision(tested: Tested) -> Scored:
    return _ranked(tested, Ranking.average_precision, Ranking.average_precision_influence)


def _ranked(
    tested: Tested,
    value_and_bias: Callable[[Ranking], tuple[float, float]],
    row_influence: Callable[[Ranking], tuple[np.ndarray, np.ndarray]],
) -> Scored:
    """Apply two methods of Ranking to every event, in every trial that has rows on both sides of it."""

    def measure(happened: np.ndarray, label: int, _: int) -> Scored:
        rankings = tested.rankings[label]
        values, biases = np.array([value_and_bias(own) if own.has_both_sides else (np.nan, 0) for own in rankings]).T

        def influence() -> tuple[np.ndarray, np.ndarray]:
            pulls, weights = np.zeros((2, len(happened)))
            for span, ranking in zip(tested.spans, rankings, strict=True):
                if ranking.has_both_sides:
                    pulls[span], weights[span] = row_influence(ranking)
            return pulls, weights

        return Scored(values, influence, [happened, ~happened], biases)

    return tested.over_events(measure)


def _brier(tested: Tested) -> Scored:
    return tested.over_events(
        lambda happened, _, column: tested.mean((tested.probabilities[:, column] - happened) ** 2)
    )


def _log_loss(tested: Tested) -> Scored:
    scores, truth = tested.predictions.scores, tested.truth
    if tested.predictions.n_classes == 2:
        log_odds_of_truth = np.where(truth, scores[:, 0], -scores[:, 0])
    else:
        log_odds_of_truth = scores[np.arange(len(truth)), truth]
    return tested.mean(-np.log(np.maximum(sigmoid(log_odds_of_truth), _LEAST_PROBABILITY)))


def rate(title: str, parts: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray | None]]) -> Metric:
    """A share of rows. `parts(happened, called)` flags the rows that count, and those that they are a share of."""

    def function(tested: Tested) -> Scored:
        predicted = tested.predictions.predicted
        return tested.over_events(lambda happened, label, _: tested.mean(*parts(happened, predicted == label)))

    return Metric(title, function, "decisions")


# What classifiers are compared and tuned on.
METRICS = {
    "accuracy": Metric("accuracy", _accuracy, "decisions"),
    # A rare event that is caught also teaches the model to catch its like, so such surprises come in pairs.
    "balanced_accuracy": Metric("balanced accuracy", _balanced_accuracy, "decisions", surprise=2),
    "roc_auc": Metric("ROC AUC", _roc_auc, "scores", surprise=0.5),
    "average_precision": Metric("average precision", _average_precision, "scores", surprise=0.5),
    "brier": Metric("Brier score", _brier, "probabilities", direction=-1, surprise=0.5),
    "log_loss": Metric("log loss", _log_loss, "probabilities", direction=-1, limits=(0, np.inf), surprise=3),
}
# These get intervals but no verdicts, because a threshold alone trades one for another.
RATES = {
    "sensitivity": rate("sensitivity", lambda happened, called: (called, happened)),
    "specificity": rate("specificity", lambda happened, called: (~called, ~happened)),
    "positive_predictive_value": rate("positive predictive value", lambda happened, called: (happened, called)),
    "negative_predictive_value": rate("negative predictive value", lambda happened, called: (~happened, ~called)),
}
ALL_METRICS = METRICS | RATES


def confusion_matrix(truth: np.ndarray, predictions: Predictions) -> np.ndarray:
    """Counts by true class (rows) and predicted class (columns)."""
    k = predictions.n_classes
    return np.bincount(truth.astype(np.intp) * k + predictions.predicted, minlength=k * k).reshape(k, k)
