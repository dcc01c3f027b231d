"""Partial dependence (Friedman 2001): the mean prediction when one column is set to the same value in every row."""

import math
from dataclasses import dataclass, field

import numpy as np

from heldout.core.config import Score
from heldout.core.privacy import FEWEST_ROWS
from heldout.core.rounding import significant
from heldout.core.table import Table
from heldout.running.measures.importance import is_measured
from heldout.running.measures.trial import Trial

_POINTS = 9  # on a curve
# A point is the mean of 100 rows, in all trials together. Many columns get fewer, to keep to about 20,000 predictions.
_ROWS = (30, 100)
_PREDICTIONS = 20_000
_TRIALS = 4  # that measure it, at most; the models of further trials would hardly change the mean
_CURVES = 6  # that are kept for each model


@dataclass(frozen=True)
class Grid:
    """The values at which a column's curve is measured."""

    x: list[float | str]
    rows: list[int]  # for each value, a row of the table that holds it


@dataclass(frozen=True)
class DependenceCurve:
    x: list[float | str]  # rising numbers, which for a date are days since 1970, or the names of levels
    y: list[float | None]


@dataclass(frozen=True)
class Dependence:
    """One trial's curves, by column."""

    title: str = ""
    curves: dict[str, DependenceCurve] = field(default_factory=dict)


def grids_for(table: Table, score: Score) -> dict[int, Grid]:
    """By the feature's position. Free text has no grid, and no value tells of fewer than ten rows."""
    if not is_measured(table, score):
        return {}
    grids = {
        j: _level_grid(table.values[:, j], feature.levels) if feature.levels else _quantile_grid(table.values[:, j])
        for j, feature in enumerate(table.schema.features)
        if not feature.is_text
    }
    return {j: grid for j, grid in grids.items() if len(grid.x) > 1}


def _level_grid(codes: np.ndarray, levels: tuple[str, ...]) -> Grid:
    """The commonest levels, in the order of the levels."""
    present, first_rows, counts = np.unique(codes, return_index=True, return_counts=True)
    shown = np.flatnonzero((counts >= FEWEST_ROWS) & ~np.isnan(present))
    shown = np.sort(shown[np.argsort(-counts[shown], kind="stable")[:_POINTS]])
    return Grid([levels[int(code)] for code in present[shown]], first_rows[shown].tolist())


def _quantile_grid(values: np.ndarray) -> Grid:
    """Evenly spaced quantiles from about 2% to 98%, with at least ten rows at or beyond each end."""
    observed = np.flatnonzero(~np.isnan(values))
    margin = max(FEWEST_ROWS - 1, len(observed) // 50)
    if len(observed) <= 2 * margin:
        return Grid([], [])
    ranks = np.linspace(margin, len(observed) - 1 - margin, _POINTS).astype(int)
    rows = observed[np.argsort(values[observed], kind="stable")[ranks]]
    if not (span := values[rows[-1]] - values[rows[0]]):
        return Grid([], [])
    # Two digits of the span are enough to draw, and too few to give away a row's cell.
    decimals = -math.floor(math.log10(span / 30))
    x, first = np.unique([round(value, decimals) + 0.0 for value in values[rows].tolist()], return_index=True)
    return Grid(x.tolist(), rows[first].tolist())


def dependence(trial: Trial, grids: dict[int, Grid]) -> Dependence:
    """Every column's curve on a few test rows. Which columns matter is known only once all trials have run."""
    measuring = range(0, trial.count, math.ceil(trial.count / _TRIALS))
    if not grids or trial.number not in measuring:
        return Dependence()
    table, test = trial.table, trial.partition.test
    in_all_trials = np.clip(_PREDICTIONS / (len(grids) * _POINTS), *_ROWS)
    rows = trial.random(4).choice(test, min(len(test), math.ceil(in_all_trials / len(measuring))), replace=False)
    changes = [(j, np.full(len(rows), donor)) for j, grid in grids.items() for donor in grid.rows]
    title, responses = table.task.predicting.response(table, trial.predict_altered(rows, changes))
    weights = None if table.weights is None else table.weights[rows]
    means = iter(np.average(responses.reshape(len(changes), len(rows)), axis=1, weights=weights).tolist())
    curves = {
        table.schema.features[j].name: DependenceCurve(grid.x, [next(means) for _ in grid.x])
        for j, grid in grids.items()
    }
    return Dependence(title, curves)


def mean_curves(by_trial: list[Dependence], ranking: list[str]) -> dict[str, DependenceCurve]:
    """The mean over the trials that measured them, for the first columns in `ranking` that have a curve."""
    curves = {}
    for column in [column for column in ranking if column in by_trial[0].curves][:_CURVES]:
        means = np.array([trial.curves[column].y for trial in by_trial if trial.curves]).mean(axis=0)
        curves[column] = DependenceCurve(by_trial[0].curves[column].x, list(map(significant, means)))
    return curves
