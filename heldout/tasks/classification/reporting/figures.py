"""Figures of classifiers: ROC, precision-recall, calibration and decision curves, and the risks predicted."""

import numpy as np
from matplotlib.figure import Figure

from heldout.inference.results import StudyResults
from heldout.report.contents import Contents
from heldout.report.figures.axes import ChartLine, NothingToDraw, add_guide, add_legend, curve_plot, new_axes
from heldout.report.figures.scores import models_to_draw, on_external, on_study, readable
from heldout.report.figures.style import GREY, plain
from heldout.report.reporting import Drawer
from heldout.report.wording import NumberFormat
from heldout.tasks.classification.reporting.classes import class_rows, has_rare_class
from heldout.tasks.classification.reporting.distributions import distributions, pooled_bins

_POSITIVE_COLOUR = "#D55E00"
_FULL_RANGE = (-0.02, 1.02)  # so that a curve along an edge can be seen


def _curves(contents: Contents, name: str | None, side: StudyResults, kind: str, metric: str | None) -> list[ChartLine]:
    """Each model's curve of one kind, with its score on `metric` in the legend."""
    curves = []
    for model in models_to_draw(contents, name):
        result = side.results[model]
        score = result.estimates[metric].value if metric else None
        smooth = (
            result.diagnostics.calibration.curve if kind == "calibration" and result.diagnostics.calibration else []
        )
        if points := [(x, y) for x, y, *_ in smooth] or result.diagnostics.curves[kind]:
            label = model if score is None else f"{model} ({NumberFormat()(score)})"
            marker = "o" if kind == "calibration" and not smooth else ""
            curves.append(ChartLine(label, contents.colours[model], points, marker=marker))
    if not curves:
        needs = {"calibration": "probabilities", "decision": "two classes and probabilities"}.get(kind, "scores")
        raise NothingToDraw(f"this curve needs {needs}, which {name + ' does not give' if name else 'no model gives'}.")
    return curves


def _prevalence(contents: Contents, side: StudyResults) -> float:
    """The positive class's share of the rows, by weight. With more classes, each one's share on average."""
    if len(side.classes) > 2:
        return 1 / int(np.count_nonzero(class_rows(side)))
    table = contents.table if side is contents.results else contents.table.external
    assert table is not None
    # Along time the earliest rows are never tested, and the positive class may have been rarer or commoner then.
    confusion = next(
        (result.diagnostics.confusion for result in side.results.values() if result.diagnostics.confusion), None
    )
    if confusion:
        return sum(confusion[1]) / float(np.sum(confusion))
    return float(np.average(table.target, weights=table.weights))


def _roc(contents: Contents, name: str | None, side: StudyResults, where: str) -> Figure:
    title, curves = readable(f"ROC curve and its AUC{where}", _curves(contents, name, side, "roc", "roc_auc"))
    axes = curve_plot(title, "False positive rate (1 - specificity)", "True positive rate (sensitivity)", curves)
    add_guide(axes, "guessing", [(0, 0), (1, 1)])
    axes.set(xlim=_FULL_RANGE, ylim=_FULL_RANGE)
    return add_legend(axes)


def _precision_recall(contents: Contents, name: str | None, side: StudyResults, where: str) -> Figure:
    found = _curves(contents, name, side, "precision_recall", "average_precision")
    title, curves = readable(f"Precision-recall curve and its area{where}", found)
    axes = curve_plot(title, "Recall (sensitivity)", "Precision", curves)
    if not has_rare_class(side):
        add_guide(axes, "guessing", [(0, _prevalence(contents, side)), (1, _prevalence(contents, side))])
    axes.set(xlim=_FULL_RANGE, ylim=_FULL_RANGE)
    return add_legend(axes)


def _calibration(contents: Contents, name: str | None, side: StudyResults, where: str) -> Figure:
    """Every model's curve or, with its confidence band, that of the model named."""
    curves = _curves(contents, name, side, "calibration", "brier")
    title = f"Calibration of {name}{where}" if name else f"Calibration and Brier score{where}"
    if name and (calibration := side.results[name].diagnostics.calibration) and calibration.curve:
        intercept, slope = (side.results[name].estimates[f"calibration_{key}"].value for key in ("intercept", "slope"))
        label = f"intercept {NumberFormat(2)(intercept)} (ideal 0), slope {NumberFormat(2)(slope)} (ideal 1)"
        band = [(x, low, high) for x, _, low, high in calibration.curve]
        curves = [ChartLine(label, curves[0].colour, curves[0].points, band)]
    title, shown = readable(title, curves)
    axes = curve_plot(title, "Predicted probability", "Observed share of positives", shown)
    # The axes end where the predicted risks do, so that a rare event's curve is not lost in a corner.
    top = min(1.0, 1.15 * max(0.02, *(max(point) for curve in shown for point in curve.points)))
    add_guide(axes, "perfectly calibrated", [(0, 0), (top, top)])
    axes.set(xlim=(0, top), ylim=(0, top))
    return add_legend(axes)


def _with_probabilities(contents: Contents, name: str | None) -> str:
    """The model of that name, or else the best that gives probabilities."""
    results = contents.results.results
    names = [model for model in models_to_draw(contents, name) if results[model].diagnostics.curves["calibration"]]
    if not names:
        raise NothingToDraw(
            f"this figure needs probabilities, which {name + ' does not give' if name else 'no model gives'}."
        )
    return names[0]


def _one_calibration(contents: Contents, name: str | None, side: StudyResults, where: str) -> Figure:
    return _calibration(contents, _with_probabilities(contents, name), side, where)


def _decision(contents: Contents, name: str | None, side: StudyResults, where: str) -> Figure:
    """Vickers and Elkin's decision curve analysis (2006)."""
    title, curves = readable(f"Decision curve{where}", _curves(contents, name, side, "decision", None))
    if has_rare_class(side):
        raise NothingToDraw("a decision curve needs at least ten rows of each class.")
    axes, prevalence = curve_plot(title, "Threshold probability", "Net benefit", curves), _prevalence(contents, side)
    everyone = [(x, prevalence - (1 - prevalence) * x / (1 - x)) for x in np.linspace(0, 0.99, 199).tolist()]
    add_guide(axes, "act on every row", everyone)
    axes.axhline(0, color=GREY, linewidth=0.8)
    # No model's net benefit is above the prevalence, and a rare event is acted on at a low threshold.
    axes.set(xlim=(0, min(1.0, max(0.2, 8 * prevalence))), ylim=(-0.2 * prevalence, 1.1 * prevalence))
    return add_legend(axes)


def _risks(contents: Contents, name: str | None) -> Figure:
    """A histogram of the predicted probabilities within each class."""
    name, results = _with_probabilities(contents, name), contents.results
    calibration = results.results[name].diagnostics.calibration
    if calibration is None or has_rare_class(results):
        raise NothingToDraw("this figure needs two classes, each with at least ten rows.")
    axes = new_axes(f"Risks that {name} predicts", "Predicted probability", "Density within the class")
    for code, colour in enumerate((GREY, _POSITIVE_COLOUR)):
        # Neighbouring steps are joined in pairs, which makes a smoother picture.
        shares, rows = np.reshape(calibration.risks[code], (-1, 2)).sum(axis=1), class_rows(results)[code]
        edges, counts = pooled_bins(shares * rows, np.linspace(0, 1, len(shares) + 1))
        label = plain(f"{contents.card.label} = {results.classes[code]}")
        axes.stairs(counts / rows / np.diff(edges), edges, fill=True, color=colour, alpha=0.45, label=label)
    axes.set_xlim(left=0)
    return add_legend(axes)


DRAWERS: dict[str, Drawer] = {
    "roc": on_study(_roc),
    "precision_recall": on_study(_precision_recall),
    "calibration": on_study(_calibration),
    "leader_calibration": on_study(_one_calibration),
    "decision": on_study(_decision),
    "risks": _risks,
    "distributions": distributions,
    "external_roc": on_external(_roc),
    "external_precision_recall": on_external(_precision_recall),
    "external_calibration": on_external(_one_calibration),
    "external_decision": on_external(_decision),
}
