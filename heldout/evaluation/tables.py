"""The results as tables: each is a CSV file under plots/, and a DataFrame of `compare`'s study."""

import dataclasses
from typing import Any

from heldout.base.rounding import rounded, significant
from heldout.evaluation.comparisons import Comparison
from heldout.evaluation.metrics import COUNTS, METRICS
from heldout.evaluation.results import Result, Results

MEANS = ("train_accuracy", "balanced_accuracy", "sensitivity", "specificity", "roc_auc", "brier")
_BY_TRIAL = ("accuracy", *MEANS, "kappa", "positive_predictive_value", "negative_predictive_value", "f1")


def result_tables(study: Results) -> dict[str, tuple[list[str], list[dict[str, Any]]]]:
    """Each table's header and rows, by name."""
    trials = [_trial_row(name, result, t) for name, result in study.results.items() for t in range(study.trials)]
    leaders = [_leaderboard_row(name, study.results[name]) for name in study.ranking]
    header = [field.name for field in dataclasses.fields(Comparison)]
    return {
        "leaderboard": (list(leaders[0]), leaders),
        "trials": (list(trials[0]), trials),
        "comparisons": (header, list(map(comparison_row, study.comparisons))),
    }


def _leaderboard_row(name: str, result: Result) -> dict[str, Any]:
    row: dict[str, Any] = {"classifier": name}
    for metric in METRICS:
        low, high = result.intervals[metric] or (None, None)
        row |= {metric: rounded(result.means[metric]), f"{metric}_low": rounded(low), f"{metric}_high": rounded(high)}
    return row


def comparison_row(comparison: Comparison) -> dict[str, object]:
    figures = {key: rounded(getattr(comparison, key)) for key in ("difference", "low", "high")}
    return dataclasses.asdict(comparison) | figures | {"p_holm": significant(comparison.p_holm)}


def _trial_row(name: str, result: Result, trial: int) -> dict[str, object]:
    figures = {metric: rounded(result.trials[metric][trial]) for metric in _BY_TRIAL}
    counts = {key: None if (count := result.trials[key][trial]) is None else int(count) for key in COUNTS}
    return {"classifier": name, "trial": trial, **figures, **counts}
