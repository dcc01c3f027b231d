"""Whether predicted probabilities can be taken at their word. All trials' predictions are pooled for this.

Each figure comes from a logistic regression of the label on the predicted log odds (Van Calster et al. 2019).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.intervals import UNBOUNDED
from heldout.inference.metric import MetricDefinition, MetricValues, pooled
from heldout.inference.variance import estimate_of
from heldout.tasks.classification.scoring.curves import risk_bins
from heldout.tasks.classification.scoring.logistic import logistic_regression, natural_spline, sigmoid
from heldout.tasks.classification.scoring.metrics import events

# Probabilities of 0 and 1, which trees give, count as a millionth from certain.
_MOST_LOG_ODDS = float(np.log(1e6 - 1))
# With fewer probabilities than this between 0 and 1, a fit would tell only of where the others were clipped.
_LEAST_UNCERTAIN_SHARE = 0.1
_BINS_PER_LOG_ODDS = 200  # the regression is fitted on such fine bins, so that its time does not grow with the rows
_CURVE_POINTS = 25
_CURVE_REACH = 5  # in log odds, beyond both even odds and the share of events
_RISK_BARS = 50

# From log odds to a regression's terms, (terms, rows), and its offset.
_Formula = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | float]]


@dataclass(frozen=True)
class Calibration:
    """What the report draws for a classifier of two classes."""

    curve: list[tuple[float, float, float, float]]  # predicted risk, then the observed one with its 95% band
    risks: list[list[float]]  # for non-events and for events: their shares in equal steps of predicted risk


class _Fit(NamedTuple):
    coefficients: np.ndarray
    influence: np.ndarray  # (terms, entries): inverse information x terms x weight x (y - risk)
    leverage: np.ndarray  # the same for an outcome that is a complete surprise, where y - risk is 1


def clipped_log_odds(scores: np.ndarray) -> np.ndarray:
    """Log odds that are finite."""
    return scores.astype(float).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)


def _intercept_formula(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
    return np.ones((1, len(log_odds))), log_odds


def _slope_formula(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
    return np.array([np.ones_like(log_odds), log_odds]), 0.0


def _spline_formula(knots: np.ndarray, limits: tuple[float, float], log_odds: np.ndarray) -> tuple[np.ndarray, float]:
    return natural_spline(log_odds.clip(*limits), knots), 0.0


def _fit(formula: _Formula, rows: HeldOutRows, happened: np.ndarray, log_odds: np.ndarray) -> _Fit | None:
    """None if the log odds separate the classes."""
    bins = ((log_odds + _MOST_LOG_ODDS) * _BINS_PER_LOG_ODDS).astype(np.intp)
    sums = np.array([np.bincount(bins, rows.weights * x) for x in (1, happened, log_odds)])
    totals, event_totals, log_odds_totals = sums[:, sums[0] > 0]
    fitted = logistic_regression(*formula(log_odds_totals / totals), totals, event_totals)
    if fitted is None:
        return None
    coefficients, inverse_information = fitted
    terms, offset = formula(log_odds)
    risks = sigmoid(np.einsum("t,tr->r", coefficients, terms) + offset)
    gradient = np.einsum("st,tr->sr", inverse_information, terms) * rows.weights
    return _Fit(coefficients, gradient * (happened - risks), gradient)


def _last_coefficient(formula: _Formula, rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    """Of many classes, its mean over them."""
    value, fits, denominators = 0.0, 0, []
    influence, squared_leverage = np.zeros((2, len(rows.row)))
    for label, scores in [] if _are_nearly_all_certain(predictions) else events(rows, predictions):
        happened = rows.target == label
        denominators += [happened, ~happened]
        if fit := _fit(formula, rows, happened, clipped_log_odds(scores)):
            value, fits = value + fit.coefficients[-1], fits + 1
            influence += fit.influence[-1]
            squared_leverage += fit.leverage[-1] ** 2
    if not fits:
        return MetricValues(np.full(len(rows.sizes), np.nan), influence, squared_leverage)
    values = pooled(rows, value / fits, influence / fits, np.sqrt(squared_leverage) / fits)
    return replace(values, denominators=denominators)


CALIBRATION = {
    f"calibration_{name}": MetricDefinition(
        title=f"calibration {name}",
        function=partial(_last_coefficient, formula),
        needs="probabilities",
        limits=UNBOUNDED,
        compared=False,
    )
    for name, formula in {"intercept": _intercept_formula, "slope": _slope_formula}.items()
}


def calibration_of(rows: HeldOutRows, predictions: Predictions) -> Calibration:
    """The predictions must be probabilities of two classes."""
    bars = risk_bins(sigmoid(predictions.scores[:, 0]), _RISK_BARS)
    by_class = [np.bincount(bars, rows.weights * (rows.target == label), _RISK_BARS) for label in (0, 1)]
    shares = [(totals / (totals.sum() or 1)).tolist() for totals in by_class]
    return Calibration(_smooth_curve(rows, predictions) if np.ptp(rows.target) else [], shares)


def _smooth_curve(rows: HeldOutRows, predictions: Predictions) -> list[tuple[float, float, float, float]]:
    """A logistic regression on a natural spline of the log odds, over the middle 98% of the predicted risks."""
    happened, log_odds = rows.target == 1, clipped_log_odds(predictions.scores[:, 0])
    share = float(np.average(happened, weights=rows.weights))
    limits = _telling_range(log_odds, np.log(share / (1 - share)))
    # Harrell's places for four knots, or for three on a small table. They follow both classes alike, or else a rare
    # event's high risks would all lie beyond the last.
    is_large = min(rows.count_rows(happened), rows.count_rows(~happened)) >= 100
    places = [0.05, 0.35, 0.65, 0.95] if is_large else [0.1, 0.5, 0.9]
    balanced = rows.weights / np.where(happened, share, 1 - share)
    knots = np.unique(np.quantile(log_odds, places, weights=balanced, method="inverted_cdf").clip(*limits))

    lowest, highest = sigmoid(np.quantile(log_odds, [0.01, 0.99], weights=rows.weights, method="inverted_cdf"))
    risks = np.linspace(lowest, highest, 2 if _are_nearly_all_certain(predictions) else _CURVE_POINTS)
    for used_knots in (knots, knots[:0]):  # a straight line may fit where the spline cannot
        formula = partial(_spline_formula, used_knots, limits)
        if fit := _fit(formula, rows, happened, log_odds):
            terms = formula(np.log(risks / (1 - risks)))[0].T
            return [(float(risk), *_observed_risk(rows, fit, at)) for risk, at in zip(risks, terms, strict=True)]
    return []


def _observed_risk(rows: HeldOutRows, fit: _Fit, terms: np.ndarray) -> tuple[float, float, float]:
    """The fitted risk where the spline has these terms, and its interval."""
    value, influence, leverage = (np.einsum("t,t...->...", terms, part) for part in fit)
    estimate = estimate_of(rows, pooled(rows, float(value), influence, np.abs(leverage)), UNBOUNDED)
    risk, low, high = sigmoid(np.array([estimate.value, estimate.low, estimate.high], dtype=float)).tolist()
    return risk, low, high


def _telling_range(log_odds: np.ndarray, overall: float) -> tuple[float, float]:
    """Where the curve clips the log odds, so that risks which all look like 0 or 1 do not bend the rest of it."""
    uncertain = log_odds[_is_uncertain(log_odds)]
    lowest, highest = uncertain.min(initial=overall) - 1, uncertain.max(initial=overall) + 1
    return max(lowest, min(overall, 0) - _CURVE_REACH), min(highest, max(overall, 0) + _CURVE_REACH)


def _is_uncertain(log_odds: np.ndarray) -> np.ndarray:
    return np.abs(log_odds) < _MOST_LOG_ODDS - 0.01


def _are_nearly_all_certain(predictions: Predictions) -> bool:
    return bool(_is_uncertain(predictions.scores).mean() < _LEAST_UNCERTAIN_SHARE)
