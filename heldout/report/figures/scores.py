"""Figures of the models' scores, which every task has."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heldout.inference.intervals import Estimate
from heldout.inference.results import StudyResults
from heldout.report.contents import Contents
from heldout.report.figures.axes import (
    ChartLine,
    IntervalRow,
    NothingToDraw,
    add_legend,
    curve_plot,
    figure_of,
    forest_plot,
)
from heldout.report.figures.style import GREY
from heldout.report.reporting import Drawer
from heldout.report.wording import capitalised, number_format, period_name

_MOST_CURVES = 8  # that can be told apart in one chart
_MOST_PERIOD_LABELS = 4

# Draws a figure from the study's own results, or from those on the external table. The last argument ends its title.
SideDrawer = Callable[[Contents, str | None, StudyResults, str], Figure]


def on_study(draw: SideDrawer) -> Drawer:
    return lambda contents, name: draw(contents, name, contents.results, "")


def on_external(draw: SideDrawer) -> Drawer:
    def drawer(contents: Contents, name: str | None) -> Figure:
        if contents.results.external is None:
            raise NothingToDraw("this figure needs an external table. Give one as `external`.")
        return draw(contents, name, contents.results.external, ", external table")

    return drawer


def models_to_draw(contents: Contents, name: str | None) -> list[str]:
    """The model of that name or else all of them, best first."""
    return [name] if name else contents.results.ranking


def readable(title: str, curves: Sequence[ChartLine]) -> tuple[str, Sequence[ChartLine]]:
    """The first curves, as many as can be told apart, and a title that says so if there were more."""
    if len(curves) <= _MOST_CURVES:
        return title, curves
    return f"{title} (best {_MOST_CURVES} of {len(curves)})", curves[:_MOST_CURVES]


def _metric_label(results: StudyResults) -> str:
    metric = results.metrics[results.metric]
    return capitalised(metric.title) + (" (lower is better)" if metric.direction < 0 else "")


def _gaps(contents: Contents, name: str | None, side: StudyResults, where: str) -> Figure:
    standings = {model: side.results[model].standing for model in models_to_draw(contents, name)}
    rows = [
        IntervalRow(model, standing.gap, contents.colours[model], standing.verdict or "")
        for model, standing in standings.items()
        if standing.gap.value is not None
    ]
    if not rows:
        raise NothingToDraw("a gap needs two models that have a score.")
    x_label = f"Gap in {side.titles[side.metric]} (left is better)"
    axes = forest_plot(f"How far behind the best of the others{where}", x_label, rows)
    axes.axvspan(-side.rope, side.rope, color=GREY, alpha=0.12, linewidth=0)
    axes.axvline(0, color=GREY, linewidth=1, zorder=1.5)
    return figure_of(axes)


def _scores_by_model(contents: Contents, names: list[str], side: StudyResults, title: str, *, intervals: bool) -> Axes:
    shown, rows = number_format(contents.results), []
    for name in names:
        score = side.results[name].estimates[side.metric]
        estimate = score if intervals else Estimate(score.value)
        rows.append(IntervalRow(name, estimate, contents.colours[name], shown(score.value)))
    return forest_plot(title, _metric_label(side), rows)


def _with_baseline(axes: Axes, contents: Contents, side: StudyResults) -> Figure:
    """A baseline that is far from every score would squeeze them all into a corner, so then only the legend has it."""
    value = side.baseline[side.metric].value
    if value is None:
        return figure_of(axes)
    low, high = axes.get_xlim()
    is_near = low - (high - low) <= value <= high + (high - low)
    label = f"baseline: {number_format(contents.results)(value)}{'' if is_near else ', off the chart'}"
    axes.axvline(value, color=GREY, linewidth=0.8, linestyle=(0, (4, 3)), label=label)
    if not is_near:
        axes.set_xlim(low, high)
    return add_legend(axes)


def _leaderboard(contents: Contents, name: str | None, side: StudyResults, where: str) -> Figure:
    title = f"Scores with 95% confidence intervals{where}"
    axes = _scores_by_model(contents, models_to_draw(contents, name), side, title, intervals=True)
    return _with_baseline(axes, contents, side)


def _trials(contents: Contents, name: str | None) -> Figure:
    results, names = contents.results, models_to_draw(contents, name)
    axes = _scores_by_model(contents, names, results, "Each trial's score, and the mean", intervals=False)
    for position, model in enumerate(names):
        scores = np.array(results.results[model].trials[results.metric], dtype=float)
        heights = position + np.linspace(-0.35, 0.35, len(scores) + 2)[1:-1]  # so that equal scores do not hide
        axes.plot(scores, heights, ".", color=contents.colours[model], alpha=0.5, markeredgewidth=0)
    return _with_baseline(axes, contents, results)


def _periods(contents: Contents, name: str | None) -> Figure:
    results = contents.results
    if not results.periods:
        raise NothingToDraw("this figure needs a study along time. Name the column as `time`.")
    scores = {
        model: [(index, period.estimates[model][results.metric]) for index, period in enumerate(results.periods)]
        for model in models_to_draw(contents, name)
    }
    axes = _score_along(contents, "Score by period", "Start of the test period", scores)
    starts = [period_name(period.first, period.first, contents.table.dated) for period in results.periods]
    step = math.ceil(len(starts) / _MOST_PERIOD_LABELS)
    axes.set_xticks(range(0, len(starts), step), starts[::step])
    return add_legend(axes)


def _learning_curve(contents: Contents, name: str | None) -> Figure:
    scores = {model: contents.results.results[model].learning_curve for model in models_to_draw(contents, name)}
    if not any(scores.values()):
        raise NothingToDraw("this figure needs split.learning_curve, such as [0.25, 0.5], and a model that is fitted.")
    return add_legend(_score_along(contents, "Learning curve", "Share of the training rows", scores))


def _score_along(
    contents: Contents, title: str, x_label: str, scores: Mapping[str, Sequence[tuple[float, Estimate]]]
) -> Axes:
    """The study's metric along some axis. Only the first model has its confidence interval, as a band."""
    curves: list[ChartLine] = []
    for name, estimates in scores.items():
        points = [(x, score.value) for x, score in estimates if score.value is not None]
        band = [
            (x, score.low, score.high) for x, score in estimates if score.low is not None and score.high is not None
        ]
        if points:
            curves.append(ChartLine(name, contents.colours[name], points, [] if curves else band, marker="o"))
    if not curves:
        raise NothingToDraw("the score is undefined at every point of this figure.")
    title, shown = readable(title, curves)
    return curve_plot(title, x_label, _metric_label(contents.results), shown)


DRAWERS: dict[str, Drawer] = {
    "gaps": on_study(_gaps),
    "leaderboard": on_study(_leaderboard),
    "trials": _trials,
    "periods": _periods,
    "learning_curve": _learning_curve,
    "external": on_external(_leaderboard),
    "external_gaps": on_external(_gaps),
}
