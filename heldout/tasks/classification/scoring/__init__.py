"""What scoring predictions needs from classification."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from heldout.core.config import Score
from heldout.core.errors import HeldoutError
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.inference.custom_metric import ProbeRows
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.metric import MetricDefinition, MetricValues
from heldout.inference.results import StudyResults
from heldout.inference.tables import with_intervals
from heldout.inference.task_scoring import Metrics, ResultTable, Scoring
from heldout.tasks.classification.scoring import diagnostics
from heldout.tasks.classification.scoring.calibration import CALIBRATION
from heldout.tasks.classification.scoring.curves import CURVES
from heldout.tasks.classification.scoring.diagnostics import COUNTS, ClassifierDiagnostics
from heldout.tasks.classification.scoring.log_odds_shift import LogOddsShift
from heldout.tasks.classification.scoring.metrics import F1_AND_MCC, METRICS, RATES, cost
from heldout.tasks.classification.scoring.thresholds import AT_THRESHOLDS

_CERTAIN = 1e30  # the log odds of a class that has all of the training rows


class ClassificationScoring(Scoring):
    results_type = StudyResults[ClassifierDiagnostics]
    trial_columns = (
        *("accuracy", "train_accuracy", "balanced_accuracy", "sensitivity", "specificity", "roc_auc", "brier", "kappa"),
        *("positive_predictive_value", "negative_predictive_value", "f1", *COUNTS, "average_precision", "log_loss"),
    )
    metrics_file_columns = ("accuracy", "train_accuracy", "balanced_accuracy", "sensitivity", "specificity", *METRICS)
    curves: ClassVar[Mapping[str, tuple[str, str, str]]] = CURVES

    def metric(self, score: Score, name: Any = None, where: str = "score.metric") -> MetricDefinition:
        if score.costs is None and (score.metric if name is None else name) == "cost":
            raise HeldoutError(
                f"{where} is cost, which needs score.costs. Add it, such as {{false_positive: 1, false_negative: 20}}."
            )
        return super().metric(score, name, where)

    def built_in_metrics(self, score: Score) -> Metrics:
        return METRICS | RATES | CALIBRATION | F1_AND_MCC | ({"cost": cost(score.costs)} if score.costs else {})

    def importance_metrics(self, score: Score) -> list[MetricDefinition]:
        return [METRICS["roc_auc"], METRICS["accuracy"]]

    def training_metric(self) -> MetricDefinition:
        return METRICS["accuracy"]

    def probe_rows(self) -> ProbeRows:
        target, place = np.arange(40) % 2, np.arange(40) // 2

        def wrong_where(is_wrong: np.ndarray) -> Predictions:
            predicted = target ^ is_wrong
            return Predictions(predicted, ((2 * predicted - 1) * (1 + place / 10))[:, None], are_log_odds=True)

        return ProbeRows(target, good=wrong_where(place == 0), poor=wrong_where(place % 2 == 0))

    def threshold(self, score: Score, fitted: bool = True) -> float | str:
        """A fitted model has chosen its own under `costs`. Supplied probabilities get the one that costs least."""
        if score.threshold == "auto" and score.costs and not fitted:
            return score.costs.false_positive / (score.costs.false_positive + score.costs.false_negative)
        return score.threshold

    def baseline(self, table: Table, train: np.ndarray, test_rows: int, score: Score) -> Predictions:
        """The training rows' commonest class, or under `costs` the cheaper one, with their shares as probabilities."""
        weights = None if table.weights is None else table.weights[train]
        totals = np.bincount(table.target[train], weights, len(table.schema.classes)).astype(float)
        with np.errstate(divide="ignore"):
            log_odds = np.log(totals / (totals.sum() - totals)).clip(-_CERTAIN, _CERTAIN).astype(np.float32)
        if len(totals) == 2:
            log_odds = log_odds[1:]
            if score.costs:
                totals *= [score.costs.false_positive, score.costs.false_negative]
        answer = np.full(test_rows, totals.argmax(), dtype=np.int16)
        return Predictions(answer, np.broadcast_to(log_odds, (test_rows, len(log_odds))), are_log_odds=True)

    def measure(
        self, metrics: Metrics, rows: HeldOutRows, predictions: Predictions, fitted: bool
    ) -> Iterator[tuple[str, MetricValues]]:
        shift = LogOddsShift.of(rows, predictions) if fitted else None
        for name, values in super().measure(metrics, rows, predictions, fitted):
            yield name, shift.added_to(values, metrics[name]) if shift else values

    def diagnostics(self, rows: HeldOutRows, predictions: Predictions, fitted: bool) -> ClassifierDiagnostics:
        return diagnostics.diagnose(rows, predictions, fitted)

    def other_trial_figures(self, rows: HeldOutRows, predictions: Predictions) -> dict[str, np.ndarray]:
        return diagnostics.kappa_and_counts(rows, predictions)

    def thresholds_table(self, study: StudyResults[ClassifierDiagnostics]) -> ResultTable:
        entries = [
            ([name, row.threshold], row.estimates)
            for name, result in study.results.items()
            for row in result.diagnostics.thresholds
        ]
        return with_intervals([study.model_noun, "threshold"], AT_THRESHOLDS, entries)

    def curve_points(self, diagnostics: ClassifierDiagnostics, curve: str) -> list[tuple[float, float]]:
        return diagnostics.curves[curve]

    def stratum_effects(self, by_trial: Mapping[str, np.ndarray], rows: int, metric: str) -> list[float]:
        """Exact for the accuracy of two classes, and a stand-in for their Brier score."""
        hits, alarms, misses, rejections = (by_trial.get(name, np.array(np.nan)).sum() for name in COUNTS)
        events, others = hits + misses, alarms + rejections
        if metric not in ("accuracy", "brier") or not (events > 0 and others > 0):
            return [0.0, 0.0]
        shares, recalls = np.array([others, events]) / (events + others), np.array([rejections / others, hits / events])
        effects = (recalls - shares @ recalls) * np.sqrt(shares / rows)
        return (effects * METRICS[metric].direction).tolist()
