"""The main figures, as PNG. They hold classifiers' names and figures only, never text from the table."""

import io
import itertools
import textwrap
from collections.abc import Iterable

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heldout.evaluation.metrics import METRICS
from heldout.evaluation.results import Results

# Okabe and Ito's palette without its yellow, then some of Paul Tol's muted one. Past six, dashes differ too.
_COLOURS = "#0072B2 #E69F00 #009E73 #D55E00 #CC79A7 #56B4E9 #332288 #999933 #882255 #44AA99 #000000 #117733"
_DASHES = ["solid", "dashed", "dotted", "dashdot"]
_GUIDE = {"color": "#777777", "linewidth": 1, "linestyle": (0, (2, 2)), "zorder": 1}
_WIDTH = 4.8
_STYLE = {"font.size": 10, "axes.spines.top": False, "axes.spines.right": False, "axes.titlesize": 11}
_CURVES = {
    "roc": ("ROC curve", "False positive rate", "True positive rate"),
    "precision_recall": ("Precision and recall", "Recall", "Precision"),
    "calibration": ("Calibration", "Predicted probability", "Observed rate"),
    "decision": ("Decision curve", "Threshold probability", "Net benefit"),
}


def colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, itertools.cycle(_COLOURS.split())))


def draw_figures(study: Results, prevalence: float) -> dict[str, bytes]:
    """Every figure by name. `prevalence` is the event's share of the rows."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        figures = {"leaderboard": _leaderboard(study), "trials": _trials(study)}
        figures |= {curve: _curve(study, curve, prevalence) for curve in _CURVES}
        return {name: _png(figure) for name, figure in figures.items()}


def _png(figure: Figure) -> bytes:
    out = io.BytesIO()
    figure.savefig(out, format="png", dpi=170, metadata={"Software": None})
    return out.getvalue()


def _ranked_rows(study: Results, title: str) -> tuple[Figure, Axes]:
    """A row per classifier, best on top, with the commonest class's figure as a guide."""
    names = study.ranking
    figure = Figure(figsize=(_WIDTH, 1.4 + 0.38 * len(names)), layout="constrained")
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), [textwrap.fill(name, 20) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.grid(axis="x", color="#E6E6E6")
    axes.set_axisbelow(True)
    metric = METRICS[study.metric].title
    axes.set_xlabel(
        metric[0].upper() + metric[1:] + (" (lower is better)" if METRICS[study.metric].direction < 0 else "")
    )
    figure.suptitle(title, fontsize=11)
    if (floor := study.commonest[study.metric]) is not None:
        axes.axvline(floor, label="always the commonest class", **_GUIDE)  # type: ignore[arg-type]
        figure.legend(loc="outside lower center", frameon=False)
    return figure, axes


def _leaderboard(study: Results) -> Figure:
    figure, axes = _ranked_rows(study, "Mean over the trials, with its 95% interval")
    palette = colours(study.results)
    for row, name in enumerate(study.ranking):
        result = study.results[name]
        if interval := result.intervals[study.metric]:
            axes.plot(interval, [row, row], color=palette[name], linewidth=2.5)
        if (mean := result.means[study.metric]) is not None:
            axes.plot(mean, row, "o", color=palette[name], markersize=8)
    return figure


def _trials(study: Results) -> Figure:
    figure, axes = _ranked_rows(study, "Each trial's result")
    palette = colours(study.results)
    offsets = np.linspace(-0.25, 0.25, study.trials + 2)[1:-1]
    for row, name in enumerate(study.ranking):
        values = study.results[name].values(study.metric)
        axes.plot(values, row + offsets, "o", color=palette[name], markersize=4, alpha=0.7, markeredgewidth=0)
    return figure


def _curve(study: Results, curve: str, prevalence: float) -> Figure:
    title, x_label, y_label = _CURVES[curve]
    lines = {name: np.array(r.curves[curve]) for name, r in study.results.items() if r.curves[curve]}
    columns = 2 if max(map(len, study.results)) <= 20 else 1
    figure = Figure(figsize=(_WIDTH, 3.8 + 0.22 * (len(study.results) // columns + 1)), layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel=x_label, ylabel=y_label, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    if not lines:
        axes.text(0.5, 0.5, "Not defined for this study", ha="center")
        return figure
    for index, (name, colour) in enumerate(colours(study.results).items()):
        if name in lines:
            style = {"linestyle": _DASHES[index // 6 % 4], "marker": "." if curve == "calibration" else ""}
            axes.plot(*lines[name].T, color=colour, label=name, **style)  # type: ignore[arg-type]

    x = np.linspace(0, 0.99, 100)
    guide, y = {"calibration": ("perfectly calibrated", x), "roc": ("chance", x)}.get(curve, ("chance", None))
    if curve == "decision":
        guide, y = "act on every row", prevalence - (1 - prevalence) * x / (1 - x)
        axes.axhline(0, color="#777777", linewidth=0.8, zorder=1)
        axes.set_ylim(-0.25 * prevalence, 1.1 * prevalence)
    axes.plot(x, np.full(len(x), prevalence) if y is None else y, label=guide, **_GUIDE)  # type: ignore[arg-type]
    figure.legend(loc="outside lower center", ncols=columns, frameon=False, fontsize=9)
    return figure
