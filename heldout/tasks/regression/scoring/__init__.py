"""What scoring predictions needs from regression."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from heldout.core.config import Score
from heldout.core.errors import HeldoutError
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.inference.custom_metric import ProbeRows
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.metric import MetricDefinition, MetricValues
from heldout.inference.results import StudyResults
from heldout.inference.task_scoring import Metrics, Scoring
from heldout.tasks.regression.scoring.diagnostics import RegressorDiagnostics, diagnose
from heldout.tasks.regression.scoring.metrics import METRICS, training_influence_on_mae


class RegressionScoring(Scoring):
    results_type = StudyResults[RegressorDiagnostics]
    trial_columns = metrics_file_columns = ("rmse", "train_rmse", "mae", "r2")

    def built_in_metrics(self, score: Score) -> Metrics:
        if key := "costs" if score.costs else "threshold" if score.threshold != "auto" else None:
            raise HeldoutError(f"score.{key} is for a label of two classes, and this label is a number. Remove it.")
        return METRICS

    def importance_metrics(self, score: Score) -> list[MetricDefinition]:
        return [METRICS["rmse"]]

    def training_metric(self) -> MetricDefinition:
        return METRICS["rmse"]

    def probe_rows(self) -> ProbeRows:
        """Positive numbers, so that relative errors and logarithms are defined. Poor ones are far off to both sides."""
        target, signs = np.linspace(1, 40, 40), np.resize([1.0, -1.0], 40)
        return ProbeRows(target, good=_predictions(target * 1.001**signs), poor=_predictions(target * 10**signs))

    def baseline(self, table: Table, train: np.ndarray, test_rows: int, score: Score) -> Predictions:
        """The training rows' mean."""
        weights = None if table.weights is None else table.weights[train]
        return _predictions(np.full(test_rows, np.average(table.target[train], weights=weights)))

    def measure(
        self, metrics: Metrics, rows: HeldOutRows, predictions: Predictions, fitted: bool
    ) -> Iterator[tuple[str, MetricValues]]:
        for name, values in super().measure(metrics, rows, predictions, fitted):
            if name == "mae" and fitted:
                yield name, replace(values, training_influence=training_influence_on_mae(rows, predictions))
            else:
                yield name, values

    def diagnostics(self, rows: HeldOutRows, predictions: Predictions, fitted: bool) -> RegressorDiagnostics:
        return diagnose(rows, predictions)


def _predictions(values: np.ndarray) -> Predictions:
    return Predictions(values, np.empty((len(values), 0), dtype=np.float32), are_log_odds=False, has_scores=False)
