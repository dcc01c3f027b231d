"""ROC, precision-recall, calibration and decision curves on fixed grids, averaged over trials and events."""

import numpy as np

from heldout.inference.tested import Tested

# Each curve's x and y, as its CSV file names them.
AXES = {
    "roc": ("false_positive_rate", "true_positive_rate"),
    "precision_recall": ("recall", "precision"),
    "calibration": ("predicted_probability", "observed_rate"),
    "decision": ("threshold", "net_benefit"),
}
_PERCENTS = np.arange(101)
_GRID = _PERCENTS / 100
_THRESHOLDS = _GRID[1:-1]
_ODDS = _THRESHOLDS / (1 - _THRESHOLDS)
_CUTS = np.log(_ODDS).astype(np.float32)
_BINS = 10

Points = list[tuple[float, float]]


class Curves:
    """One classifier's running sums, which do not grow with the rows or the trials."""

    def __init__(self) -> None:
        self._ranked = self._decided = 0
        self._true_positive_rate = np.zeros(len(_GRID))
        self._precision = np.zeros(len(_GRID))
        self._net_benefit = np.zeros(len(_THRESHOLDS))
        self._bins = np.zeros((3, _BINS))  # rows, their probabilities, their events

    def add(self, tested: Tested) -> None:
        """Take in some whole trials."""
        said = tested.predictions
        if not said.has_scores:
            return
        for label, column in tested.events:
            happened = tested.truth == label
            for ranking in tested.rankings[label]:
                if ranking.has_both_sides:
                    self._add_ranking(ranking.events, ranking.others)
                if said.are_log_odds and said.n_classes == 2:
                    self._add_decisions(ranking.events, ranking.others)
            if said.are_log_odds:
                p = tested.probabilities[:, column]
                # Rounding keeps a forest's 0.3 in one bin, whichever side of it the stored log odds fell.
                bins = np.minimum((p.round(6) * _BINS).astype(np.intp), _BINS - 1)
                self._bins += [np.bincount(bins, weights, _BINS) for weights in (None, p, happened)]

    def _add_decisions(self, events: np.ndarray, others: np.ndarray) -> None:
        hits, alarms = (len(side) - side.searchsorted(_CUTS, side="right") for side in (events, others))
        self._net_benefit += hits - alarms * _ODDS
        self._decided += len(events) + len(others)

    def _add_ranking(self, events: np.ndarray, others: np.ndarray) -> None:
        """Only the scores at which a curve crosses a grid line are looked up, however many rows there are."""
        rows = len(events) + len(others)
        crossing = others[::-1][np.minimum(_PERCENTS * len(others) // 100, len(others) - 1)]
        hits_above, hits_tied = _above_and_tied(events, crossing)
        alarms_above, alarms_tied = _above_and_tied(others, crossing)
        hits = hits_above + hits_tied * (_GRID * len(others) - alarms_above) / alarms_tied
        self._true_positive_rate += rows * np.append(hits[:-1] / len(events), 1)

        recalled = -(-_PERCENTS[1:] * len(events) // 100)
        crossing = np.append(max(events[-1], others[-1]), events[::-1][recalled - 1])
        hits, alarms = (len(side) - side.searchsorted(crossing) for side in (events, others))
        self._precision += rows * hits / (hits + alarms)
        self._ranked += rows

    def points(self) -> dict[str, Points]:
        """Each curve in AXES; empty where it needs probabilities or two classes that the study lacks."""
        rows, predicted, observed = self._bins[:, self._bins[0] > 0]
        curves = {"calibration": (predicted / rows, observed / rows)}
        if self._ranked:
            curves["roc"] = _GRID, self._true_positive_rate / self._ranked
            curves["precision_recall"] = _GRID, self._precision / self._ranked
        if self._decided:
            curves["decision"] = _THRESHOLDS, self._net_benefit / self._decided
        return {name: [(float(x), float(y)) for x, y in zip(*curves.get(name, ()), strict=True)] for name in AXES}


def _above_and_tied(ordered: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    start, end = ordered.searchsorted(scores, side="left"), ordered.searchsorted(scores, side="right")
    return len(ordered) - end, end - start
