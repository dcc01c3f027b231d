"""What scoring predictions needs from a task."""

from typing import Any

from heldout.core.config import Score
from heldout.core.errors import HeldoutError, suggest
from heldout.core.metric import Metric
from heldout.inference.metrics import METRICS


class Scoring:
    """Implemented by each task in `heldout/tasks/`."""

    def metric(self, score: Score, name: Any = None, where: str = "score.metric") -> Metric:
        """The study's metric, or the one of that name. A bad name is a HeldoutError about the key `where`."""
        name = name or score.metric
        if name not in METRICS:
            raise HeldoutError(f"{where} is {name[:40]!r}, which is no metric that heldout knows. {suggest(name, METRICS)}")
        return METRICS[name]

    def importance_metrics(self, score: Score) -> list[Metric]:
        """Permutation importance is measured on the first of these that applies to a model."""
        return [METRICS["roc_auc"], METRICS["accuracy"]]

    def training_metric(self) -> Metric:
        """What is measured on the training rows too, to show overfitting."""
        return METRICS["accuracy"]

    def threshold(self, score: Score) -> float | str:
        """The argument for `Predictions.at_threshold`."""
        if score.threshold == "auto" and score.costs:
            return score.costs.false_positive / (score.costs.false_positive + score.costs.false_negative)
        return score.threshold
