"""What scoring predictions needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from heldout.core.config import Score
from heldout.core.errors import HeldoutError, suggest
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.inference.custom_metric import CustomMetric, ProbeRows, custom_metric
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.metric import MetricDefinition, MetricValues
from heldout.inference.results import StudyResults

Metrics = Mapping[str, MetricDefinition]
Row = dict[str, Any]
ResultTable = tuple[list[str], list[Row]]  # a header, and rows by its names


class Scoring(ABC):
    """Implemented by each task in `heldout/tasks/`."""

    results_type: ClassVar[Any]  # StudyResults with the task's diagnostics, for reading a stored summary
    # The columns of plots/trials.csv before `rows`. Other programs may read them by position.
    trial_columns: ClassVar[tuple[str, ...]]
    metrics_file_columns: ClassVar[
        tuple[str, ...]
    ]  # those whose means metrics/MODEL.json gives, the first with its interval
    curves: ClassVar[Mapping[str, tuple[str, str, str]]] = {}  # by file name: a title, the x and the y column

    def metric(self, score: Score, name: Any = None, where: str = "score.metric") -> MetricDefinition:
        """The study's metric, or the one that `name` stands for. A bad one is a HeldoutError about the key `where`.

        `name` is that of a built-in metric, or else a user's function or scikit-learn scorer, or its import path.
        """
        name = score.metric if name is None else name
        if not isinstance(name, str) or "." in name:
            return custom_metric(name, where, self.probe_rows())
        known = {key: metric for key, metric in self.built_in_metrics(score).items() if metric.compared}
        if name not in known:
            raise HeldoutError(
                f"{where} is {name[:40]!r}, which is no metric that heldout judges on. {suggest(name, known)}"
            )
        return known[name]

    def study_metrics(self, score: Score) -> tuple[str, Metrics]:
        """The name of the study's metric, and every figure of the leaderboard by name."""
        chosen, metrics = self.metric(score), self.built_in_metrics(score)
        if not isinstance(chosen, CustomMetric):
            return score.metric, metrics
        taken = {*metrics, *self.trial_columns, "trial", "rows", "level", "column", "gap", "standing"}
        name = f"custom_{chosen.title}" if chosen.title in taken else chosen.title
        return name, {**metrics, name: chosen}

    @abstractmethod
    def built_in_metrics(self, score: Score) -> Metrics:
        """The figures of the leaderboard by name, in their order."""

    @abstractmethod
    def importance_metrics(self, score: Score) -> list[MetricDefinition]:
        """Permutation importance is measured on the first of these that applies to a model."""

    @abstractmethod
    def training_metric(self) -> MetricDefinition:
        """What is measured on the training rows too, to show overfitting."""

    @abstractmethod
    def probe_rows(self) -> ProbeRows:
        """Made-up rows on which a user's metric is tried before any model is fitted."""

    def threshold(self, score: Score, fitted: bool = True) -> float | str:
        """The argument of `Predictions.at_threshold`, for a fitted model or for predictions that a table supplied."""
        return score.threshold

    @abstractmethod
    def baseline(self, table: Table, train: np.ndarray, test_rows: int, score: Score) -> Predictions:
        """What the model that ignores the features predicts, after training on those rows of the table."""

    def measure(
        self, metrics: Metrics, rows: HeldOutRows, predictions: Predictions, fitted: bool
    ) -> Iterator[tuple[str, MetricValues]]:
        """Each of the metrics that applies to the predictions, by name."""
        for name, metric in metrics.items():
            if metric.applies_to(predictions):
                yield name, metric.function(rows, predictions)

    @abstractmethod
    def diagnostics(self, rows: HeldOutRows, predictions: Predictions, fitted: bool) -> Any:
        """What the report shows of one model besides its metrics, as a dataclass of aggregates."""

    def other_trial_figures(self, rows: HeldOutRows, predictions: Predictions) -> dict[str, np.ndarray]:
        """By trial, those of `trial_columns` that are no metric."""
        return {}

    def thresholds_table(self, study: StudyResults[Any]) -> ResultTable:
        """plots/thresholds.csv."""
        return [study.model_noun, "threshold"], []

    def curve_points(self, diagnostics: Any, curve: str) -> list[tuple[float, float]]:
        """One model's points on one of `curves`."""
        return []

    def stratum_effects(self, by_trial: Mapping[str, np.ndarray], rows: int, metric: str) -> list[float]:
        """Influence.stratum_effects as far as plots/trials.csv tells them, for results that did not store them."""
        return []
