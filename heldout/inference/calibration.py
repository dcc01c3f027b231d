"""Whether predicted probabilities can be taken at their word. All trials' predictions are pooled for this."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from heldout.inference.intervals import UNBOUNDED, Estimate, bounds, estimates
from heldout.inference.logistic import logistic_regression, natural_spline
from heldout.inference.noise import Evidence, Noise
from heldout.inference.tally import Tally
from heldout.inference.tested import Tested, sigmoid

CALIBRATION = {"calibration_intercept": "calibration intercept", "calibration_slope": "calibration slope"}
# Probabilities of 0 and 1, which trees give, count as a millionth from certain.
_MOST_LOG_ODDS = float(np.log(1e6 - 1))
_LEAST_UNCERTAIN_SHARE = 0.1
_BINS_PER_UNIT = 200
_BINS = 2 * int(_MOST_LOG_ODDS * _BINS_PER_UNIT + 1) + 1
_CURVE_POINTS = 25
_CURVE_REACH = 5  # in log odds, beyond both even odds and the share of events
_RISK_BARS = 50

# From log odds to a regression's terms and offset.
_Model = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | float]]


@dataclass(frozen=True)
class Calibration:
    """What the report draws for a classifier of two classes."""

    curve: list[tuple[float, float, float, float]]  # predicted risk, then the observed one with its 95% band
    risks: list[list[float]]  # for non-events and for events: their shares in equal steps of predicted risk


class Risks:
    """Counts of rows and events in fine bins of log odds, which do not grow with the rows or the trials."""

    def __init__(self) -> None:
        self._sums: dict[tuple[int, int], np.ndarray] = {}  # by event: rows, events and log odds in each bin

    def add(self, tested: Tested) -> None:
        """Take in some trials' predictions."""
        if not (len(tested.trial) and tested.predictions.are_log_odds):
            return
        for label, column in tested.events:
            log_odds = _log_odds(tested, column)
            bins = (log_odds * _BINS_PER_UNIT + (_BINS // 2 + 0.5)).astype(np.intp)
            sums = np.array([np.bincount(bins, weights, _BINS) for weights in (None, tested.truth == label, log_odds)])
            self._sums[label, column] = self._sums.get((label, column), 0) + sums

    def estimates(self, tally: Tally, fewest_rows: int = 0) -> dict[str, Estimate]:
        """The intercept, with the log odds as an offset, and the slope. Of many classes, the mean over them."""
        if self._nearly_all_certain():
            return dict.fromkeys(CALIBRATION, Estimate())
        models = zip(CALIBRATION, (_intercept_model, _slope_model), strict=True)
        return {name: self._last_coefficient(model, tally, fewest_rows) for name, model in models}

    def _nearly_all_certain(self) -> bool:
        """Probabilities of only 0 and 1 have no log odds, and a fit would tell only of where they were clipped."""
        binned = [self._binned(*event) for event in self._sums]
        uncertain = sum(rows[_is_uncertain(log_odds)].sum() for rows, _, log_odds in binned)
        return bool(uncertain < _LEAST_UNCERTAIN_SHARE * sum(rows.sum() for rows, _, _ in binned))

    def _last_coefficient(self, model: _Model, tally: Tally, fewest_rows: int) -> Estimate:
        fits = []
        for label, column in self._sums:
            happened = tally.kept.truth == label
            if tally.rests_on_too_few([happened, ~happened], fewest_rows):
                return Estimate()
            if fit := self._fit(model, tally.kept, label, column):
                fits.append([part[-1] for part in fit])
        if not fits:
            return Estimate()
        coefficient, pulls, leverage = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
        return estimates(_noise(tally, coefficient, pulls, leverage / np.sqrt(len(fits))), UNBOUNDED)[0]

    def figures(self, tally: Tally) -> Calibration | None:
        """None without probabilities, or with more than two classes."""
        if not self._sums or tally.kept.predictions.n_classes > 2:
            return None
        rows, events, log_odds = self._binned(1, 0)
        bars = np.minimum((sigmoid(log_odds).round(6) * _RISK_BARS).astype(np.intp), _RISK_BARS - 1)
        risks = [np.bincount(bars, side, _RISK_BARS) / max(side.sum(), 1) for side in (rows - events, events)]
        return Calibration(self._curve(tally), [side.tolist() for side in risks])

    def _curve(self, tally: Tally) -> list[tuple[float, float, float, float]]:
        """A logistic regression on a natural spline of the log odds, over the middle 98% of the predicted risks."""
        rows, events, log_odds = self._binned(1, 0)
        # Knots follow both classes alike, or else a rare event's high risks would all lie beyond the last.
        balanced = events / max(events.sum(), 1) + (rows - events) / max((rows - events).sum(), 1)
        is_rich = tally.sample.class_sizes.min() >= 100
        limits = _telling_range(rows, events, log_odds)
        places = [0.05, 0.35, 0.65, 0.95] if is_rich else [0.1, 0.5, 0.9]
        knots = np.unique(_quantiles(log_odds, balanced, places).clip(*limits))
        for used in (knots, knots[:0]):
            model = partial(_spline_model, used, limits)
            if fit := self._fit(model, tally.kept, 1, 0):
                lowest, highest = sigmoid(_quantiles(log_odds, rows, [0.01, 0.99]))
                predicted = np.linspace(lowest, highest, 2 if self._nearly_all_certain() else _CURVE_POINTS)
                basis = model(np.log(predicted / (1 - predicted)))[0]
                noise = _noise(tally, *(np.einsum("tp,t...->p...", basis, part) for part in fit))
                columns = [predicted, *map(sigmoid, (noise.mean, *bounds(noise, UNBOUNDED)))]
                return list(zip(*(column.tolist() for column in columns), strict=True))
        return []

    def _binned(self, label: int, column: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sums = self._sums[label, column]
        rows, events, log_odds = sums[:, sums[0] > 0]
        return rows, events, log_odds / rows

    def _fit(self, model: _Model, kept: Tested, label: int, column: int) -> tuple[np.ndarray, ...] | None:
        """A logistic regression's coefficients, each sampled row's pull on them, and its pull's expected size."""
        rows, events, log_odds = self._binned(label, column)
        fitted = logistic_regression(*model(log_odds), rows, events)
        if fitted is None:
            return None
        coefficients, inverse_information = fitted
        terms, offset = model(_log_odds(kept, column))
        risks = sigmoid(np.einsum("t,tr->r", coefficients, terms) + offset)
        levers = np.einsum("st,tr->sr", inverse_information, terms) * rows.sum() / len(risks)
        return coefficients, levers * ((kept.truth == label) - risks), levers * np.sqrt(risks * (1 - risks))


def _slope_model(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
    return np.array([np.ones_like(log_odds), log_odds]), 0.0


def _intercept_model(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
    return np.ones((1, len(log_odds))), log_odds


def _spline_model(knots: np.ndarray, limits: tuple[float, float], log_odds: np.ndarray) -> tuple[np.ndarray, float]:
    return natural_spline(log_odds.clip(*limits), knots), 0.0


def _telling_range(rows: np.ndarray, events: np.ndarray, log_odds: np.ndarray) -> tuple[float, float]:
    """Where the curve clips the log odds, so that risks which all look like 0 or 1 do not bend the rest of it."""
    usual = np.log((events.sum() + 0.5) / ((rows - events).sum() + 0.5))
    uncertain = log_odds[_is_uncertain(log_odds)]
    lowest, highest = uncertain.min(initial=usual) - 1, uncertain.max(initial=usual) + 1
    return max(lowest, min(usual, 0) - _CURVE_REACH), min(highest, max(usual, 0) + _CURVE_REACH)


def _is_uncertain(log_odds: np.ndarray) -> np.ndarray:
    return np.abs(log_odds) < _MOST_LOG_ODDS - 0.01


def _noise(tally: Tally, values: np.ndarray, pulls: np.ndarray, expected_pulls: np.ndarray) -> Noise:
    """The noise in a pooled fit. It is never less than the regression's own standard error says."""
    kept, sample, cells = tally.kept, tally.sample, tally.cells
    pulls = pulls - pulls.mean(axis=-1, keepdims=True)
    # To first order, what each trial's rows alone would have given.
    departures = (
        kept.totals(pulls) * len(kept.trial) / kept.sizes * np.sqrt(sample.share if sample.design == "random" else 1)
    )
    trials = replace(tally.trials(np.asarray(values)[..., None] + departures), rows=kept.sizes)
    evidence = Evidence(trials, sample, cells, cells.by_cell(pulls), np.asarray(sample.class_sizes.min()), 0)
    noise = evidence.noise()
    least = (cells.by_table_row(expected_pulls) ** 2).sum(axis=-1) * sample.share
    return replace(noise, variance=np.maximum(noise.variance + evidence.sway(), least))


def _log_odds(tested: Tested, column: int) -> np.ndarray:
    return tested.predictions.scores[:, column].astype(float).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)


def _quantiles(ordered: np.ndarray, weights: np.ndarray, shares: list[float]) -> np.ndarray:
    reached = weights.cumsum()
    return ordered[reached.searchsorted(np.array(shares) * reached[-1])]
