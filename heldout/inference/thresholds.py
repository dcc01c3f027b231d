"""What a classifier of two classes would do at each of a range of thresholds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from heldout.inference.intervals import Estimate, estimates
from heldout.inference.metrics import RATES, Metric, rate
from heldout.inference.sample import Sample
from heldout.inference.tally import Tally
from heldout.inference.tested import Scored, Tested

THRESHOLDS = np.append([0.01, 0.02], np.arange(1, 20) / 20)
_ODDS = (THRESHOLDS / (1 - THRESHOLDS))[:, None]
_CUTS = np.log(_ODDS).round(12).astype(np.float32)  # as Predictions.at_threshold has them


@dataclass(frozen=True)
class AtThreshold:
    """The figures of calling a row an event when its probability is above `threshold`."""

    threshold: float
    estimates: dict[str, Estimate]  # by the names in AT_THRESHOLDS


def _net_benefit(tested: Tested) -> Scored:
    """True positives per row, less false ones at the threshold's odds (Vickers and Elkin 2006)."""
    return tested.mean(tested.predictions.predicted * np.where(tested.truth, 1, -_ODDS))


AT_THRESHOLDS = RATES | {
    "flagged": rate("share flagged", lambda happened, called: (called, None)),
    "net_benefit": Metric(
        "net benefit", _net_benefit, "decisions", limits=(-np.inf, 1), surprise=np.maximum(1, _ODDS[:, 0])
    ),
}


class ThresholdTally(Tally):
    """A tally with a leading axis over THRESHOLDS. It needs two classes and probabilities."""

    def __init__(self, sample: Sample, trials: int):
        super().__init__(AT_THRESHOLDS, sample, trials)

    def table(self) -> list[AtThreshold]:
        """A row per threshold."""
        columns = {}
        for name, metric in self.metrics.items():
            score = self.evidence(name)
            columns[name] = estimates(score.noise(), metric.limits) if score else [Estimate()] * len(THRESHOLDS)
        return [
            AtThreshold(threshold, {name: column[index] for name, column in columns.items()})
            for index, threshold in enumerate(THRESHOLDS.tolist())
        ]

    def _condensed(self, tested: Tested) -> Tested:
        cuts_passed = _CUTS[:, 0].searchsorted(tested.predictions.scores[:, 0])
        condensed = tested.condensed(cuts_passed, len(_CUTS) + 1)
        return condensed.deciding(condensed.predictions.predicted > np.arange(len(_CUTS))[:, None])

    @cached_property
    def _decided(self) -> Tested:
        return self.kept.deciding(self.kept.predictions.scores[:, 0] > _CUTS)

    def _with_scores_raised(self, tested: Tested, change: float) -> Tested:
        return self._condensed(
            replace(tested, predictions=replace(tested.predictions, scores=tested.predictions.scores + change))
        )
