"""The page's sections on calibration, thresholds, curves and confusion matrices."""

import numpy as np

from heldout.core.privacy import FEWEST_ROWS
from heldout.inference.results import StudyResults
from heldout.report.blocks import Block, Cell, Picture, Section, SideBySide, TextTable, heading, note, side_by_side
from heldout.report.contents import Contents
from heldout.report.tables import score_table
from heldout.report.wording import UNDEFINED, NumberFormat
from heldout.tasks.classification.reporting.classes import class_rows, has_rare_class, largest_classes
from heldout.tasks.classification.scoring.caret import TESTS
from heldout.tasks.classification.scoring.diagnostics import ClassifierDiagnostics
from heldout.tasks.classification.scoring.thresholds import AT_THRESHOLDS

CALIBRATION_CAPTION = (
    "On the diagonal, probabilities mean what they say: of the rows given 20%, about 20% are positive. The band is a "
    "95% confidence interval."
)
ROC_CAPTION = "The nearer a curve comes to the top left corner, the better the model ranks the rows."
_SENSITIVITIES = (0.95, 0.85, 0.7, 0.55, 0.4, 0.2)  # near which the table of thresholds has its rows
_MOST_CLASSES = 20


def sections(contents: Contents) -> list[Section]:
    """The details of the recommended model are open, and those of all models are folded."""
    opened = _by_class(contents) if len(contents.results.classes) > 2 else _calibration(contents)
    caption = "A bar is widened until it holds ten rows, and the outer bars hold all that lies beyond them."
    distributions = Section("Numbers by class", [Picture("distributions", caption)], folded=True)
    return [*opened, _curves(contents), _confusion_matrices(contents), distributions]


def calibrated_model(contents: Contents) -> str | None:
    """The model whose calibration and thresholds are shown: the recommended one, unless it gives no probabilities."""
    names = [contents.recommended, *contents.results.ranking]
    return next((name for name in names if contents.results.results[name].diagnostics.curves["calibration"]), None)


def _calibration(contents: Contents) -> list[Section]:
    results, name = contents.results, calibrated_model(contents)
    if name is None:
        return []
    blocks: list[Block] = []
    if name != contents.recommended:
        blocks.append(note(f"{contents.recommended} gives no probabilities, so this is the best model that does."))
    risks = Picture("risks", "The less the two classes overlap, the better a threshold can separate them.", name)
    blocks.append(side_by_side(Picture("leader_calibration", CALIBRATION_CAPTION, name), risks))
    if not has_rare_class(results):
        blocks.append(_thresholds(results, results, name))
        if results.external and not has_rare_class(results.external):
            blocks += [heading("On the external table"), _thresholds(results, results.external, name)]
        advice = (
            "Each line shows what happens if rows with a probability above the threshold are called positive. Net "
            "benefit counts the positives found per row, less the false alarms weighted by the threshold's odds. A "
            "threshold picked from this table will do a little worse on new rows, so it is better to give "
            "score.costs, from which heldout works one out. plots/thresholds.csv has more."
        )
        blocks.append(note(advice))
    return [Section(f"Calibration and thresholds of {name}", blocks)]


def _thresholds(study: StudyResults, side: StudyResults, name: str) -> TextTable:
    """A few thresholds, from one that finds nearly all positive rows of the `study` to one that finds few."""
    found = np.array([row.estimates["sensitivity"].value or 0 for row in study.results[name].diagnostics.thresholds])
    chosen = {np.abs(found - aim).argmin() for aim in _SENSITIVITIES if len(found)}
    rows = [
        (f"Above {row.threshold:g}", row.estimates)
        for index, row in enumerate(side.results[name].diagnostics.thresholds)
        if index in chosen
    ]
    return score_table(study, "Threshold", {key: metric.title for key, metric in AT_THRESHOLDS.items()}, rows)


def _by_class(contents: Contents) -> list[Section]:
    results, name = contents.results, contents.recommended
    per_class = results.results[name].diagnostics.per_class
    rows = [(results.classes[code], per_class[code]) for code in largest_classes(results, len(results.classes))]
    scores = score_table(results, "Class", {key: results.titles[key] for key in per_class[0]}, rows)
    remark = "Each class in turn counts as positive, against all the others. One with under ten rows is left out."
    return [Section(f"{name} by class", [_confusion_matrix(results, name), scores, note(remark)])]


def _curves(contents: Contents) -> Section:
    averaged = "the trials" if len(contents.results.classes) == 2 else "the trials and the classes"
    decision = "Net benefit at each threshold. A model is of use where it lies above both 0 and acting on every row."
    pictures = side_by_side(
        Picture("roc", ROC_CAPTION),
        Picture("precision_recall", "Of the rows called positive, the share that are, as more positives are found."),
        Picture("calibration", "On the diagonal, probabilities mean what they say."),
        Picture("decision", decision),
        Picture("external_decision"),
    )
    lead = note(f"Each curve is averaged over {averaged}. The pipeline writes every figure to plots/figures/ as SVG.")
    return Section("Curves", [lead, pictures], folded=True)


def _confusion_matrices(contents: Contents) -> Section:
    results = contents.results
    panels: list[list[Block]] = [
        [heading(name), _confusion_matrix(results, name), *_caret_tables(results, results.results[name].diagnostics)]
        for name in results.ranking
        if results.results[name].diagnostics.confusion
    ]
    lead = (
        "Below each matrix are the statistics of confusionMatrix in R's caret package. Its tests are run within each "
        "trial: the trials share rows, so pooling them would overstate the evidence."
    )
    if has_rare_class(results):
        lead = "Classes with fewer than ten rows are left out, and so are the statistics that would give their size."
    return Section("Confusion matrices", [note(lead), SideBySide(panels)], folded=True)


def _confusion_matrix(results: StudyResults, name: str) -> TextTable:
    """The percentage of each true class that was called each class, wherever that is ten rows or more."""
    counts, rows = np.array(results.results[name].diagnostics.confusion), class_rows(results)
    shown, numbered = largest_classes(results, _MOST_CLASSES), len(results.classes) > 2
    lines: list[list[Cell | str]] = []
    for place, actual in enumerate(shown, start=1):
        shares = counts[actual, shown] / (counts[actual].sum() or 1)
        cells = [
            Cell(f"{share:.0%}", shade=share) if share * rows[actual] >= FEWEST_ROWS else "\u00b7" for share in shares
        ]
        lines.append([f"{place}. " * numbered + results.classes[actual], *cells])
    header = [str(place) if numbered else results.classes[code] for place, code in enumerate(shown, start=1)]
    caption = "What the rows of each class were called. A dot stands for fewer than ten rows."
    if len(shown) < len(results.classes):
        caption += " The smallest classes are left out."
    return TextTable(["True \u2193 called \u2192", *header], lines, caption, "matrix")


def _caret_tables(results: StudyResults, diagnostics: ClassifierDiagnostics) -> list[TextTable]:
    """What caret's confusionMatrix prints, apart from the matrix."""
    if has_rare_class(results):
        return []
    shown = NumberFormat()
    statistics: list[list[str]] = []
    tests: list[list[str]] = []
    for title, spread in diagnostics.overall.items():
        if spread is None:
            (tests if title in TESTS else statistics).append([title, UNDEFINED, UNDEFINED])
        elif title in TESTS:
            tests.append([title, f"{spread.median:.2g}", f"{spread.below_alpha} of {spread.trials}"])
        else:
            statistics.append([title, shown(spread.mean), shown.interval(spread.low, spread.high)])
    tables = [
        TextTable(["Over the trials", "Mean", "Range"], statistics),
        TextTable(["Test", "Median p", "Below 0.05"], tests),
    ]
    if len(results.classes) == 2:
        rows = [[title, shown(values[1])] for title, values in diagnostics.by_class.items()]
        tables.append(TextTable([f"With {results.classes[1]} as positive", "Mean"], rows))
    return tables
