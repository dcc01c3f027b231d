"""Sentences on whether the leader's score carries over: to external rows, to later periods, and to every subgroup."""

import itertools
import math
from statistics import NormalDist

from heldout.inference.intervals import Estimate
from heldout.inference.metrics import METRICS
from heldout.inference.noise import ALPHA, NORMAL_QUANTILE
from heldout.inference.results import StudyResults

_FEW_PERIODS = 3


def on_external(study: StudyResults, leader: str) -> list[str]:
    """Whether the leader, chosen without the external table, scores there what the study led one to expect."""
    assert study.external is not None
    metric = METRICS[study.metric]
    here, there = (side.results[leader].estimates[study.metric] for side in (study, study.external))
    if there.value is None or here.value is None:
        return [f"The external rows leave {metric.title} undefined: they hold one class only."]
    luck = 0 if study.corrected is None else metric.direction * (here.value - study.corrected)
    gain, least, most = (figure + luck for figure in _gain(here, there, metric.direction))
    if least >= -study.rope:
        outcome = "its score held"
    elif most < 0:
        outcome = f"its score did not hold, and is {-gain:.3f} worse than expected"
    elif gain >= -study.rope:
        outcome = f"its score held, though a loss of up to {-least:.3f} is not ruled out"
    else:
        outcome = f"that is {-gain:.3f} worse than expected, within chance, so these rows cannot tell whether it held"
    return [f"On the {study.external.rows:,} external rows, {leader} has {metric.title} {there:.3f}: {outcome}."]


def on_periods(study: StudyResults, leader: str) -> list[str]:
    """How the trials ran along time, and whether the leader's score changed from the first period to the last."""
    if study.design != "periods":
        return []
    metric = METRICS[study.metric]
    sentences = [f"Each trial trained on earlier rows and tested on a later period, {study.trials} in all."]
    if study.trials <= _FEW_PERIODS:
        sentences.append("So few periods say little about how much the score changes from one to the next.")
    scores = [own for period in study.periods if (own := period.estimates[leader][study.metric]).value is not None]
    if len(scores) > 1:
        _, least, most = _gain(scores[0], scores[-1], metric.direction)
        if most < 0 or least > 0:
            sentences.append(
                f"{leader} got {'worse' if most < 0 else 'better'} over time: {metric.title} {scores[0].value:.3f} in "
                f"the first period and {scores[-1].value:.3f} in the last."
            )
    return sentences


def on_subgroups(study: StudyResults, leader: str) -> list[str]:
    """For each column, the two levels between which the leader's score differs most clearly, if beyond chance."""
    metric, sentences = METRICS[study.metric], []
    for column, subgroups in itertools.groupby(study.subgroups, key=lambda subgroup: subgroup.column):
        scores = {subgroup.level: subgroup.estimates[leader][study.metric] for subgroup in subgroups}
        errors_apart = {}
        for worse, better in itertools.permutations([level for level in scores if scores[level].value is not None], 2):
            gain, least, _ = _gain(scores[worse], scores[better], metric.direction)
            errors_apart[worse, better] = NORMAL_QUANTILE * gain / (gain - least)
        # Bonferroni's correction, over this column's pairs of levels.
        if errors_apart and max(errors_apart.values()) > -NormalDist().inv_cdf(ALPHA / len(errors_apart)):
            worse, better = max(errors_apart, key=errors_apart.__getitem__)
            sentences.append(
                f"The {metric.title} of {leader} differs by {column}: {scores[better].value:.3f} for {better} and "
                f"{scores[worse].value:.3f} for {worse}."
            )
    return sentences


def _gain(before: Estimate, after: Estimate, direction: int) -> tuple[float, float, float]:
    """The change for the better between two independent estimates, with its interval (Newcombe's square and add)."""
    (old, old_low, old_high), (new, new_low, new_high) = (
        (side.value or 0, side.low or 0, side.high or 0) for side in (before, after)
    )
    change = new - old
    ends = change - math.hypot(new - new_low, old_high - old), change + math.hypot(new_high - new, old - old_low)
    least, most = sorted(direction * end for end in ends)
    return direction * change, least, most
