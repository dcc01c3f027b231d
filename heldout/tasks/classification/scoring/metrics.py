"""The metrics of classification. To add one, write its function here and list it: intervals and verdicts follow.

Of two classes, the second is the event. With more, each class in the test rows is in turn the event against the
rest, and the figures are averaged without weights (scikit-learn's "macro" average).
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from heldout.core.config import Costs
from heldout.core.errors import HeldoutError
from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.metric import MetricDefinition, MetricValues, mean_of, ratio, trial_by_trial
from heldout.tasks.classification.scoring import ranking
from heldout.tasks.classification.scoring.logistic import sigmoid

_LEAST_PROBABILITY = np.finfo(float).eps  # as in scikit-learn, so that one certain mistake is not infinitely bad

# A metric of one event, from the rows, the flags of those where it happened and was predicted, and its scores.
OfEvent = Callable[[HeldOutRows, np.ndarray, np.ndarray, np.ndarray], MetricValues]


def events(rows: HeldOutRows, predictions: Predictions) -> list[tuple[int, np.ndarray]]:
    """Each class that is measured as the event, with its scores."""
    if predictions.n_classes == 2:
        return [(1, predictions.scores[:, 0])]
    return [(label, predictions.scores[:, label]) for label in np.flatnonzero(np.bincount(rows.target)).tolist()]


def over_events(of_event: OfEvent, rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    """The metric of the event or, of many classes, its mean over those that a trial tests."""
    if predictions.n_classes == 2:
        return of_event(rows, rows.target == 1, predictions.predicted == 1, predictions.scores[:, 0])
    labels, scores = zip(*events(rows, predictions), strict=True)
    is_tested = [rows.sum_by_trial(rows.target == label) > 0 for label in labels]
    parts = (
        _only_in(rows, of_event(rows, rows.target == label, predictions.predicted == label, column), trials)
        for label, column, trials in zip(labels, scores, is_tested, strict=True)
    )
    mean, defined = _average(rows, parts)
    # A class that is never predicted has no predictive value. On more rows it would have one, which may be 0.
    return replace(mean, bias=mean.bias + np.nan_to_num(mean.by_trial) * (1 - defined / np.sum(is_tested, axis=0)))


def _only_in(rows: HeldOutRows, values: MetricValues, trials: np.ndarray) -> MetricValues:
    if trials.all():
        return values
    kept, by_trial = rows.repeat_by_trial(trials), np.where(trials, values.by_trial, np.nan)
    return replace(values, by_trial=by_trial, influence=values.influence * kept, leverage=values.leverage * kept)


def _average(rows: HeldOutRows, parts: Iterable[MetricValues]) -> tuple[MetricValues, np.ndarray]:
    """The plain mean, in each trial, of the parts that it defines, and their number."""
    total, defined, bias = np.zeros((3, len(rows.sizes)))
    influence, leverage = np.zeros((2, len(rows.row)))
    denominators: list[np.ndarray] = []
    for part in parts:
        total += np.nan_to_num(part.by_trial)
        defined += ~np.isnan(part.by_trial)
        bias += part.bias
        influence += part.influence
        leverage += part.leverage
        denominators += part.denominators
    share = rows.repeat_by_trial(ratio(1, defined))
    means = np.where(defined > 0, ratio(total, defined), np.nan)
    return MetricValues(means, influence * share, leverage * share, denominators, ratio(bias, defined)), defined


def _accuracy(rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    return mean_of(rows, predictions.predicted == rows.target)


def _balanced_accuracy(rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    is_correct = predictions.predicted == rows.target
    recalls = (mean_of(rows, is_correct, rows.target == label) for label in range(predictions.n_classes))
    return _average(rows, recalls)[0]


def _brier(rows: HeldOutRows, happened: np.ndarray, called: np.ndarray, log_odds: np.ndarray) -> MetricValues:
    return mean_of(rows, (sigmoid(log_odds) - happened) ** 2, max_row_loss=0.5)


def _log_loss(rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    scores, target = predictions.scores, rows.target
    if predictions.n_classes == 2:
        log_odds_of_truth = np.where(target, scores[:, 0], -scores[:, 0])
    else:
        log_odds_of_truth = scores[np.arange(len(target)), target]
    losses = -np.log(np.maximum(sigmoid(log_odds_of_truth), _LEAST_PROBABILITY))
    return mean_of(rows, losses, max_row_loss=3)  # the loss of giving the true class one chance in twenty


def _f1(rows: HeldOutRows, happened: np.ndarray, called: np.ndarray, scores: np.ndarray) -> MetricValues:
    """2 TP / (2 TP + FP + FN): the accuracy, if a row counts once for being an event and once for being called one."""
    return replace(mean_of(rows, happened == called, happened.astype(float) + called), denominators=[happened, called])


def _mcc(rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    """The Matthews correlation, (c - t.p) / sqrt((1 - t.t) (1 - p.p)), or 0 where that is undefined (Gorodkin 2004).

    c is the accuracy, and t and p are the classes' shares in truth and as predicted.
    """

    def measure(span: slice) -> tuple[float, np.ndarray, np.ndarray]:
        target, predicted = rows.target[span], predictions.predicted[span]
        shares = rows.weights[span] / rows.weights[span].sum()
        t, p = (np.bincount(labels, shares, predictions.n_classes) for labels in (target, predicted))
        # A class that is seldom predicted gains much from one right answer.
        leverage = shares / np.sqrt(t[target] * np.maximum(p[target], shares)) * 2 / np.count_nonzero(t)
        # One class has all of the rows or, to within rounding, all of their weight.
        if np.ptp(target) == 0 or np.ptp(predicted) == 0 or max(t @ t, p @ p) >= 1:
            return 0.0, np.zeros(len(shares)), leverage
        is_correct = target == predicted
        c, t_spread, p_spread = (shares * is_correct).sum(), 1 - t @ t, 1 - p @ p
        value = (c - t @ p) / np.sqrt(t_spread * p_spread)
        of_numerator = (is_correct + c - p[target] - t[predicted]) / np.sqrt(t_spread * p_spread)
        of_denominator = value * ((1 - t[target]) / t_spread + (1 - p[predicted]) / p_spread)
        return value, shares * (of_numerator - of_denominator), leverage

    classes = [rows.target == label for label in range(predictions.n_classes)]
    return replace(trial_by_trial(rows, measure), denominators=classes)


def cost(costs: Costs) -> MetricDefinition:
    """The mean cost of the mistakes, per row."""
    by_class = np.array([costs.false_positive, costs.false_negative])

    def function(rows: HeldOutRows, predictions: Predictions) -> MetricValues:
        if predictions.n_classes > 2:
            raise HeldoutError(
                "score.costs needs a label of two classes. Name the event with `positive`, or remove it."
            )
        return mean_of(
            rows, (predictions.predicted != rows.target) * by_class[rows.target], max_row_loss=by_class.max()
        )

    limits = (0, float(by_class.max()))
    return MetricDefinition(title="cost per row", function=function, direction=-1, limits=limits, has_units=True)


def rate(
    title: str, parts: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray | None]]
) -> MetricDefinition:
    """A share of rows. `parts(happened, called)` flags the rows that count, and those that they are a share of.

    A rate gets intervals but no verdicts, because a threshold alone trades one rate for another.
    """

    def of_event(rows: HeldOutRows, happened: np.ndarray, called: np.ndarray, scores: np.ndarray) -> MetricValues:
        return mean_of(rows, *parts(happened, called))

    return MetricDefinition(title=title, function=partial(over_events, of_event), compared=False)


METRICS = {
    "accuracy": MetricDefinition(title="accuracy", function=_accuracy),
    "balanced_accuracy": MetricDefinition(title="balanced accuracy", function=_balanced_accuracy),
    "roc_auc": MetricDefinition(title="ROC AUC", function=partial(over_events, ranking.roc_auc), needs="scores"),
    "average_precision": MetricDefinition(
        title="average precision", function=partial(over_events, ranking.average_precision), needs="scores"
    ),
    "brier": MetricDefinition(
        title="Brier score", function=partial(over_events, _brier), needs="probabilities", direction=-1
    ),
    "log_loss": MetricDefinition(
        title="log loss", function=_log_loss, needs="probabilities", direction=-1, limits=(0, None)
    ),
}
RATES = {
    "sensitivity": rate("sensitivity", lambda happened, called: (called, happened)),
    "specificity": rate("specificity", lambda happened, called: (~called, ~happened)),
    "positive_predictive_value": rate("positive predictive value", lambda happened, called: (happened, called)),
    "negative_predictive_value": rate("negative predictive value", lambda happened, called: (~happened, ~called)),
}
# These are listed apart because their columns come last in the result tables.
F1_AND_MCC = {
    "f1": MetricDefinition(title="F1", function=partial(over_events, _f1)),
    "mcc": MetricDefinition(title="Matthews correlation", function=_mcc, limits=(-1, 1)),
}


def confusion_matrix(target: np.ndarray, predictions: Predictions, weights: np.ndarray | None = None) -> np.ndarray:
    """Counts, or sums of weights, by true class (rows) and predicted class (columns)."""
    k = predictions.n_classes
    return np.bincount(target.astype(np.intp) * k + predictions.predicted, weights, k * k).reshape(k, k)
