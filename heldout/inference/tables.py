"""The results as tables: each is a CSV file under plots/, and a DataFrame of `compare`'s study."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from heldout.core.rounding import rounded, significant
from heldout.core.task import Task
from heldout.inference.comparisons import Comparison
from heldout.inference.intervals import Estimate
from heldout.inference.metric import MetricInfo
from heldout.inference.results import StudyResults
from heldout.inference.task_scoring import ResultTable, Row

TABLES = ("leaderboard", "trials", "comparisons", "reference", "external", "subgroups", "thresholds", "importance")
_ENDS = ("", "_low", "_high")


def result_tables(task: Task, study: StudyResults[Any]) -> dict[str, ResultTable]:
    """The header and rows of each of TABLES. One that does not apply has no rows."""
    return {
        "leaderboard": _leaderboard(study, study),
        "trials": _trials(study, task.scoring.trial_columns),
        "comparisons": _comparisons(study, study.comparisons + study.against_baseline),
        "reference": _comparisons(study, study.against_reference),
        "external": _leaderboard(study, study.external),
        "subgroups": _subgroups(study),
        "thresholds": task.scoring.thresholds_table(study),
        "importance": _importance(study),
    }


def comparison_row(comparison: Comparison, metric: MetricInfo) -> Row:
    """A comparison on this metric, rounded as it is stored."""
    figures = {key: metric.rounded(getattr(comparison, key)) for key in ("difference", "low", "high")}
    return dataclasses.asdict(comparison) | figures | {"p_holm": significant(comparison.p_holm)}


def with_intervals(
    keys: list[str], metrics: Mapping[str, MetricInfo], entries: Iterable[tuple[list[Any], Mapping[str, Estimate]]]
) -> ResultTable:
    """A table of `keys`, then three columns for each metric. An entry has the keys' values, and the estimates."""
    header = keys + [name + end for name in metrics for end in _ENDS]
    rows = [
        [*key_values, *(cell for name, metric in metrics.items() for cell in _cells(estimates[name], metric))]
        for key_values, estimates in entries
    ]
    return header, [dict(zip(header, row, strict=True)) for row in rows]


def _cells(estimate: Estimate, metric: MetricInfo) -> list[float | None]:
    return [metric.rounded(figure) for figure in (estimate.value, estimate.low, estimate.high)]


def _leaderboard(study: StudyResults[Any], side: StudyResults[Any] | None) -> ResultTable:
    """The figures of `side`, which is the study or its external table, in the order of the study's ranking."""
    results = {name: side.results[name] for name in study.ranking} if side else {}
    entries = [([name], result.estimates | {"gap": result.standing.gap}) for name, result in results.items()]
    header, rows = with_intervals([study.model_noun], study.metrics | {"gap": study.metrics[study.metric]}, entries)
    return [*header, "standing"], [row | {"standing": results[row[study.model_noun]].standing.verdict} for row in rows]


def _subgroups(study: StudyResults[Any]) -> ResultTable:
    """The external table's follow the study's own, with "external " before the column's name."""
    sides = {"": study.subgroups, "external ": study.external.subgroups if study.external else []}
    entries = [
        ([prefix + subgroup.column, subgroup.level, subgroup.rows, name], subgroup.estimates[name])
        for prefix, subgroups in sides.items()
        for subgroup in subgroups
        for name in study.ranking
    ]
    return with_intervals(["column", "level", "rows", study.model_noun], study.metrics, entries)


def _importance(study: StudyResults[Any]) -> ResultTable:
    header = [study.model_noun, "feature", "importance", "low", "high"]
    return header, [
        dict(zip(header, [name, feature, *_cells(estimate, study.metrics[result.importance_metric])], strict=True))
        for name, result in study.results.items()
        if result.importance_metric
        for feature, estimate in result.importance.items()
    ]


def _comparisons(study: StudyResults[Any], comparisons: list[Comparison]) -> ResultTable:
    header = [field.name for field in dataclasses.fields(Comparison)]
    return header, [comparison_row(pair, study.metrics[pair.metric]) for pair in comparisons]


def _trials(study: StudyResults[Any], first_columns: tuple[str, ...]) -> ResultTable:
    later_columns = [name for name, metric in study.metrics.items() if metric.compared and name not in first_columns]
    rows = [
        {study.model_noun: name, "trial": trial, "rows": size}
        | {column: stored_figure(study, column, values[trial]) for column, values in result.trials.items()}
        for name, result in study.results.items()
        for trial, size in enumerate(study.test_sizes)
    ]
    return [study.model_noun, "trial", *first_columns, "rows", *later_columns], rows


def stored_figure(study: StudyResults[Any], column: str, value: float | None) -> float | None:
    """A value in a column of plots/trials.csv, rounded as its metric is. A whole count is written as one."""
    if metric := study.metrics.get(column.removeprefix("train_")):
        return metric.rounded(value)
    value = rounded(value)
    return int(value) if value is not None and value.is_integer() else value
