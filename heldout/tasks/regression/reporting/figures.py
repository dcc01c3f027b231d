"""Figures of a regressor's errors. They show bins of ten rows or more, and never a single row."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heldout.inference.results import StudyResults
from heldout.report.contents import Contents
from heldout.report.figures.axes import NothingToDraw, add_guide, add_legend, figure_of, new_axes
from heldout.report.figures.scores import on_external, on_study
from heldout.report.figures.style import GREY
from heldout.report.reporting import Drawer
from heldout.tasks.regression.scoring.diagnostics import RESIDUAL_QUANTILES, PredictionBin

_TOO_FEW = "this figure needs more rows: it shows only bins of ten rows or more."


def _label(contents: Contents) -> str:
    unit = contents.table.schema.label_unit
    return contents.card.label + (f" ({unit})" if unit else "")


def _bins(side: StudyResults, name: str) -> list[PredictionBin]:
    if len(bins := side.results[name].diagnostics.bins) < 2:
        raise NothingToDraw(_TOO_FEW)
    return bins


def _add_outer_band(axes: Axes, bins: list[PredictionBin], colour: str, around: list[float] | float) -> None:
    """Shade from the 5% to the 95% quantile of the residuals, unless those would be a bin's most extreme rows."""
    if min(part.rows for part in bins) * RESIDUAL_QUANTILES[0] <= 1:
        return
    p5, *_, p95 = np.array([part.residual_quantiles for part in bins], dtype=float).T + around
    predicted = [part.predicted for part in bins]
    axes.fill_between(predicted, p5, p95, color=colour, alpha=0.15, linewidth=0, label="middle 90% of rows")


def _predicted(contents: Contents, name: str | None, side: StudyResults, where: str) -> Figure:
    name = name or contents.leader
    bins, colour, label = _bins(side, name), contents.colours[name], _label(contents)
    axes = new_axes(f"Observed against predicted: {name}{where}", f"Predicted {label}", f"Observed {label}")
    predicted = [part.predicted for part in bins]
    estimates = [(part.observed.value, part.observed.low, part.observed.high) for part in bins]
    observed, low, high = np.array(estimates, dtype=float).T
    _add_outer_band(axes, bins, colour, around=predicted)
    axes.vlines(predicted, low, high, color=colour)
    axes.plot(predicted, observed, "o", color=colour, markersize=5, label="mean of a bin")
    add_guide(axes, "perfect predictions", [(end, end) for end in (min(predicted), max(predicted))])
    return add_legend(axes)


def _residuals(contents: Contents, name: str | None, side: StudyResults, where: str) -> Figure:
    name = name or contents.leader
    bins, colour = _bins(side, name), contents.colours[name]
    axes = new_axes(f"Residuals of {name}{where}", f"Predicted {_label(contents)}", "Observed minus predicted")
    predicted = [part.predicted for part in bins]
    _, p25, median, p75, _ = np.array([part.residual_quantiles for part in bins], dtype=float).T
    axes.plot(predicted, median, "o-", color=colour, markersize=4, label="median")
    axes.fill_between(predicted, p25, p75, color=colour, alpha=0.35, linewidth=0, label="middle 50% of rows")
    _add_outer_band(axes, bins, colour, around=0)
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=1.5)
    return add_legend(axes)


def _errors(contents: Contents, name: str | None) -> Figure:
    """A histogram of the residuals. Its bins differ in width, so their height is a density."""
    name = name or contents.leader
    diagnostics = contents.results.results[name].diagnostics
    if len(diagnostics.residual_shares) < 2:
        raise NothingToDraw(_TOO_FEW)
    axes = new_axes(
        f"Distribution of the residuals of {name}", f"Observed minus predicted {_label(contents)}", "Density"
    )
    density = np.array(diagnostics.residual_shares) / np.diff(diagnostics.residual_edges)
    axes.stairs(density, diagnostics.residual_edges, fill=True, color=contents.colours[name], alpha=0.6)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks([])
    return figure_of(axes)


DRAWERS: dict[str, Drawer] = {
    "predicted": on_study(_predicted),
    "residuals": on_study(_residuals),
    "errors": _errors,
    "external_predicted": on_external(_predicted),
    "external_residuals": on_external(_residuals),
}
