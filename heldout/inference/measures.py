"""Intervals for what was measured while a model was trained, which is known by trial only."""

import numpy as np

from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.intervals import Estimate, MeanAndVariance, defined
from heldout.inference.metric import MetricInfo
from heldout.inference.variance import variance_from_trials
from heldout.running.runs import TrainingRecord


def importance(record: TrainingRecord, rows: HeldOutRows, metric: MetricInfo, score: Estimate) -> dict[str, Estimate]:
    """Each feature's permutation importance, the largest first. `score` is the model's own on that metric."""
    # Shuffling can take the score no further than to the metric's limits.
    worst, best = metric.limits if metric.direction > 0 else metric.limits[::-1]
    least, most = (
        None if limit is None or score.value is None else metric.direction * (score.value - limit)
        for limit in (best, worst)
    )
    estimates = {}
    for feature, fall in _over_trials(record, "importance", rows).items():
        # Importance may be measured on a sample of the test rows, so its mean can lie a little beyond those limits.
        limits = None if least is None else min(least, fall.mean), None if most is None else max(most, fall.mean)
        estimates[feature] = Estimate.within(limits, fall.mean, *fall.t_interval())
    return dict(sorted(estimates.items(), key=lambda item: (item[1].value is None, -(item[1].value or 0))))


def learning_curve(
    record: TrainingRecord, rows: HeldOutRows, metric: MetricInfo, score: Estimate
) -> list[tuple[float, Estimate]]:
    """The metric at each share of the training rows, ending with the model's `score` on all of them."""
    points = {
        float(share): _at_least_as_wide(point, score, metric)
        for share, point in _over_trials(record, "learning_curve", rows).items()
    }
    return sorted((points | {1.0: score}).items()) if points else []


def _over_trials(record: TrainingRecord, measure: str, rows: HeldOutRows) -> dict[str, MeanAndVariance]:
    by_trial = record.measured.get(measure, [])
    return {
        key: variance_from_trials(
            np.array([figures.get(key) for figures in by_trial], dtype=float),
            rows.trial_weights,
            rows.design,
            rows.test_share,
        )
        for key in dict.fromkeys(key for figures in by_trial for key in figures)
    }


def _at_least_as_wide(point: MeanAndVariance, score: Estimate, metric: MetricInfo) -> Estimate:
    """The trials' spread misses the chance in the strata's shares, which the full fit's interval has."""
    if score.value is None or score.low is None or score.high is None:
        return Estimate(defined(point.mean))
    low, high = point.t_interval()
    shift = point.mean - score.value
    return Estimate.within(
        metric.limits, point.mean, np.fmin(low, score.low + shift), np.fmax(high, score.high + shift)
    )
