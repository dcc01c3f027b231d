"""The files under metrics/ and plots/ that hold a study's figures. They go into git, so they hold no rows."""

import dataclasses
from dataclasses import dataclass

from heldout.base import paths
from heldout.base.files import rounded, significant, write_csv, write_json
from heldout.scoring.comparisons import Comparison
from heldout.scoring.curves import AXES
from heldout.scoring.metrics import COUNTS
from heldout.scoring.results import Result, Study

_MEANS = ("train_accuracy", "balanced_accuracy", "sensitivity", "specificity", "roc_auc", "brier")
_BY_TRIAL = ("accuracy", *_MEANS, "kappa", "positive_predictive_value", "negative_predictive_value", "f1")


@dataclass(frozen=True)
class Fingerprint:
    """What `heldout diff` needs to know whether two studies' trials can be paired."""

    rows: int
    source: str
    labels: str
    features: dict[str, str]
    splits: str
    test_to_train: float
    format: int = 1


def write_results(study: Study) -> None:
    for name, result in study.results.items():
        low, high = result.intervals["accuracy"] or (None, None)
        figures = {"accuracy": result.means["accuracy"], "accuracy_low": low, "accuracy_high": high}
        figures |= {metric: result.means[metric] for metric in _MEANS}
        write_json(paths.METRICS / f"{name}.json", {key: rounded(value) for key, value in figures.items()})

    rows = (_trial_row(name, result, t) for name, result in study.results.items() for t in range(study.trials))
    write_csv(paths.TRIALS, ["classifier", "trial", *_BY_TRIAL, *COUNTS], rows)
    header = [field.name for field in dataclasses.fields(Comparison)]
    write_csv(paths.COMPARISONS, header, map(comparison_row, study.comparisons))
    for curve, (x, y) in AXES.items():
        points = (
            {"classifier": name, x: round(point[0], 4), y: round(point[1], 4) + 0.0}
            for name, result in study.results.items()
            for point in result.curves[curve]
        )
        write_csv(paths.CURVES / f"{curve}.csv", ["classifier", x, y], points)


def comparison_row(comparison: Comparison) -> dict[str, object]:
    figures = {key: rounded(getattr(comparison, key)) for key in ("difference", "low", "high")}
    return dataclasses.asdict(comparison) | figures | {"p_holm": significant(comparison.p_holm)}


def _trial_row(name: str, result: Result, trial: int) -> dict[str, object]:
    figures = {metric: rounded(result.trials[metric][trial]) for metric in _BY_TRIAL}
    counts = {key: None if (count := result.trials[key][trial]) is None else int(count) for key in COUNTS}
    return {"classifier": name, "trial": trial, **figures, **counts}
