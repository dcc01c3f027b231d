"""A methods paragraph for a paper, written from what ran."""

from typing import Any

import numpy as np

from heldout import __version__
from heldout.core.config import ColumnName, ModelEntry
from heldout.core.errors import listing
from heldout.core.privacy import count_text
from heldout.data.readers.names import find_column, title
from heldout.models.catalog import model_title, stack_members
from heldout.report.contents import Contents
from heldout.report.wording import capitalised, counted, number_format

_KEPT_TOGETHER = {
    "subject": "Rows of one subject",
    "order": "Blocks of neighbouring rows",
    "copies": "Rows that were copies or near copies of each other",
}


def methods(contents: Contents) -> str:
    """The data, the models, the cross-validation, the statistics and the software, in that order."""
    params = contents.params
    software = listing(f"{name} {version}" for name, version in contents.versions.items())
    sentences = [
        *_data(contents),
        *_models(contents),
        *_validation(contents),
        *_statistics(contents),
        *params.task.reporting.methods(contents),
        *_further_analyses(contents),
        f"We used heldout {__version__} (seed {params.split.seed}) with {software}.",
    ]
    return " ".join(sentences)


def _columns(contents: Contents, *columns: ColumnName) -> str:
    """Their names, where params.yaml may give positions."""
    names = contents.table.schema.columns
    return listing((title(names, find_column(names, column, "", "")) for column in columns), most=len(columns))


def _is_fitted(contents: Contents) -> bool:
    return any(result.fitted for result in contents.results.results.values())


def _data(contents: Contents) -> list[str]:
    card, data, table = contents.card, contents.params.data, contents.table
    sentences = [f"The outcome was {card.label}, in {card.rows:,} rows: {card.label_summary}."]
    if _is_fitted(contents):
        sentences.append(f"We predicted it from {counted(card.features, 'variable')}.")
        if texts := [feature.name for feature in table.schema.features if feature.is_text]:
            sentences.append(
                f"{listing(texts)} held free text. Where heldout encoded it, it used TF-IDF weights of words or of "
                "character n-grams, reduced by a truncated SVD for models that take no sparse input."
            )
        if data.zero_is_missing:
            raw = [name for name, entry in contents.params.models.items() if entry.input == "raw"]
            exception = f", except by {listing(raw)}" if raw else ""
            sentences.append(
                f"Zeros in {_columns(contents, *data.zero_is_missing)} were treated as missing{exception}."
            )
        if incomplete := int(np.isnan(table.values).any(axis=1).sum()):
            sentences.append(
                f"Some value was missing in {count_text(incomplete)} rows, which were kept. Where heldout imputed a "
                "number, it used the median of the training rows."
            )
    if data.weight:
        uses = "in fitting, in tuning and " if _is_fitted(contents) else ""
        sentences.append(f"Rows were weighted by {_columns(contents, data.weight)}, {uses}in every score.")
    return sentences + card.limitations


def _models(contents: Contents) -> list[str]:
    entries = contents.params.models
    sentences = [f"We compared {len(entries)} models."] if len(entries) > 1 else []
    sentences += [f'The model "{name}" was {_entry(contents, entry)}.' for name, entry in entries.items()]
    # What follows a note's first sentence is advice on which key to set, and no part of a paper.
    return sentences + [f"{note.split('. ')[0].removesuffix('.')}." for note in contents.fitting_notes]


def _entry(contents: Contents, entry: ModelEntry) -> str:
    """What a model is, and all that its entry sets."""
    if entry.column is not None:
        return f"a set of predictions made elsewhere, from the column {_columns(contents, entry.column)}"
    task = contents.params.task
    parts = [model_title(entry, task)]
    if members := stack_members(entry, task):
        # A member that is one of the study's own models is described there.
        names = [
            name if _is_listed(contents, name, member) else f"{name} ({_entry(contents, member)})"
            for name, member in members
        ]
        parts.append(f"its members were {listing(dict.fromkeys(names), most=len(names))}")
    parts += [f"{key} = {_one_line(value)}" for key, value in entry.settings.items() if not (members and key == "of")]
    parts += [f"preprocessing: {listing(entry.preprocess)}"] if entry.preprocess else []
    parts += [f"given only {_columns(contents, *entry.only)}"] if entry.only else []
    parts += [f"without {_columns(contents, *entry.without)}"] if entry.without else []
    if entry.tune:
        grid = listing(f"{key} among {_one_line(values)}" for key, values in entry.tune.items())
        metric = task.scoring.metric(contents.params.score, entry.tune_metric).title
        parts.append(f"{grid} chosen by {metric} in an inner {entry.folds}-fold cross-validation")
    return "; ".join(parts)


def _is_listed(contents: Contents, name: str, member: ModelEntry) -> bool:
    return contents.params.models.get(name) == member


def _one_line(value: Any) -> str:
    return " ".join(str(value).split())


def _validation(contents: Contents) -> list[str]:
    params, results, table = contents.params, contents.results, contents.table
    group = params.data.group
    together = _KEPT_TOGETHER.get(table.grouped_by) or f"Rows of one {_columns(contents, group) if group else 'group'}"
    if results.design == "fixed":
        grouping = [f"{together} counted as one group ({results.groups:,} groups)."] if results.groups else []
        return ["Each row was scored once, by the predictions as they were supplied.", *grouping]
    if params.split.column is not None:
        design = (
            f"cross-validation on the {results.trials} folds in the column {_columns(contents, params.split.column)}"
        )
    elif params.data.time is not None:
        periods = f"{counted(results.trials, 'successive period')} of {_columns(contents, params.data.time)}"
        design = f"forward validation: they were tested on {periods}, each after training on earlier rows only"
    elif results.design == "groups":
        design = f"cross-validation that held out the groups in turn, in {results.trials} splits"
    else:
        splits = counted(results.trials, "stratified random split" if params.split.stratify else "random split")
        design = f"cross-validation on the same {splits}, each holding out about {results.test_share:.0%} of the rows"
    sentences = [f"All models were assessed by {design}."]
    if results.groups is not None:
        sentences.append(f"{together} were kept on one side of every split ({results.groups:,} groups).")
    if _is_fitted(contents):
        sentences.append("To prevent data leakage, all preprocessing and tuning used each split's training rows alone.")
    return sentences


def _statistics(contents: Contents) -> list[str]:
    results = contents.results
    metric, is_fixed = results.titles[results.metric], results.design == "fixed"
    if _is_users_metric(contents):
        better = "higher" if results.metrics[results.metric].direction > 0 else "lower"
        metric += f", a function of our own on which {better} is better"
    sentences = [
        f"The primary metric was {metric}{'' if is_fixed else ', averaged over the splits'}.",
        _intervals(contents),
    ]
    if len(results.results) == 1:
        return sentences
    sentences.append(
        "At the 5% level, models were ruled out by multiple comparisons with the best (Hsu 1984), and the leader was "
        "called the best if it beat each other model in a two-sided test (Hung and Fithian 2019). Tests of all pairs "
        f"had Holm's correction. Differences within {number_format(results)(results.rope)} were taken to be "
        "unimportant: we recommend the first model listed that was within that margin of the leader and not ruled out."
    )
    if results.reference:
        sentences.append(f"Each other model was also tested against {results.reference}, with Holm's correction.")
    if results.corrected is not None:
        sentences.append(
            "The best score was corrected for selection by heldout's own normal approximation to the bias "
            "correction of Tsamardinos et al. (2018)."
        )
    return sentences


def _is_users_metric(contents: Contents) -> bool:
    """Whether score.metric is a function, a scorer or an import path."""
    metric = contents.params.score.metric
    return not isinstance(metric, str) or "." in metric


def _intervals(contents: Contents) -> str:
    """What `inference.variance.variance_of` does for this study's design."""
    results = contents.results
    influence = f"each {'group' if results.groups else 'row'}'s influence on the metric"
    if _is_users_metric(contents):
        influence += " (by a grouped jackknife)"
    if results.design == "fixed":
        return f"The 95% confidence intervals and paired tests rest on {influence}."
    if results.design != "random":
        influence += f" or on the variation between the {results.design}, whichever gave the wider interval"
    return (
        "The 95% confidence intervals and paired tests use heldout's own variance estimator for cross-validation, "
        f"which is checked by simulation and not peer reviewed. It rests on {influence}, with an allowance for the "
        "variation that comes from training."
    )


def _further_analyses(contents: Contents) -> list[str]:
    results, card, sentences = contents.results, contents.card, []
    measured = [name for name in results.ranking if results.results[name].importance]
    if measured and (metric := results.results[measured[0]].importance_metric):
        record = contents.records[measured[0]]
        rows = (
            f"a sample of {record.importance_rows:,} test rows per split" if record.importance_note else "the test rows"
        )
        sentences.append(
            f"A variable's importance is how much {results.titles[metric]} worsened when it was permuted among {rows}."
        )
    if columns := dict.fromkeys(subgroup.column for subgroup in results.subgroups):
        sentences.append(f"Results are also given by {listing(columns)}, without figures that rest on under ten rows.")
    if results.external:
        opening = "each model was then fitted on all rows and" if _is_fitted(contents) else "the predictions were also"
        sentences.append(
            f"{capitalised(opening)} scored once on {count_text(card.external_rows)} external rows, which had no part "
            f"in choosing among them. The outcome in those rows: {card.external_label_summary}."
        )
        sentences += contents.params.task.reporting.external_cautions(results.external, contents.recommended)
    return sentences
