"""A methods paragraph for a paper, written from what ran."""

from typing import Any

import numpy as np

from heldout import __version__
from heldout.core.config import ModelEntry, Params
from heldout.core.errors import listing
from heldout.core.table import Table
from heldout.data.card import Card
from heldout.data.readers.names import find_column, title
from heldout.inference.metrics import METRICS
from heldout.inference.results import StudyResults
from heldout.models.catalog import model_title, stack_members

_KEPT_TOGETHER = {
    "group": "Rows of one {group} were kept on one side of every split",
    "subject": "Rows of one subject were kept on one side of every split",
    "order": "Neighbouring rows were kept on one side of every split, in blocks",
    "copies": "Rows that were copies or near copies of each other were kept on one side of every split",
}


def methods(params: Params, table: Table, card: Card, results: StudyResults, versions: dict[str, str]) -> str:
    def named(column: Any) -> str:
        return title(table.schema.columns, find_column(table.schema.columns, column, "", ""))

    data, classes = params.data, results.classes
    outcome = (
        f"{card.label} = {classes[1]} ({card.class_counts[classes[1]]:,} events, {card.prevalence:.1%})"
        if len(classes) == 2
        else f"{card.label} ({len(classes)} classes)"
    )
    described = [f"{name} ({_classifier(params, own)})" for name, own in params.models.items()]
    sentences = [
        f"We predicted {outcome} from {card.features:,} variables in {results.rows:,} rows",
        *(
            [f"Zeros in {listing(map(named, data.zero_is_missing))} were treated as missing{_but_raw(params)}"]
            if data.zero_is_missing
            else []
        ),
        f"We {'compared' if len(described) > 1 else 'used'} {listing(described, most=len(described))}",
        _design(params, results, named(data.time) if data.time else ""),
    ]
    if table.groups is not None and table.grouped_by in _KEPT_TOGETHER:
        together = _KEPT_TOGETHER[table.grouped_by].format(group=named(data.group) if data.group else "group")
        sentences.append(f"{together} ({results.groups:,} groups)")
    if gaps := np.count_nonzero(np.isnan(table.values).any(axis=1)):
        sentences.append(
            f"Values were missing in {gaps:,} rows. Built-in models that cannot take gaps, and those with the step "
            "impute, got the median of the training rows in place of a missing number"
        )
    sentences += ["Any imputation, scaling, coding and tuning was learned from each split's training rows alone"]
    sentences += _inference(params, results)
    if card.external_counts:
        events = f" ({card.external_counts[classes[1]]:,} events)" if len(classes) == 2 else ""
        sentences.append(
            f"Each classifier was then fitted on all rows and scored once on {sum(card.external_counts.values()):,} "
            f"external rows{events}, which had no part in fitting or in choosing the best"
        )
    if results.subgroups:
        columns = dict.fromkeys(subgroup.column for subgroup in results.subgroups)
        sentences.append(
            f"Results are also given by {listing(columns)}, leaving out figures that rest on under ten rows"
        )
    software = listing(f"{name} {version}" for name, version in versions.items())
    return ". ".join([*sentences, f"We used heldout {__version__} (seed {params.split.seed}) with {software}."])


def _but_raw(params: Params) -> str:
    raw = [name for name, own in params.models.items() if own.input == "raw"]
    return f", except by {listing(raw)}" if raw else ""


def _classifier(params: Params, classifier: ModelEntry) -> str:
    model = classifier.model
    if not isinstance(model, str):
        parts = [" ".join(repr(model).split())]
    else:
        parts = [model_title(classifier, params.task)]
    members = [name for name, _ in stack_members(classifier, params.task)]
    parts += [f"its members were {listing(members, most=len(members))}"] if members else []
    parts += [f"{key} = {value}" for key, value in classifier.settings.items() if not (members and key == "of")]
    parts += [f"preprocessed by {listing(classifier.preprocess)}"] if classifier.preprocess else []
    parts += [f"without {listing(classifier.without)}"] if classifier.without else []
    if classifier.tune:
        grid = listing(f"{key} among {values}" for key, values in classifier.tune.items())
        parts.append(f"{grid} chosen by {METRICS[str(classifier.tune_metric)].title} on {classifier.folds} inner folds")
    return "; ".join(parts)


def _design(params: Params, results: StudyResults, time: str) -> str:
    if results.design == "periods":
        return f"They were tested on {results.trials} successive periods of {time}, each after training on earlier rows"
    if results.design == "groups":
        return f"The groups were held out in turn, in {results.trials} splits shared by all classifiers"
    kind = "stratified random" if params.split.stratify else "random"
    return (
        f"All were tested on the same {results.trials} {kind} splits, each holding out about "
        f"{results.test_rows / results.rows:.0%} of the rows"
    )


def _inference(params: Params, results: StudyResults) -> list[str]:
    basis = {
        "periods": "from the variation between periods",
        "groups": "from the variation between the held-out groups",
    }.get(results.design, f"from each {'group' if results.groups else 'row'}'s influence on the metric")
    threshold, two = params.score.threshold, len(results.classes) == 2
    sentences = [
        f"The primary metric was {METRICS[results.metric].title}, averaged over the splits"
        + ("" if two else ", with each class in turn as the event where the metric needs one"),
        f"95% intervals and paired tests were computed {basis}, allowing for overlapping training sets",
        f"Tests had Holm's correction, and a difference shown to lie within {results.rope:g} counted as equivalence",
        f"Rows with a probability above {threshold} were called positive"
        if two and threshold != "auto"
        else "Classes were assigned by each model's own rule, which for the built-in ones is the highest score (of two "
        "probabilities, the one above 0.5)",
    ]
    if results.corrected is not None:
        sentences.append("The best score was corrected for selection by bootstrap (Tsamardinos et al. 2018)")
    if any(result.calibration for result in results.results.values()):
        sentences.append("Calibration was assessed on held-out rows by its intercept, slope and a smooth curve")
    if any(result.importance for result in results.results.values()):
        sentences.append("A variable's importance is the fall in ROC AUC when it is permuted among held-out rows")
    return sentences
