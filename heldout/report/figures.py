"""The report's figures."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from heldout.inference.intervals import Estimate
from heldout.inference.metrics import METRICS
from heldout.inference.results import StudyResults
from heldout.report.charts import Curve, Row, curve_chart, row_chart, span
from heldout.report.drawing import GREY, Drawing
from heldout.report.wording import capitalised, period_name

# These hold no text from the table, and are painted as PNG too.
PAINTED = ("leaderboard", "trials", "roc", "precision_recall", "calibration", "decision")
NAMES = (
    *PAINTED,
    *("importance", "periods", "learning_curve", "leader_calibration", "risks"),
    *("external", "external_roc", "external_calibration", "external_decision"),
)
# Okabe and Ito's palette without its yellow, then some of Paul Tol's muted one.
_COLOURS = "#0072B2 #E69F00 #009E73 #D55E00 #CC79A7 #56B4E9 #332288 #999933 #882255 #44AA99 #000000 #117733"
_MOST_COLUMNS = 12
_MOST_DOTS = 200
_DIAGONAL = [(0.0, 0.0), (1.0, 1.0)]


def colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, itertools.cycle(_COLOURS.split())))


def best_with_probabilities(results: StudyResults) -> str | None:
    """The classifier whose calibration and thresholds are shown: the leader, unless it gives none."""
    return next((name for name in results.ranking if results.results[name].curves["calibration"]), None)


def draw_figures(results: StudyResults, prevalence: float, *, dated: bool) -> dict[str, Drawing]:
    """Every figure that applies, by name. `prevalence` is the event's share, and `dated` says that times are dates."""
    figures = {
        "leaderboard": _leaderboard(results, results.ranking, "Mean over the trials, with its 95% interval"),
        "trials": _trials(results),
        "roc": _roc(results, "ROC curve"),
        "precision_recall": _precision_recall(results, prevalence),
        "calibration": _calibration(results),
        "decision": _decision(results, prevalence, "Decision curve"),
        "importance": _importance(results),
        "periods": _periods(results, dated),
        "learning_curve": _learning_curve(results),
    }
    if name := best_with_probabilities(results):
        figures |= {"leader_calibration": _own_calibration(results, name, ""), "risks": _risks(results, name)}
    if external := results.external:
        figures["external"] = _leaderboard(external, results.ranking, "On the external table, with 95% intervals")
        figures["external_roc"] = _roc(external, "ROC curve on the external table")
        figures["external_calibration"] = _own_calibration(external, name, ", external") if name else None
        if name and len(results.classes) == 2 and (share := _event_share(external)):
            figures["external_decision"] = _decision(external, share, "Decision curve on the external table")
    return {name: figure for name in NAMES if (figure := figures.get(name))}


def _event_share(results: StudyResults) -> float:
    confusion = np.array(next(iter(results.results.values())).confusion)
    return float(confusion[1].sum() / confusion.sum())


def _metric_axis(results: StudyResults) -> str:
    metric = METRICS[results.metric]
    return capitalised(metric.title) + (" (lower is better)" if metric.direction < 0 else "")


def _row(name: str, colour: str, estimate: Estimate) -> Row:
    ends = None if estimate.low is None or estimate.high is None else (estimate.low, estimate.high)
    return Row(name, colour, estimate.value, ends)


def _baseline_guide(results: StudyResults) -> tuple[str, float] | None:
    value = results.baseline[results.metric].value
    return None if value is None else (f"baseline ({value:.3f})", value)


def _leaderboard(results: StudyResults, ranking: list[str], title: str) -> Drawing:
    palette = colours(results.results)
    rows = [_row(name, palette[name], results.results[name].estimates[results.metric]) for name in ranking]
    return row_chart(title, _metric_axis(results), rows, _baseline_guide(results))


def _trials(results: StudyResults) -> Drawing:
    palette, rows = colours(results.results), []
    for name in results.ranking:
        result = results.results[name]
        dots = [value for value in result.trials[results.metric] if value is not None][:_MOST_DOTS]
        rows.append(Row(name, palette[name], result.estimates[results.metric].value, dots=dots))
    return row_chart("Each trial's result", _metric_axis(results), rows, _baseline_guide(results))


def _curves(results: StudyResults, kind: str, score: str | None) -> list[Curve]:
    """Each classifier's curve of one kind, best first, with a score in its legend."""
    palette, curves = colours(results.results), []
    for name in results.ranking:
        result = results.results[name]
        value = result.estimates[score].value if score else None
        smooth = result.calibration.curve if kind == "calibration" and result.calibration else []
        if points := [(x, y) for x, y, *_ in smooth] or result.curves[kind]:
            label = name if value is None else f"{name} ({value:.3f})"
            curves.append(Curve(label, palette[name], points, has_dots=kind == "calibration" and not smooth))
    return curves


def _roc(results: StudyResults, title: str) -> Drawing:
    curves = [*_curves(results, "roc", "roc_auc"), Curve("chance", GREY, _DIAGONAL, is_guide=True)]
    return curve_chart(f"{title} (ROC AUC)", ("False positive rate", "True positive rate"), curves)


def _precision_recall(results: StudyResults, prevalence: float) -> Drawing:
    chance = Curve("chance", GREY, [(0, prevalence), (1, prevalence)], is_guide=True)
    curves = [*_curves(results, "precision_recall", "average_precision"), chance]
    return curve_chart("Precision and recall (average precision)", ("Recall", "Precision"), curves)


def _calibration(results: StudyResults) -> Drawing:
    return _calibration_chart("Calibration (Brier score)", _curves(results, "calibration", "brier"))


def _own_calibration(results: StudyResults, name: str, where: str) -> Drawing | None:
    result = results.results[name]
    if not (result.calibration and (smooth := result.calibration.curve)):
        return None
    intercept, slope = (Estimate(result.estimates[f"calibration_{key}"].value) for key in ("intercept", "slope"))
    points, band = [(x, y) for x, y, *_ in smooth], [(x, low, high) for x, _, low, high in smooth]
    curve = Curve(f"intercept {intercept:.2f}, slope {slope:.2f}", colours(results.results)[name], points, band)
    return _calibration_chart(f"Calibration of {name}{where}", [curve])


def _calibration_chart(title: str, curves: list[Curve]) -> Drawing:
    """The axes end where the predicted risks do, so that a rare event's curve is not lost in a corner."""
    top = min(1.0, 1.15 * max([0.02, *(max(point) for curve in curves for point in curve.points)])) if curves else 1
    ideal = Curve("perfectly calibrated", GREY, [(0, 0), (top, top)], is_guide=True)
    return curve_chart(title, ("Predicted probability", "Observed rate"), [*curves, ideal], (0, top), (0, top))


def _risks(results: StudyResults, name: str) -> Drawing | None:
    calibration = results.results[name].calibration
    if calibration is None:
        return None
    curves, edges = [], np.linspace(0, 1, len(calibration.risks[0]) + 1).repeat(2)[1:-1].tolist()
    for label, colour, shares in zip(results.classes, (GREY, "#D55E00"), calibration.risks, strict=True):
        steps = list(zip(edges, np.repeat(shares, 2).tolist(), strict=True))
        curves.append(Curve(f"outcome {label}", colour, steps, [(x, 0, y) for x, y in steps]))
    reach = max(x for curve in curves for x, y in [(0.1, 1), *curve.points] if y > 0.001)
    top = 1.05 * max(0.01, *map(max, calibration.risks))
    axes = ("Predicted probability", "Share of the outcome's rows")
    return curve_chart(f"Risks that {name} predicts", axes, curves, (0, reach), (0, top))


def _decision(results: StudyResults, prevalence: float, title: str) -> Drawing:
    reach = min(1.0, max(0.2, 8 * prevalence))
    everyone = [(x, prevalence - (1 - prevalence) * x / (1 - x)) for x in np.linspace(0, 0.99, 199).tolist()]
    curves = [*_curves(results, "decision", "brier"), Curve("act on every row", GREY, everyone, is_guide=True)]
    axes = ("Threshold probability", "Net benefit")
    return curve_chart(f"{title} (Brier score)", axes, curves, (0, reach), (-0.2 * prevalence, 1.1 * prevalence))


def _importance(results: StudyResults) -> Drawing | None:
    leader = results.ranking[0]
    result, colour = results.results[leader], colours(results.results)[leader]
    rows = [_row(feature, colour, estimate) for feature, estimate in result.importance.items()][:_MOST_COLUMNS]
    metric = "accuracy" if result.estimates["roc_auc"].value is None else "ROC AUC"
    return (
        row_chart(f"Columns that {leader} relies on", f"Fall in {metric} when shuffled", rows, ("", 0))
        if rows
        else None
    )


def _periods(results: StudyResults, dated: bool) -> Drawing | None:
    by_name = {
        name: [(index, period.estimates[name][results.metric]) for index, period in enumerate(results.periods)]
        for name in results.ranking
    }
    names = [period_name(period.first, period.first, dated) for period in results.periods]
    return _courses(results, "Score by period", "Start of the test period", by_name, names)


def _learning_curve(results: StudyResults) -> Drawing | None:
    by_name = {name: results.results[name].learning_curve for name in results.ranking}
    return _courses(results, "Learning curve", "Share of the training rows", by_name, [])


def _courses(
    results: StudyResults,
    title: str,
    axis: str,
    by_name: Mapping[str, Sequence[tuple[float, Estimate]]],
    x_names: list[str],
) -> Drawing | None:
    """The study's metric along some axis, with the leader's interval as a band."""
    palette = colours(results.results)
    curves: list[Curve] = []
    for name, estimates in by_name.items():
        points = [(x, own.value) for x, own in estimates if own.value is not None]
        band = [(x, own.low, own.high) for x, own in estimates if own.low is not None and own.high is not None]
        mean = Estimate(results.results[name].estimates[results.metric].value)
        if points:
            curves.append(Curve(f"{name} ({mean:.3f})", palette[name], points, [] if curves else band, has_dots=True))
    if not curves:
        return None
    xs, ys = zip(*(point for curve in curves for point in curve.points), strict=True)
    y_range = span([*ys, *(end for _, *ends in curves[0].band for end in ends)])
    x_range = (-0.5, len(x_names) - 0.5) if x_names else span(xs)
    return curve_chart(title, (axis, _metric_axis(results)), curves, x_range, y_range, x_names=x_names)
