"""The sections of the page, in order, with the sentences that say how to read them."""

import dataclasses
from typing import Any

import yaml

from heldout.core.config import Params
from heldout.core.errors import listing
from heldout.inference.results import StudyResults
from heldout.report import learned, tables
from heldout.report.blocks import Block, Picture, Section, Text, TextTable, heading, note, side_by_side
from heldout.report.contents import Contents
from heldout.report.methods import methods
from heldout.report.wording import counted, number_format

_MOST_SHIFTS = 8
_LEARNING_CURVE = "A model whose score is still improving at the right would gain from more rows."


def sections(contents: Contents) -> list[Section]:
    """All that follows the verdict: first the open sections, then the folded ones."""
    found = [
        _leaderboard(contents),
        _reference(contents),
        _external(contents),
        _periods(contents),
        _subgroups(contents),
        Section("Would more rows help?", [Picture("learning_curve", _LEARNING_CURVE)]),
        Section("Methods, to paste into a paper", [Text(methods(contents))], folded=True),
        _participants(contents),
        _all_pairs(contents),
        _more_metrics(contents),
        *contents.params.task.reporting.sections(contents),
        *learned.columns_that_matter(contents),
        *learned.equations(contents),
        learned.each_model(contents),
        _data_and_params(contents),
    ]
    return sorted(filter(None, found), key=lambda section: section.folded)


def _leaderboard(contents: Contents) -> Section:
    results, reporting = contents.results, contents.params.task.reporting
    shown = number_format(results)
    notes = [
        "The small figures under a score are its 95% confidence interval: a range that holds the true score in about "
        f"95 of 100 such studies. The baseline ignores the features, and {reporting.baseline}.",
        " ".join(reporting.meanings[key] for key in tables.main_metrics(contents) if key in reporting.meanings),
    ]
    if len(results.results) > 1:
        notes.append(
            "The gap is how far a model is behind the best of the others, so the leader's is negative. A model is "
            '"best" if it is significantly better than all others, which means by more than chance would explain. It '
            f'is "equivalent" if it is shown to be within {shown(results.rope)} of the best (set by score.rope), '
            '"ruled out" if another is significantly better, and otherwise a "contender".'
        )
    if results.corrected is not None:
        notes.append(
            "The best of several scores owes something to luck. Without it, the leader's "
            f"{results.titles[results.metric]} would be about {shown(results.corrected)}."
        )
    if contents.recommended != contents.leader:
        notes.append(f"heldout predicts and exports with the leader, {contents.leader}, unless you name another model.")
    return Section("Leaderboard", [tables.leaderboard(contents, results), *map(note, notes)])


def _reference(contents: Contents) -> Section | None:
    results = contents.results
    if not results.against_reference:
        return None
    blocks: list[Block] = [tables.against_reference(contents, results)]
    if results.external:
        blocks += [heading("On the external table"), tables.against_reference(contents, results.external)]
    blocks.append(note("The verdicts allow for the number of models that are compared with the reference."))
    return Section(f"Does any model beat {results.reference}?", blocks)


def _external(contents: Contents) -> Section | None:
    external, shifts = contents.results.external, contents.card.shifts
    if not external:
        return None
    lead = f"The rows of {contents.params.data.external} had no part in fitting or choosing a model."
    shifted = "No feature differs much between the two tables."
    if shifts:
        changes = listing(
            (f"{shift.feature} ({shift.change}, by {shift.size:.1f} standard deviations)" for shift in shifts),
            _MOST_SHIFTS,
        )
        shifted = f"These features differ from the study's table: {changes}."
    own_blocks = contents.params.task.reporting.external_blocks(contents)
    return Section(
        "On the external table", [note(lead), tables.leaderboard(contents, external), Text(shifted), *own_blocks]
    )


def _periods(contents: Contents) -> Section | None:
    if not contents.results.periods:
        return None
    caption = "Each period is predicted from the rows before it. The band is the leader's 95% confidence interval."
    return Section(f"{contents.recommended} by period", [Picture("periods", caption), tables.periods(contents)])


def _subgroups(contents: Contents) -> Section | None:
    def of(side: StudyResults) -> list[Block]:
        hidden = [f"{counted(count, 'level')} of {column}" for column, count in side.suppressed.items()]
        remarks = [note(f"Not shown, for having fewer than ten rows: {listing(hidden)}.")] if hidden else []
        return [tables.subgroups(contents, side), *remarks]

    results = contents.results
    if not (results.subgroups or results.suppressed):
        return None
    blocks = of(results)
    if results.external and results.external.subgroups:
        blocks += [heading("On the external table"), *of(results.external)]
    dashes = "A dash stands for a figure that is undefined, or rests on fewer than ten rows."
    return Section(
        f"{contents.recommended} by subgroup", [*blocks, note(f"{dashes} plots/subgroups.csv has every model.")]
    )


def _participants(contents: Contents) -> Section | None:
    if not contents.card.participants:
        return None
    header, *rows = contents.card.participants
    dashes = note("A dash hides a figure that rests on fewer than ten rows, or from which one could be worked out.")
    return Section("Participants", [TextTable([contents.card.label, *header[1:]], rows), dashes], folded=True)


def _all_pairs(contents: Contents) -> Section | None:
    results = contents.results
    if len(results.results) == 1:
        return None
    lead = (
        "Each cell compares the row's model with the column's: \u25b2 significantly better, \u25bc significantly "
        f"worse, = equivalent (shown to be within {number_format(results)(results.rope)}), or ? cannot tell. A figure "
        "is the row's score minus the column's. These verdicts are stricter than the standings, because they allow "
        "for testing every pair (Holm's correction), where the standings only compare each model with the best. "
        "plots/comparisons.csv has every metric."
    )
    blocks: list[Block] = [note(lead), tables.all_pairs(contents, results)]
    if results.external:
        blocks += [heading("On the external table"), tables.all_pairs(contents, results.external)]
    return Section("Pair by pair", blocks, folded=True)


def _more_metrics(contents: Contents) -> Section:
    results, meanings = contents.results, contents.params.task.reporting.meanings
    overlap = "Two intervals can overlap although the models really differ. The gaps decide that."
    spread = "One dot for each trial. Their spread is how far a single split into training and test rows can mislead."
    blocks: list[Block] = [
        side_by_side(Picture("leaderboard", overlap), Picture("trials", spread) if results.trials > 1 else None)
    ]
    blocks += tables.other_metrics(contents, results)
    others = [key for key in results.titles if key in meanings and key not in tables.main_metrics(contents)]
    blocks.append(note(" ".join(meanings[key] for key in others)))
    if results.external:
        blocks += [
            heading("On the external table"),
            Picture("external"),
            *tables.other_metrics(contents, results.external),
        ]
    return Section("More scores", blocks, folded=True)


def _data_and_params(contents: Contents) -> Section:
    lines = filter(None, [contents.card.about, *contents.card.describe()])
    return Section("Data and params", [*map(Text, lines), Text(_params_text(contents.params), "code")], folded=True)


def _params_text(params: Params) -> str:
    """The values in force, defaults included, as params.yaml would hold them."""

    def given(section: Any) -> dict[str, Any]:
        values = dict(vars(section))
        if not values.get("tune", True):
            del values["folds"]
        values |= values.pop("settings", {})
        return {key: value for key, value in map(_as_yaml, values.items()) if value not in (None, [], {})}

    content = {
        "dataset": params.dataset,
        "datasets": {params.dataset: given(params.data)},
        "split": given(params.split),
        params.task.models_key: {name: given(entry) for name, entry in params.models.items()},
        "score": given(params.score),
    }
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000)


def _as_yaml(value: Any) -> Any:
    """With each object from `compare`, such as an estimator or a function, as its text."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return dict(map(_as_yaml, value.items()))
    if isinstance(value, list | tuple):
        return [_as_yaml(item) for item in value]
    if value is None or type(value) in (str, bool, int, float):
        return value
    return getattr(value, "__name__", None) or " ".join(repr(value).split())
