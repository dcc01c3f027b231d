"""What a classifier of two classes would do at each of a range of thresholds."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.intervals import Estimate
from heldout.inference.metric import MetricDefinition, MetricValues, mean_of
from heldout.inference.variance import estimate_of
from heldout.tasks.classification.scoring.log_odds_shift import LogOddsShift
from heldout.tasks.classification.scoring.metrics import RATES, rate

THRESHOLDS = [0.01, 0.02, *(step / 20 for step in range(1, 20))]


@dataclass(frozen=True)
class AtThreshold:
    """The figures of calling a row an event when its probability is above `threshold`."""

    threshold: float
    estimates: dict[str, Estimate]  # by the names in AT_THRESHOLDS


def _net_benefit(odds: float, rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    """True positives per row, less false ones at the threshold's odds (Vickers and Elkin 2006)."""
    return mean_of(rows, predictions.predicted * np.where(rows.target, 1, -odds), max_row_loss=max(1, odds))


def _metrics_at(threshold: float) -> dict[str, MetricDefinition]:
    odds = threshold / (1 - threshold)
    net_benefit = MetricDefinition(title="net benefit", function=partial(_net_benefit, odds), limits=(-odds, 1))
    return RATES | {
        "flagged": rate("share flagged", lambda happened, called: (called, None)),
        "net_benefit": net_benefit,
    }


AT_THRESHOLDS = {name: metric.info for name, metric in _metrics_at(0.5).items()}


def at_thresholds(rows: HeldOutRows, predictions: Predictions, shift: LogOddsShift | None) -> list[AtThreshold]:
    """A row for each of THRESHOLDS. The predictions must be probabilities of two classes."""
    table = []
    for threshold in THRESHOLDS:
        decided = predictions.at_threshold(threshold)
        shift = shift and replace(shift, threshold=np.log(threshold / (1 - threshold)))
        estimates = {}
        for name, metric in _metrics_at(threshold).items():
            values = metric.function(rows, decided)
            estimates[name] = estimate_of(rows, shift.added_to(values, metric) if shift else values, metric.limits)
        table.append(AtThreshold(threshold, estimates))
    return table
