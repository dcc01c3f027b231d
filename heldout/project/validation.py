"""Check params against the models and metrics that they name, before any work starts."""

from heldout.core.config import Params
from heldout.core.errors import HeldoutError, suggest
from heldout.inference.metrics import METRICS
from heldout.models.catalog import check_classifier


def validate(params: Params) -> None:
    """Apart from `heldout.core.config`, because it loads the models' code, which most stages do not need."""
    _check_metric(params.score.metric, "score.metric")
    for name, classifier in params.models.items():
        if classifier.tune_metric is not None:
            _check_metric(classifier.tune_metric, f"classifiers.{name}.tune_metric")
        check_classifier(classifier, f"classifiers.{name}")


def _check_metric(name: str, where: str) -> None:
    if name not in METRICS:
        raise HeldoutError(
            f"{where} is {name[:40]!r}, which is no metric that heldout judges on. {suggest(name, METRICS)}"
        )
