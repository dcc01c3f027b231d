"""The metrics that depend on the order of the scores alone, with each row's influence on them."""

from dataclasses import replace

import numpy as np

from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.metric import MetricValues, ratio, trial_by_trial

# How far from the others' a badly ranked row's placement is taken to lie.
_ROC_AUC_ROW_LOSS = 0.25


class ScoreLevels:
    """One trial's rows, added up by their distinct scores from the highest down."""

    def __init__(self, happened: np.ndarray, scores: np.ndarray, weights: np.ndarray):
        self.happened, self.weights = happened, weights
        negated, self.level = np.unique(-scores, return_inverse=True)
        self.scores = -negated
        self.events = np.bincount(self.level, weights * happened)
        self.others = np.bincount(self.level, weights * ~happened)
        # The true and the false positives, if a level and all above it are called events.
        self.hits, self.false_alarms = self.events.cumsum(), self.others.cumsum()
        self.has_both_classes = bool(self.hits[-1] and self.false_alarms[-1])

    @property
    def precision(self) -> np.ndarray:
        """At each level."""
        return self.hits / (self.hits + self.false_alarms)


def roc_auc(rows: HeldOutRows, happened: np.ndarray, called: np.ndarray, scores: np.ndarray) -> MetricValues:
    """The chance that an event outscores a non-event, a tie counting half.

    A row's placement is the share of the other class that it is ranked correctly against. ROC AUC is the mean
    placement in either class, which gives the influence (DeLong et al. 1988).
    """

    def measure(span: slice) -> tuple[float, np.ndarray, np.ndarray]:
        levels = ScoreLevels(happened[span], scores[span], rows.weights[span])
        if not levels.has_both_classes:
            return _undefined(levels)
        of_events = 1 - (levels.false_alarms - levels.others / 2) / levels.false_alarms[-1]
        of_others = (levels.hits - levels.events / 2) / levels.hits[-1]
        value = (levels.events * of_events).sum() / levels.hits[-1]
        placements = np.where(levels.happened, of_events[levels.level], of_others[levels.level])
        shares = levels.weights / np.where(levels.happened, levels.hits[-1], levels.false_alarms[-1])
        return value, shares * (placements - value), shares * _ROC_AUC_ROW_LOSS

    return replace(trial_by_trial(rows, measure), denominators=[happened, ~happened])


def average_precision(rows: HeldOutRows, happened: np.ndarray, called: np.ndarray, scores: np.ndarray) -> MetricValues:
    """The mean over the events of the precision at their scores."""
    biases = []

    def measure(span: slice) -> tuple[float, np.ndarray, np.ndarray]:
        levels = ScoreLevels(happened[span], scores[span], rows.weights[span])
        biases.append(_self_counting_bias(levels) if levels.has_both_classes else 0)
        if not levels.has_both_classes:
            return _undefined(levels)
        precision, recalled = levels.precision, levels.events / levels.hits[-1]
        value = (recalled * precision).sum()
        # Every row dilutes the precision at its own level and at all lower ones. An event also adds a hit to each of
        # those, and a term of its own to the mean.
        per_row = recalled / (levels.hits + levels.false_alarms)
        dilution, gain = (terms[::-1].cumsum()[::-1] for terms in (per_row * precision, per_row))
        gain += (precision - value) / levels.hits[-1]
        influence = levels.weights * (levels.happened * gain[levels.level] - dilution[levels.level])
        return value, influence, levels.weights * levels.happened / levels.hits[-1] / 2

    values = trial_by_trial(rows, measure)
    return replace(values, denominators=[happened, ~happened], bias=np.array(biases))


def _self_counting_bias(levels: ScoreLevels) -> float:
    """Each event counts itself as a hit, which matters among few rows. The precision of the other rows does not."""
    level, weights = levels.level[levels.happened], levels.weights[levels.happened]
    other_rows = (levels.hits + levels.false_alarms)[level] - weights
    has_others = other_rows > 1e-9 * weights
    without_itself = ratio(levels.hits[level] - weights, other_rows * has_others)
    # The very first row has none above it, and takes the mean of the other events.
    without_itself[~has_others] = without_itself[has_others].mean() if has_others.any() else 0.5
    return float(np.average(levels.precision[level] - without_itself, weights=weights))


def _undefined(levels: ScoreLevels) -> tuple[float, np.ndarray, np.ndarray]:
    return np.nan, np.zeros(len(levels.level)), np.zeros(len(levels.level))
