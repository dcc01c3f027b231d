"""Sentences on whether a model's score carries over: to external rows, to later periods, and to every subgroup."""

import itertools
from statistics import NormalDist

from heldout.core.privacy import count_text
from heldout.inference.intervals import ALPHA, NORMAL_QUANTILE, Estimate, independent_change
from heldout.inference.results import StudyResults
from heldout.report.wording import number_format

_FEW_PERIODS = 3


def on_external(results: StudyResults, name: str) -> str:
    """Whether the model, chosen without the external table, scores there what the study led one to expect."""
    assert results.external is not None
    metric, shown = results.metrics[results.metric], number_format(results)
    here, there = (side.results[name].estimates[results.metric] for side in (results, results.external))
    if there.value is None or here.value is None:
        return f"{name} has no score for {metric.title} on the external rows: their labels do not vary enough."
    # The part of the study's score that came from picking the best model was never expected to last.
    luck = 0 if results.corrected is None else max(0, metric.direction * (here.value - results.corrected))
    gain, least, most = (figure + luck for figure in _gain(here, there, metric.direction))
    if least >= -results.rope:
        outcome = "that score held"
    elif most < 0:
        outcome = f"that score did not hold, and is {shown.size(gain)} worse than expected"
    elif gain >= -results.rope:
        outcome = f"that score held, though a loss of up to {shown.size(least)} is possible"
    else:
        outcome = f"that is {shown.size(gain)} worse than expected, but it could be chance"
    score = f"{name} has {metric.title} {shown.estimate(there)}"
    return f"On the {count_text(results.external.rows)} external rows, {score}: {outcome}."


def beaten_on_external(results: StudyResults, name: str) -> list[str]:
    """The external rows have no say in the recommendation, so it matters when they disagree with it."""
    if results.external is None or (standing := results.external.results[name].standing).verdict != "ruled out":
        return []
    best, gap = results.external.ranking[0], number_format(results).size(standing.gap.value or 0)
    return [f"Caution: on the external rows, {best} is significantly better than {name}, by {gap}."]


def on_periods(results: StudyResults, name: str) -> list[str]:
    """Whether the periods are too few, and whether the model's score changed from the first to the last."""
    if results.design != "periods":
        return []
    metric, shown, sentences = results.metrics[results.metric], number_format(results), []
    if results.trials <= _FEW_PERIODS:
        periods = "one later period" if results.trials == 1 else f"{results.trials} later periods"
        sentences.append(f"The models were tested on only {periods}, which says little about how scores vary in time.")
    scores = [period.estimates[name][results.metric] for period in results.periods]
    scores = [score for score in scores if score.value is not None]
    if len(scores) > 1:
        _, least, most = _gain(scores[0], scores[-1], metric.direction)
        if most < 0 or least > 0:
            sentences.append(
                f"{name} got {'worse' if most < 0 else 'better'} over time: {metric.title} {shown(scores[0].value)} in "
                f"the first period and {shown(scores[-1].value)} in the last."
            )
    return sentences


def on_subgroups(results: StudyResults, name: str) -> list[str]:
    """For each column, the two levels between which the model's score differs most clearly, if significantly."""
    metric, shown, sentences = results.metrics[results.metric], number_format(results), []
    for column, subgroups in itertools.groupby(results.subgroups, key=lambda subgroup: subgroup.column):
        scores = {subgroup.level: subgroup.estimates[name][results.metric] for subgroup in subgroups}
        z_scores = {}
        for worse, better in itertools.permutations([level for level in scores if scores[level].low is not None], 2):
            gain, least, _ = _gain(scores[worse], scores[better], metric.direction)
            z_scores[worse, better] = NORMAL_QUANTILE * gain / (gain - least) if gain > least else 0
        # Bonferroni's correction, over this column's pairs of levels.
        if z_scores and max(z_scores.values()) > -NormalDist().inv_cdf(ALPHA / len(z_scores)):
            worse, better = max(z_scores, key=z_scores.__getitem__)
            sentences.append(
                f"The {metric.title} of {name} differs by {column}: {shown(scores[better].value)} for {better} and "
                f"{shown(scores[worse].value)} for {worse}."
            )
    return sentences


def _gain(before: Estimate, after: Estimate, direction: int) -> tuple[float, float, float]:
    """The change for the better between two independent estimates, and the two ends of its confidence interval."""
    change = independent_change(before, after)
    least, most = sorted(direction * (end or 0) for end in (change.low, change.high))
    return direction * (change.value or 0), least, most
