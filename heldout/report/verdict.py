"""A study's outcome in plain words, and as a short table."""

from collections.abc import Sequence

import numpy as np

from heldout.core.errors import listing
from heldout.inference.comparisons import FEWEST_GROUPS, Comparison, allows_verdicts
from heldout.inference.intervals import Estimate
from heldout.inference.metrics import METRICS
from heldout.inference.noise import NORMAL_QUANTILE, quantile
from heldout.inference.results import StudyResults
from heldout.report.generalisation import on_external, on_periods, on_subgroups

# A gap is found four times in five once it is this many times its interval's reach: (1.96 + 0.84) / 1.96.
_REACHES_TO_SETTLE = 1.43


def verdict(study: StudyResults) -> list[str]:
    """Sentences, the most important first."""
    title = METRICS[study.metric].title
    ranked = [name for name in study.ranking if study.results[name].estimates[study.metric].value is not None]
    if not ranked:
        return [f"No classifier has a {title} on these test rows. Choose another score.metric."]
    leader, *others = ranked
    sentences = [*_on_the_leader(study, leader, bool(others)), *_on_the_design(study)]
    if allows_verdicts(study.design, study.trials):
        sentences += [*_on_its_rivals(study, leader, others), *_on_the_baseline(study, ranked)]
    if study.external:
        sentences += on_external(study, leader)
        sentences += [f"There, {_joined(found)}." for found in [_standing(study.external, leader, others)] if found]
    sentences += [*on_periods(study, leader), *on_subgroups(study, leader)]
    for label, name in enumerate(study.classes):
        if stuck := [key for key in study.results if key != leader and study.results[key].only_class == label]:
            sentences.append(f"{listing(stuck)} only ever {_verb(stuck, 'predicts', 'predict')} {name}.")
    if unranked := [name for name in study.results if name not in ranked]:
        sentences.append(
            f"{listing(unranked)} {_verb(unranked, 'gives', 'give')} no {METRICS[study.metric].needs}, so no {title}."
        )
    if study.untested:
        sentences.append(f"Too few rows to test, and left out of the averages: class {listing(study.untested)}.")
    return sentences


def _on_the_leader(study: StudyResults, leader: str, has_rivals: bool) -> list[str]:
    result, title = study.results[leader], METRICS[study.metric].title
    estimate = result.estimates[study.metric]
    opening = f"{leader} leads on {title} with {estimate:.3f}" if has_rivals else f"{leader} has {title} {estimate:.3f}"
    if result.only_class is None:
        sentences = [f"{opening}."]
    else:
        sentences = [f"{opening}, but it only ever predicts {study.classes[result.only_class]}."]
        best = study.ranking_on("roc_auc")[0]
        if METRICS[study.metric].needs != "decisions":
            sentences.append("To act on its scores, choose a score.threshold.")
        if study.metric != "roc_auc" and (auc := study.results[best].estimates["roc_auc"]).value is not None:
            sentences.insert(1, f"On ROC AUC, which needs no threshold, {best} leads with {auc:.3f}.")
    if study.corrected is not None:
        sentences.append(f"Corrected for being the best of several, expect {title} {study.corrected:.3f} of {leader}.")
    return sentences


def _on_the_design(study: StudyResults) -> list[str]:
    if not allows_verdicts(study.design, study.trials):
        return [
            f"With only {study.groups} groups, held out in {study.trials} trials, there is no verdict: so few cannot "
            f"show how much groups differ. That takes {FEWEST_GROUPS} or more held out in turn."
        ]
    if study.design == "groups":
        return [f"Each of only {study.groups} groups was held out once. So few can show only large differences."]
    return []


def _pairs_of(study: StudyResults, leader: str) -> dict[str, Comparison]:
    """The leader's comparisons on the study's metric, by rival."""
    return {
        pair.second if pair.first == leader else pair.first: pair
        for pair in study.comparisons
        if pair.metric == study.metric and leader in (pair.first, pair.second)
    }


def _standing(study: StudyResults, leader: str, others: list[str]) -> list[str]:
    """Clauses on how the leader stands to each of the others."""
    opposite = {"better": "worse", "worse": "better"}
    verdicts = {
        rival: pair.verdict if pair.first == leader else opposite.get(pair.verdict, pair.verdict)
        for rival, pair in _pairs_of(study, leader).items()
    }
    wordings = {
        "worse": "is worse than",
        "cannot tell": "cannot be told from",
        "equivalent": "is practically equivalent to",
        "better": "is better than",
    }
    rivals = {kind: [name for name in others if verdicts[name] == kind] for kind in wordings}
    return [f"{wordings[kind]} {listing(names, most=len(names))}" for kind, names in rivals.items() if names]


def _joined(clauses: list[str]) -> str:
    return "; ".join(f"it {clause}" for clause in clauses)


def _on_its_rivals(study: StudyResults, leader: str, others: list[str]) -> list[str]:
    sentences = [f"It {clause}." for clause in _standing(study, leader, others)]
    pairs = _pairs_of(study, leader)
    open_rivals = [name for name in others if pairs[name].verdict == "cannot tell"]
    if close := [name for name in open_rivals if pairs[name].excludes_zero]:
        count = len(others) * (len(others) + 1) // 2
        sentences.append(
            f"The interval of its lead over {listing(close)} excludes 0, but among {count} pairs one often does so "
            "by chance, and the verdict allows for that (Holm's correction)."
        )
    if open_rivals:
        sentences += _on_the_rows_needed(study, open_rivals[0], pairs[open_rivals[0]])
    return sentences


def _on_the_rows_needed(study: StudyResults, rival: str, pair: Comparison) -> list[str]:
    """An interval shrinks with the root of the rows. It must come to exclude 0, or to lie within `rope`."""
    if pair.difference is None or pair.low is None or pair.high is None:
        return []
    gap, reach = abs(pair.difference), (pair.high - pair.low) / 2
    room = max(gap, study.rope - gap)
    if not room:
        return []
    growth = max((_REACHES_TO_SETTLE * reach / room) ** 2, 1.5)
    in_groups = study.groups is not None and 2 * study.groups <= study.rows
    if in_groups and study.design == "groups":
        # Much of the reach is then the t quantile of so few groups, which more groups would bring down too.
        growth = max(growth * (NORMAL_QUANTILE / float(quantile(np.asarray(study.trials - 1)))) ** 2, 1.5)
    needed = f"{_roughly(study.rows * growth)} rows"
    if in_groups:
        needed += f" in {_roughly((study.groups or 0) * growth)} groups"
    aim = f"a gap the size of that to {rival}" if room == gap else f"whether it is equivalent to {rival}"
    return [f"To settle {aim} ({gap:.3f} apart) would take roughly {needed}."]


def _roughly(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}"


def _on_the_baseline(study: StudyResults, ranked: list[str]) -> list[str]:
    gains = {pair.first: pair for pair in study.against_baseline if pair.metric == study.metric}
    failing = [name for name in ranked if gains[name].verdict != "better"]
    floor = f"always answering the commonest class ({study.baseline[study.metric].value:.3f})"
    if not failing:
        return [f"{'Every classifier' if len(ranked) > 1 else 'It'} beats {floor}."]
    if len(failing) == len(ranked) > 1:
        sentences = [f"No classifier is shown to beat {floor}."]
    else:
        sentences = [f"{listing(failing, len(failing))} {_verb(failing, 'is', 'are')} not shown to beat {floor}."]
    if close := [name for name in failing if gains[name].verdict == "cannot tell" and gains[name].excludes_zero]:
        sentences.append(
            f"For {listing(close)} the interval of the difference from it excludes 0, but not once the verdict allows "
            f"for testing {len(ranked)} classifiers (Holm's correction)."
        )
    return sentences


def _verb(subjects: Sequence[str], singular: str, plural: str) -> str:
    return singular if len(subjects) == 1 else plural


def leaderboard(study: StudyResults) -> list[list[str]]:
    """Rows of text, starting with the header."""
    others = [metric for metric in ("accuracy", "balanced_accuracy", "roc_auc", "brier") if metric != study.metric]

    def cells(estimates: dict[str, Estimate], with_interval: bool) -> list[str]:
        first, *rest = (f"{Estimate(estimates[key].value):.3f}" for key in [study.metric, *others])
        own = estimates[study.metric]
        return [first, f"{own.low:.3f} to {own.high:.3f}" if with_interval and own.low is not None else "-", *rest]

    return [
        ["classifier", study.metric, "95% interval", *others],
        *([name, *cells(study.results[name].estimates, True)] for name in study.ranking),
        ["(baseline)", *cells(study.baseline, False)],
    ]
