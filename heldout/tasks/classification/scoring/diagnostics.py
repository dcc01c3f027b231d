"""All that the report shows of one classifier besides its metrics."""

from dataclasses import dataclass, replace

import numpy as np

from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.intervals import Estimate, defined
from heldout.inference.variance import estimate_of
from heldout.tasks.classification.scoring import caret
from heldout.tasks.classification.scoring.calibration import Calibration, calibration_of
from heldout.tasks.classification.scoring.caret import Spread
from heldout.tasks.classification.scoring.curves import Points, curves_of
from heldout.tasks.classification.scoring.log_odds_shift import LogOddsShift
from heldout.tasks.classification.scoring.metrics import METRICS, RATES
from heldout.tasks.classification.scoring.thresholds import AtThreshold, at_thresholds

# The cells of a confusion matrix of two classes.
COUNTS = {"true_positives": (1, 1), "false_positives": (0, 1), "false_negatives": (1, 0), "true_negatives": (0, 0)}
PER_CLASS = RATES | {"roc_auc": METRICS["roc_auc"]}


@dataclass(frozen=True)
class ClassifierDiagnostics:
    """None stands for a figure that is undefined. A score without a cut-off has none of the figures of decisions."""

    curves: dict[str, Points]
    calibration: Calibration | None  # None without probabilities, or with more than two classes
    thresholds: list[AtThreshold]  # empty likewise
    per_class: list[dict[str, Estimate]]  # with more than two classes: PER_CLASS for each as the event
    confusion: list[list[float]]  # mean counts per trial, by true and predicted class; with weights, their sums
    overall: dict[str, Spread | None]  # caret's statistics
    by_class: dict[str, list[float | None]]
    only_class: int | None  # set if the classifier never predicted another
    class_rows: list[int]  # how many different rows of each class were tested


def diagnose(rows: HeldOutRows, predictions: Predictions, fitted: bool) -> ClassifierDiagnostics:
    """The diagnostics of one classifier."""
    classes = range(predictions.n_classes)
    found = ClassifierDiagnostics(
        curves=curves_of(rows, predictions),
        calibration=None,
        thresholds=[],
        per_class=[_against_the_rest(rows, predictions, label) for label in classes if len(classes) > 2],
        confusion=[],
        overall={},
        by_class={},
        only_class=None,
        class_rows=[rows.count_rows(rows.target == label) for label in classes],
    )
    if len(classes) == 2 and predictions.are_log_odds:
        thresholds = at_thresholds(rows, predictions, LogOddsShift.of(rows, predictions) if fitted else None)
        found = replace(found, calibration=calibration_of(rows, predictions), thresholds=thresholds)
    if not predictions.has_labels:
        return found
    matrices = _confusion_matrices(rows, predictions)
    return replace(
        found,
        confusion=matrices.mean(axis=0).tolist(),
        overall={title: Spread.of(values) for title, values in caret.overall_statistics(matrices).items()},
        by_class={
            title: [defined(rows.mean_over_trials(of_class)) for of_class in values.T]
            for title, values in caret.class_statistics(matrices).items()
        },
        only_class=None if np.ptp(predictions.predicted) else int(predictions.predicted[0]),
    )


def kappa_and_counts(rows: HeldOutRows, predictions: Predictions) -> dict[str, np.ndarray]:
    """By trial: Cohen's kappa and, of two classes, COUNTS."""
    if not predictions.has_labels:
        return {}
    matrices = _confusion_matrices(rows, predictions)
    counts = {name: matrices[:, *cell].astype(float) for name, cell in COUNTS.items() if predictions.n_classes == 2}
    return {"kappa": caret.overall_statistics(matrices)["Kappa"]} | counts


def _confusion_matrices(rows: HeldOutRows, predictions: Predictions) -> np.ndarray:
    """One per trial. They hold whole numbers unless the rows have different weights."""
    k, trial = predictions.n_classes, rows.repeat_by_trial(np.arange(len(rows.sizes)))
    cells = (trial * k + rows.target) * k + predictions.predicted
    return np.bincount(cells, rows.given_weights, len(rows.sizes) * k * k).reshape(-1, k, k)


def _against_the_rest(rows: HeldOutRows, predictions: Predictions, label: int) -> dict[str, Estimate]:
    rows = replace(rows, target=rows.target == label)
    predictions = replace(predictions, predicted=predictions.predicted == label, scores=predictions.scores[:, [label]])
    return {
        name: estimate_of(rows, metric.function(rows, predictions), metric.limits)
        if metric.applies_to(predictions)
        else Estimate()
        for name, metric in PER_CLASS.items()
    }
