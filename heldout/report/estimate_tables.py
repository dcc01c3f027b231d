"""The report's tables of figures with intervals."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from heldout.inference.intervals import Estimate
from heldout.inference.results import ModelResult, StudyResults
from heldout.inference.tables import TITLES
from heldout.inference.thresholds import AT_THRESHOLDS
from heldout.report.wording import capitalised, figure, interval, period_name

_SENSITIVITIES = (0.95, 0.85, 0.7, 0.55, 0.4, 0.2)
_MOST_FEATURES = 15
_TITLES = TITLES | {name: metric.title for name, metric in AT_THRESHOLDS.items()}


@dataclass(frozen=True)
class EstimateTable:
    corner: str
    header: list[str]
    rows: list[tuple[str, list[tuple[str, str]]]]  # a name, and each cell's figure and interval
    of_classifiers: bool = False  # whether the names get their colours


def _table(
    corner: str, keys: Sequence[str], rows: Iterable[tuple[str, Mapping[str, Estimate]]], of_classifiers: bool = False
) -> EstimateTable:
    """Without the columns that no row has."""
    rows, nothing = list(rows), Estimate()
    keys = [key for key in dict.fromkeys(keys) if any(own.get(key, nothing).value is not None for _, own in rows)]

    def cell(key: str, estimate: Estimate) -> tuple[str, str]:
        style = ".2f" if key.startswith("calibration") else ".3f"
        return figure(estimate.value, style), interval(estimate, style)

    cells = [(name, [cell(key, own.get(key, nothing)) for key in keys]) for name, own in rows]
    return EstimateTable(corner, [capitalised(_TITLES.get(key, key)) for key in keys], cells, of_classifiers)


def main_figures(results: StudyResults) -> list[str]:
    """What a first look needs: the study's metric, and one figure each for ranking, deciding and calibration."""
    return list(dict.fromkeys([results.metric, "roc_auc", "accuracy", "brier", "calibration_slope"]))[:4]


def leaderboard(results: StudyResults, ranking: list[str], keys: Sequence[str]) -> EstimateTable:
    baseline = {key: Estimate(own.value) for key, own in results.baseline.items()}
    rows = [*((name, results.results[name].estimates) for name in ranking), ("The baseline", baseline)]
    return _table("Classifier", keys, rows, of_classifiers=True)


def other_figures(results: StudyResults, ranking: list[str]) -> list[EstimateTable]:
    keys = [key for key in TITLES if key not in main_figures(results)]
    tables = (leaderboard(results, ranking, keys[start : start + 4]) for start in range(0, len(keys), 4))
    return [table for table in tables if table.header]


def thresholds(study: ModelResult, result: ModelResult) -> EstimateTable | None:
    """A few thresholds, from one that catches nearly all events in the `study` to one that catches few."""
    caught = np.array([row.estimates["sensitivity"].value or 0 for row in study.thresholds])
    if not (study.thresholds and result.thresholds):
        return None
    shown = [result.thresholds[index] for index in sorted({np.abs(caught - aim).argmin() for aim in _SENSITIVITIES})]
    return _table("Threshold", list(AT_THRESHOLDS), [(f"{row.threshold:g}", row.estimates) for row in shown])


def subgroups(results: StudyResults, name: str) -> EstimateTable | None:
    rows = [(f"{own.column}: {own.level} ({own.rows:,} rows)", own.estimates[name]) for own in results.subgroups]
    keys = [results.metric, "roc_auc", "calibration_intercept", "calibration_slope", "sensitivity", "specificity"]
    return _table("Subgroup", keys, rows) if rows else None


def periods(results: StudyResults, name: str, dated: bool) -> EstimateTable | None:
    rows = [
        (f"{period_name(own.first, own.last, dated)} ({own.rows:,} rows)", own.estimates[name])
        for own in results.periods
    ]
    return (
        _table("Period", [results.metric, "roc_auc", "calibration_intercept", "calibration_slope"], rows)
        if rows
        else None
    )


def per_class(results: StudyResults, name: str) -> EstimateTable | None:
    figures = results.results[name].per_class
    return _table("Class", list(figures[0]), zip(results.classes, figures, strict=True)) if figures else None


def importance(result: ModelResult) -> EstimateTable | None:
    rows = [(feature, {"importance": own}) for feature, own in result.importance.items()][:_MOST_FEATURES]
    return _table("Column", ["importance"], rows) if rows else None
