"""What scoring predictions needs from a task."""

from heldout.core.config import Score
from heldout.core.metric import Metric
from heldout.inference.metrics import METRICS


class Scoring:
    """Implemented by each task in `heldout/tasks/`."""

    def metric(self, score: Score, name: str | None = None) -> Metric:
        """The study's metric, or the one of that name."""
        return METRICS[name or score.metric]
