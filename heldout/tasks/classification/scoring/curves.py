"""ROC, precision-recall, calibration and decision curves on fixed grids, averaged over trials and events."""

import numpy as np

from heldout.core.predictions import Predictions
from heldout.core.privacy import FEWEST_ROWS
from heldout.inference.held_out_rows import HeldOutRows
from heldout.tasks.classification.scoring.logistic import sigmoid
from heldout.tasks.classification.scoring.metrics import events
from heldout.tasks.classification.scoring.ranking import ScoreLevels

# Each curve's title, and its x and y as its CSV file names them.
CURVES = {
    "roc": ("ROC curve", "false_positive_rate", "true_positive_rate"),
    "precision_recall": ("Precision and recall", "recall", "precision"),
    "calibration": ("Calibration", "predicted_probability", "observed_rate"),
    "decision": ("Decision curve", "threshold", "net_benefit"),
}
_GRID = np.arange(101) / 100
_CALIBRATION_BINS = 10

Points = list[tuple[float, float]]


def curves_of(rows: HeldOutRows, predictions: Predictions) -> dict[str, Points]:
    """Each of CURVES; empty where it needs scores, probabilities or two classes that the study lacks."""
    curves = _ranking_curves(rows, predictions) if predictions.has_scores else {}
    if predictions.are_log_odds:
        curves["calibration"] = _binned_calibration(rows, predictions)
        if predictions.n_classes == 2:
            curves["decision"] = _decision_curve(rows, predictions.scores[:, 0])
    return {name: [(float(x), float(y)) for x, y in zip(*curves.get(name, ()), strict=True)] for name in CURVES}


def _ranking_curves(rows: HeldOutRows, predictions: Predictions) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    true_positive_rates, precisions, weights = [], [], []
    for label, scores in events(rows, predictions):
        for span, weight in zip(rows.spans, rows.trial_weights, strict=True):
            levels = ScoreLevels(rows.target[span] == label, scores[span], rows.weights[span])
            if levels.has_both_classes:
                # Rounding keeps a rate that lies on the grid there, whatever the last bits of its sum.
                recall, false_positive_rate = ((c / c[-1]).round(12) for c in (levels.hits, levels.false_alarms))
                true_positive_rates.append(np.interp(_GRID, np.append(0, false_positive_rate), np.append(0, recall)))
                precisions.append(levels.precision[recall.searchsorted(_GRID)])
                weights.append(weight)
    if not weights:
        return {}
    return {
        "roc": (_GRID, np.average(true_positive_rates, axis=0, weights=weights)),
        "precision_recall": (_GRID, np.average(precisions, axis=0, weights=weights)),
    }


def _binned_calibration(rows: HeldOutRows, predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """The mean predicted and observed risk in each tenth of the range that holds enough rows to be shown."""
    sums, has_row = np.zeros((3, _CALIBRATION_BINS)), np.zeros((_CALIBRATION_BINS, rows.table_rows), dtype=bool)
    for label, log_odds in events(rows, predictions):
        risks = sigmoid(log_odds)
        bins = risk_bins(risks, _CALIBRATION_BINS)
        sums += [np.bincount(bins, rows.weights * x, _CALIBRATION_BINS) for x in (1, risks, rows.target == label)]
        has_row[bins, rows.row] = True
    weights, predicted, observed = sums[:, has_row.sum(axis=1) >= FEWEST_ROWS]
    return predicted / weights, observed / weights


def risk_bins(risks: np.ndarray, count: int) -> np.ndarray:
    """Bins of equal width. Rounding keeps a forest's 0.3 in one bin, whichever side of it the stored log odds fell."""
    return np.minimum((risks.round(6) * count).astype(np.intp), count - 1)


def _decision_curve(rows: HeldOutRows, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The net benefit at each threshold."""
    thresholds = _GRID[1:-1]
    odds = thresholds / (1 - thresholds)
    passed = np.log(odds).astype(np.float32).searchsorted(log_odds)  # how many thresholds each row is above
    hits, false_alarms = (
        np.bincount(passed, rows.weights * (rows.target == label), len(odds) + 1)[::-1].cumsum()[::-1][1:]
        for label in (1, 0)
    )
    return thresholds, (hits - false_alarms * odds) / rows.weights.sum()
