"""What a metric must give for an interval: its value in each trial, and each row's influence on that value.

A row's influence is w * d(metric)/dw, where w is the row's weight: to first order, how much lower the metric would be
without the row (Efron and Tibshirani 1993, chapter 21). For a mean of n losses it is (loss - mean) / n.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Literal

import numpy as np

from heldout.core.predictions import Predictions
from heldout.core.rounding import rounded, significant
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.intervals import Limits

Needs = Literal["predictions", "scores", "probabilities"]  # what a model must give for a metric


@dataclass(frozen=True)
class MetricValues:
    """A metric on some HeldOutRows."""

    by_trial: np.ndarray  # NaN where a trial's rows leave it undefined
    influence: np.ndarray  # per entry, on its own trial's value; 0 where that is undefined
    leverage: np.ndarray  # per entry: how far it would move its trial's value if it were badly predicted
    denominators: Sequence[np.ndarray] = ()  # flags of each set of entries that the metric is a mean over
    bias: np.ndarray | float = 0.0  # by trial: how much too high the value is, for resting on so few test rows
    # What the task knows of the effect of the training rows on the mean over trials.
    training_influence: np.ndarray | float = 0.0  # per entry
    training_shifts: np.ndarray | float = 0.0  # per trial, as `variance.training_shifts` gives them


@dataclass(frozen=True, kw_only=True)
class MetricInfo:
    """What stored results tell of a metric."""

    title: str
    direction: int = 1  # -1 where lower is better
    needs: Needs = "predictions"
    limits: Limits = (0, 1)
    has_units: bool = False  # those of the label or of costs, so its size may be anything
    compared: bool = True  # whether models get verdicts on it, and may be tuned on it

    def rounded(self, value: float | None) -> float | None:
        """A value of this metric as files hold it."""
        return significant(value) if self.has_units else rounded(value)

    def rope_in_units(self, rope: float, scores: Iterable[float | None]) -> float:
        """score.rope as a gap on this metric. With units it is a share of the largest of `scores`.

        Those are the baseline's and the leader's, so for an error it is a share of the baseline's error.
        """
        return rope * max((abs(score) for score in scores if score is not None), default=0) if self.has_units else rope


@dataclass(frozen=True, kw_only=True)
class MetricDefinition(MetricInfo):
    """A metric that can be computed. It is what `heldout.core.metric.Metric` describes."""

    function: Callable[[HeldOutRows, Predictions], MetricValues]
    blocks: int | None = None  # set if the influence is known only for so many blocks of units, and not for each

    @property
    def info(self) -> MetricInfo:
        """Its description without its code."""
        return MetricInfo(**{field.name: getattr(self, field.name) for field in fields(MetricInfo)})

    def applies_to(self, predictions: Predictions) -> bool:
        """Whether the model gives what this metric needs."""
        has = {
            "predictions": predictions.has_labels,
            "scores": predictions.has_scores,
            "probabilities": predictions.are_log_odds,
        }
        return has[self.needs]

    def score(self, target: np.ndarray, predictions: Predictions, weights: np.ndarray | None = None) -> float:
        """The metric on one set of rows, or NaN where they leave it undefined."""
        if not (len(target) and self.applies_to(predictions)):
            return np.nan
        return float(self.function(HeldOutRows.of_one_test_set(target, weights), predictions).by_trial[0])


def mean_of(
    rows: HeldOutRows, values: np.ndarray, among: np.ndarray | None = None, max_row_loss: float = 1.0
) -> MetricValues:
    """The weighted mean of `values` in each trial, over all of its entries or over those flagged in `among`.

    `max_row_loss` is how far from the other values that of a badly predicted row would lie.
    """
    weights = rows.weights if among is None else rows.weights * among
    totals = rows.sum_by_trial(weights)
    means, shares = ratio(rows.sum_by_trial(weights * values), totals), weights * rows.repeat_by_trial(ratio(1, totals))
    influence = shares * (values - rows.repeat_by_trial(means))
    denominators = [] if among is None else [among > 0]
    return MetricValues(np.where(totals > 0, means, np.nan), influence, shares * max_row_loss, denominators)


def trial_by_trial(rows: HeldOutRows, measure: Callable[[slice], tuple[float, np.ndarray, np.ndarray]]) -> MetricValues:
    """For a metric that is no mean. `measure` gets a trial's entries, and gives its value, influence and leverage."""
    values, influence, leverage = zip(*map(measure, rows.spans), strict=True)
    return MetricValues(np.array(values), np.concatenate(influence), np.concatenate(leverage))


def pooled(rows: HeldOutRows, value: float, influence: np.ndarray, leverage: np.ndarray) -> MetricValues:
    """For a figure of all trials together. Each trial gets the value that, to first order, its rows alone give."""
    trial_shares = rows.trial_weights / rows.trial_weights.sum()
    totals = rows.sum_by_trial(influence)
    within_trial = influence - spread_over_entries(rows, totals, leverage)
    scale = rows.repeat_by_trial(1 / trial_shares)
    return MetricValues(
        value + (totals - totals.sum() * trial_shares) / trial_shares, within_trial * scale, leverage * scale
    )


def spread_over_entries(rows: HeldOutRows, by_trial: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """Share out an amount per trial among its entries, most of it to those most able to have caused it."""
    squares = leverage**2
    return squares * rows.repeat_by_trial(ratio(by_trial, rows.sum_by_trial(squares)))


def ratio(numerator: np.ndarray | float, denominator: np.ndarray) -> np.ndarray:
    """A quotient that is 0 where the denominator is."""
    return np.divide(numerator, denominator, out=np.zeros(np.shape(denominator)), where=denominator != 0)
