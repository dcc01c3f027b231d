"""The results as tables: each is a CSV file under plots/, and a DataFrame of `compare`'s study."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from heldout.core.rounding import rounded, significant
from heldout.inference.calibration import CALIBRATION
from heldout.inference.classifier import COUNTS
from heldout.inference.comparisons import Comparison
from heldout.inference.intervals import Estimate
from heldout.inference.metrics import ALL_METRICS, METRICS
from heldout.inference.results import StudyResults
from heldout.inference.thresholds import AT_THRESHOLDS

Row = dict[str, Any]
ResultTable = tuple[list[str], list[Row]]

# The title of each figure of the leaderboard, by its name.
TITLES = {name: metric.title for name, metric in ALL_METRICS.items()} | CALIBRATION
# Other programs may read these columns by position, so new metrics come after them.
_FIRST_BY_TRIAL = (
    *("accuracy", "train_accuracy", "balanced_accuracy", "sensitivity", "specificity", "roc_auc", "brier", "kappa"),
    *("positive_predictive_value", "negative_predictive_value", "f1", *COUNTS),
)


def result_tables(study: StudyResults) -> dict[str, ResultTable]:
    """Each table's header and rows, by name. One that does not apply has no rows."""
    return {
        "leaderboard": _leaderboard(study, study.ranking),
        "trials": _trials(study),
        "comparisons": _comparisons(study),
        "external": _leaderboard(study.external, study.ranking),
        "subgroups": _subgroups(study),
        "thresholds": _thresholds(study),
        "importance": _importance(study),
    }


def comparison_row(comparison: Comparison) -> Row:
    """A comparison, rounded as it is stored."""
    figures = {key: rounded(getattr(comparison, key)) for key in ("difference", "low", "high")}
    return dataclasses.asdict(comparison) | figures | {"p_holm": significant(comparison.p_holm)}


def _with_intervals(
    keys: list[str], names: Iterable[str], entries: Iterable[tuple[list[Any], Mapping[str, Estimate]]]
) -> ResultTable:
    """A table of `keys`, then three columns for each of `names`."""
    header = keys + [name + end for name in names for end in ("", "_low", "_high")]
    rows = [[*own, *(cell for name in names for cell in _cells(estimates[name]))] for own, estimates in entries]
    return header, [dict(zip(header, row, strict=True)) for row in rows]


def _cells(estimate: Estimate) -> list[float | None]:
    return [rounded(estimate.value), rounded(estimate.low), rounded(estimate.high)]


def _leaderboard(study: StudyResults | None, ranking: list[str]) -> ResultTable:
    entries = [([name], study.results[name].estimates) for name in ranking] if study else []
    return _with_intervals(["classifier"], TITLES, entries)


def _subgroups(study: StudyResults) -> ResultTable:
    """The external table's follow the study's own, with "external " before the column's name."""
    sides = {"": study.subgroups, "external ": study.external.subgroups if study.external else []}
    entries = [
        ([prefix + subgroup.column, subgroup.level, subgroup.rows, name], subgroup.estimates[name])
        for prefix, subgroups in sides.items()
        for subgroup in subgroups
        for name in study.ranking
    ]
    return _with_intervals(["column", "level", "rows", "classifier"], TITLES, entries)


def _thresholds(study: StudyResults) -> ResultTable:
    entries = [
        ([name, row.threshold], row.estimates) for name, result in study.results.items() for row in result.thresholds
    ]
    return _with_intervals(["classifier", "threshold"], AT_THRESHOLDS, entries)


def _importance(study: StudyResults) -> ResultTable:
    header = ["classifier", "feature", "importance", "low", "high"]
    return header, [
        dict(zip(header, [name, feature, *_cells(estimate)], strict=True))
        for name, result in study.results.items()
        for feature, estimate in result.importance.items()
    ]


def _comparisons(study: StudyResults) -> ResultTable:
    comparisons = study.comparisons + study.against_baseline
    return [field.name for field in dataclasses.fields(Comparison)], list(map(comparison_row, comparisons))


def _trials(study: StudyResults) -> ResultTable:
    keys = list(dict.fromkeys([*_FIRST_BY_TRIAL, *METRICS]))
    rows = []
    for name, result in study.results.items():
        for trial, size in enumerate(study.test_sizes):
            figures = {key: rounded(result.trials[key][trial]) for key in keys}
            counts = {key: int(count) for key in COUNTS if (count := figures[key]) is not None}
            rows.append({"classifier": name, "trial": trial} | figures | counts | {"rows": size})
    return ["classifier", "trial", *keys, "rows"], rows
