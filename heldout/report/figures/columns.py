"""Figures of how one model uses the columns: permutation importance and partial dependence."""

import numpy as np
from matplotlib.figure import Figure

from heldout.report.contents import Contents
from heldout.report.figures.axes import IntervalRow, NothingToDraw, figure_of, forest_plot, panel_grid, wrapped
from heldout.report.figures.scores import models_to_draw
from heldout.report.figures.style import GREY, plain
from heldout.report.reporting import Drawer
from heldout.report.wording import capitalised, number_format, period_name

_MOST_FEATURES = 12
_LETTERS_ACROSS = 22  # that fit under a panel; longer names of levels are slanted
_SLANTED_HEIGHT = 0.6  # inches


def _fitted_model(contents: Contents, name: str | None) -> str:
    """The model of that name, or else the best of those that heldout fitted."""
    fitted = [model for model in models_to_draw(contents, name) if contents.results.results[model].fitted]
    if not fitted:
        raise NothingToDraw("heldout cannot see how a column of predictions depends on the features. Name a model.")
    return fitted[0]


def _importance(contents: Contents, name: str | None) -> Figure:
    name, results = _fitted_model(contents, name), contents.results
    result = results.results[name]
    if not (result.importance and result.importance_metric):
        raise NothingToDraw(f"importance was not measured for {name}. {contents.records[name].importance_note}")
    metric, shown = results.metrics[result.importance_metric], number_format(results, result.importance_metric)
    rows = [
        IntervalRow(feature, estimate, contents.colours[name], shown(estimate.value))
        for feature, estimate in list(result.importance.items())[:_MOST_FEATURES]
    ]
    is_cut = len(rows) < len(result.importance)
    title = f"The {len(rows)} columns that {name} relies on most" if is_cut else f"Columns that {name} relies on"
    axes = forest_plot(title, f"{'Fall' if metric.direction > 0 else 'Rise'} in {metric.title} when shuffled", rows)
    axes.axvline(0, color=GREY, linewidth=1, zorder=1.5)
    return figure_of(axes)


def _dependence(contents: Contents, name: str | None) -> Figure:
    name = _fitted_model(contents, name)
    record, colour = contents.records[name], contents.colours[name]
    if not record.dependence:
        raise NothingToDraw(f"{name} has no column whose effect can be drawn. {record.importance_note}")
    # One scale for all panels shows which columns move the prediction most.
    title = f"How the predictions of {name} depend on its main columns"
    figure, panels = panel_grid(title, list(record.dependence), share_y=True)
    figure.supylabel(wrapped(capitalised(record.dependence_of), 30), fontsize="medium")
    slanted_rows = set()
    dates = {feature.name for feature in contents.table.schema.features if feature.date_order}
    for position, (axes, (feature, curve)) in enumerate(zip(panels, record.dependence.items(), strict=True)):
        predictions = np.array(curve.y, dtype=float)
        if not isinstance(curve.x[0], str):
            axes.plot(curve.x, predictions, color=colour, marker=".")
            if feature in dates:
                ends = [float(curve.x[0]), float(curve.x[-1])]
                axes.set_xticks(ends, [period_name(day, day, dated=True) for day in ends])
            continue
        axes.plot(predictions, "o", color=colour)
        labels = [plain(str(level), 16) for level in curve.x]
        axes.set_xticks(range(len(labels)), labels)
        axes.set_xlim(-0.5, len(labels) - 0.5)
        if len(labels) * max(map(len, labels)) > _LETTERS_ACROSS:
            axes.set_xticks(range(len(labels)), labels, rotation=55, ha="right", rotation_mode="anchor", size="x-small")
            slanted_rows.add(position // 2)
    figure.set_figheight(figure.get_figheight() + _SLANTED_HEIGHT * len(slanted_rows))
    return figure


DRAWERS: dict[str, Drawer] = {"importance": _importance, "dependence": _dependence}
