"""Summaries of what each trial measured besides its predictions."""

from dataclasses import replace

import numpy as np

from heldout.inference.intervals import UNBOUNDED, Estimate, estimates
from heldout.inference.metrics import Metric
from heldout.inference.noise import noise_of_trials
from heldout.inference.tally import Tally
from heldout.running.runs import TrainingRecord


def importance(record: TrainingRecord, tally: Tally) -> dict[str, Estimate]:
    """Each feature's permutation importance, the largest first."""
    summary = _summary(record, "importance", tally, UNBOUNDED, step=0)
    return dict(sorted(summary.items(), key=lambda item: (item[1].value is None, -(item[1].value or 0))))


def learning_curve(
    record: TrainingRecord, tally: Tally, metric: Metric, whole: Estimate
) -> list[tuple[float, Estimate]]:
    """The metric at each share of the training rows, ending with the study's own score on `whole` of them."""
    summary = _summary(record, "learning_curve", tally, metric.limits, step=float(metric.surprise) / tally.sample.rows)
    points = {float(share): _at_least_as_wide(estimate, whole, metric) for share, estimate in summary.items()}
    return sorted((points | {1.0: whole}).items()) if points else []


def _summary(
    record: TrainingRecord, measure: str, tally: Tally, limits: tuple[float, float], step: float
) -> dict[str, Estimate]:
    by_trial = record.measured.get(measure, [])
    keys = list(dict.fromkeys(key for figures in by_trial for key in figures))
    if not keys:
        return {}
    values = np.array([[figures.get(key) for figures in by_trial] for key in keys], dtype=float)
    # A measure that gave nothing in some trial leaves no trace of which, so its trials then weigh the same.
    trials = tally.trials(values)
    if len(by_trial) != len(trials.rows):
        trials = replace(trials, rows=np.ones(len(by_trial)))
    return dict(zip(keys, estimates(noise_of_trials(trials, step), limits), strict=True))


def _at_least_as_wide(point: Estimate, whole: Estimate, metric: Metric) -> Estimate:
    """The trials' spread misses the chance in the class shares. The full fit's interval, on the same rows, has it."""
    if point.value is None or whole.value is None or whole.low is None or whole.high is None:
        return point
    shift = point.value - whole.value
    low = min(whole.low + shift, np.inf if point.low is None else point.low)
    high = max(whole.high + shift, -np.inf if point.high is None else point.high)
    return Estimate(point.value, max(low, metric.limits[0]), min(high, metric.limits[1]))
