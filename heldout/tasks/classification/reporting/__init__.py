"""What the report says and draws of classifiers."""

import math
from collections.abc import Mapping
from typing import ClassVar

from heldout.core.errors import listing
from heldout.inference.intervals import Estimate
from heldout.inference.results import StudyResults
from heldout.report.blocks import Block, Picture, Section, side_by_side
from heldout.report.contents import Contents
from heldout.report.reporting import Drawer, Reporting
from heldout.report.wording import NumberFormat
from heldout.tasks.classification.reporting import sections
from heldout.tasks.classification.reporting.classes import class_name

# Risks are called far off where the odds are wrong by this factor or more, and significantly so.
_FAR_OFF = 1.25


class ClassificationReporting(Reporting):
    pictures = ("leaderboard", "trials", "roc", "precision_recall", "calibration", "decision")
    main_metrics = ("roc_auc", "accuracy", "brier", "calibration_slope")
    subgroup_metrics = ("roc_auc", "calibration_intercept", "calibration_slope", "sensitivity", "specificity")
    baseline = "knows only how common each class is"
    meanings: ClassVar[Mapping[str, str]] = {
        "roc_auc": "ROC AUC is the chance that a positive row gets a higher score than a negative one: 0.5 is "
        "guessing and 1 is perfect.",
        "accuracy": "Accuracy is the share of rows that are classified correctly.",
        "balanced_accuracy": "Balanced accuracy is the accuracy within each class, averaged over the classes.",
        "average_precision": "Average precision is the area under the precision-recall curve.",
        "brier": "The Brier score is the mean squared error of the probabilities, so lower is better.",
        "log_loss": "Log loss punishes confident mistakes most; lower is better.",
        "sensitivity": "Sensitivity (recall) is the share of positive rows that are found.",
        "specificity": "Specificity is the share of negative rows that are called negative.",
        "positive_predictive_value": "The positive predictive value (precision) is how often a positive call is right.",
        "negative_predictive_value": "The negative predictive value is how often a negative call is right.",
        "calibration_intercept": "The calibration intercept is ideally 0; above 0, the probabilities are too low.",
        "calibration_slope": "The calibration slope is ideally 1; below 1, the probabilities are too extreme.",
        "f1": "F1 is the harmonic mean of precision and recall.",
        "mcc": "The Matthews correlation is that between the true and the predicted class: 0 is guessing.",
        "cost": "The cost is that of the mistakes, per row, at the prices in score.costs; lower is better.",
    }

    def drawers(self) -> Mapping[str, Drawer]:
        from heldout.tasks.classification.reporting.figures import DRAWERS

        return DRAWERS

    def sections(self, contents: Contents) -> list[Section]:
        return sections.sections(contents)

    def external_blocks(self, contents: Contents) -> list[Block | None]:
        calibration = Picture("external_calibration", sections.CALIBRATION_CAPTION, sections.calibrated_model(contents))
        return [side_by_side(calibration, Picture("external_roc", sections.ROC_CAPTION))]

    def methods(self, contents: Contents) -> list[str]:
        results, costs, sentences = contents.results, contents.params.score.costs, []
        if len(results.classes) > 2:
            sentences.append("Metrics for two classes were averaged over each class in turn against the rest.")
        if costs:
            sentences.append(
                f"A false positive was given a cost of {costs.false_positive:g}, and a false negative one of "
                f"{costs.false_negative:g}."
            )
        if results.threshold is None:
            sentences.append("Each model assigned classes by its own rule, by default to the most probable class.")
        else:
            why = (
                ", the threshold that minimises the expected cost" if contents.params.score.threshold == "auto" else ""
            )
            sentences.append(f"Rows with a probability above {results.threshold:.3g} were called positive{why}.")
        if any(result.diagnostics.calibration for result in results.results.values()):
            sentences.append(
                "Calibration was assessed on the test rows by its intercept, its slope and a smooth curve."
            )
        return sentences

    def cautions(self, results: StudyResults, name: str) -> list[str]:
        sentences = _on_one_class_only(results, name)
        if results.untested:
            count = len(results.untested)
            subject = "One class is" if count == 1 else f"{count} classes are"
            sentences.append(f"{subject} too small to test, and left out of the scores.")
        return sentences

    def external_cautions(self, external: StudyResults, name: str) -> list[str]:
        """A model can rank new rows as well as ever while all its risks are wrong."""
        estimates, shown, faults = external.results[name].estimates, NumberFormat(2), []
        intercept, slope = estimates["calibration_intercept"], estimates["calibration_slope"]
        if side := _side_of(intercept, 0, -math.log(_FAR_OFF), math.log(_FAR_OFF)):
            faults.append(
                f"too {'low' if side > 0 else 'high'} (calibration intercept {shown(intercept.value)}, ideally 0)"
            )
        if side := _side_of(slope, 1, 1 / _FAR_OFF, _FAR_OFF):
            faults.append(
                f"too {'timid' if side > 0 else 'extreme'} (calibration slope {shown(slope.value)}, ideally 1)"
            )
        if not faults:
            return []
        return [f"The risks that {name} predicts for the external rows are {listing(faults)}."]


def _side_of(estimate: Estimate, ideal: float, least: float, most: float) -> int:
    """1 or -1 for an estimate that is above `most` or below `least`, and whose interval excludes `ideal`; else 0."""
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return 0
    return (estimate.value > most and estimate.low > ideal) - (estimate.value < least and estimate.high < ideal)


def _on_one_class_only(results: StudyResults, name: str) -> list[str]:
    """With a rare class, a model that never predicts it can still have the best accuracy."""
    only_class = results.results[name].diagnostics.only_class
    if only_class is None:
        return []
    sentence = f"Caution: {name} only ever predicts {class_name(results, only_class)}."
    best = results.ranking_on("roc_auc")[0]
    if results.metrics[results.metric].needs != "predictions":
        sentence += " To act on its scores, set score.threshold or score.costs."
    elif (auc := results.results[best].estimates["roc_auc"]).value is not None:
        sentence += f" On ROC AUC, which needs no threshold, {best} leads with {NumberFormat()(auc.value)}."
    return [sentence]
