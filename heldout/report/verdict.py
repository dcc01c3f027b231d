"""A study's outcome in plain sentences: which model to use, and the most that choosing it could cost.

The usual verdict has three lines. Every further line is there only when it could change what the reader does.
"""

from heldout.core.errors import listing
from heldout.core.task import Task
from heldout.data.card import Card
from heldout.inference.comparisons import FEWEST_GROUPS, allows_verdicts
from heldout.inference.results import StudyResults
from heldout.inference.standings import Recommendation
from heldout.report.generalisation import on_external, on_periods, on_subgroups
from heldout.report.wording import agreeing, number_format

_MOST_NAMED = 4  # models in one list; the leaderboard has them all


def verdict(task: Task, results: StudyResults, card: Card) -> list[str]:
    """The verdict's lines, the most important first."""
    choice, title = results.recommended, results.titles[results.metric]
    if choice is None:
        return [f"No model has a score for {title} on these test rows. Choose another score.metric.", *card.caveats]
    lines = [
        *_advice(results, choice),
        *(f"Caution: {caveat}" for caveat in card.caveats),
        *task.reporting.cautions(results, choice.name),
        *_on_the_reference(results),
        *_on_other_metrics(results, choice),
        *_on_selection(results, choice.name),
        *_on_models_without_a_score(results),
        *on_periods(results, choice.name),
        *on_subgroups(results, choice.name),
    ]
    if results.external:
        lines.append(" ".join([on_external(results, choice.name), *_on_external_rivals(results.external, choice.name)]))
        lines += [f"Caution: {caution}" for caution in task.reporting.external_cautions(results.external, choice.name)]
        lines += _on_the_reference(results.external, " on the external rows")
    return lines


def _advice(results: StudyResults, choice: Recommendation) -> list[str]:
    """The opening lines. They recommend nothing where the study cannot support it."""
    leader, scored = results.ranking[0], _scored_models(results)
    if not allows_verdicts(results.design, results.trials):
        return [
            f"There is no verdict: {results.groups} groups are too few to show how much the score varies from one "
            f"group to the next. That takes at least {FEWEST_GROUPS} held out in turn.",
            f"{leader} {_tops(results)}: {_score(results, leader)}.",
        ]

    beating = [
        pair.first for pair in results.against_baseline if (pair.metric, pair.verdict) == (results.metric, "better")
    ]
    baseline_score = number_format(results)(results.baseline[results.metric].value)
    baseline = f"the baseline, which ignores the features and gets {baseline_score}"
    if len(scored) == 1:
        beats = "is significantly better than" if beating else "is not shown to beat"
        return [f"{leader} has {_score(results, leader)}.", f"It {beats} {baseline}."]
    if not beating:
        return [
            f"Use none of these yet: no model is shown to beat {baseline}.",
            f"{leader} {_tops(results)}: {_score(results, leader)}.",
        ]

    lines = [f"Use {choice.name}: {_score(results, choice.name)}.", _cost(results, choice), _rest(results, choice)]
    if choice.name not in beating:
        lines.append(f"Caution: {choice.name} is not shown to beat {baseline}.")
    if choice.rows_needed:
        groups = f" in {choice.groups_needed:,} groups" if choice.groups_needed else ""
        lines.append(
            f"More data could change this choice: it would take about {choice.rows_needed:,} rows{groups} to tell."
        )
    if results.design == "groups":
        lines.append(f"With only {results.groups} groups to hold out, the study can show only large differences.")
    return [line for line in lines if line]


def _scored_models(results: StudyResults) -> list[str]:
    """Those that have the study's metric, best first."""
    return [name for name in results.ranking if results.results[name].estimates[results.metric].value is not None]


def _score(results: StudyResults, name: str) -> str:
    estimate = results.results[name].estimates[results.metric]
    return f"{results.titles[results.metric]} {number_format(results).estimate(estimate)}"


def _tops(results: StudyResults) -> str:
    return "scores highest" if results.metrics[results.metric].direction > 0 else "scores best"


def _gap(results: StudyResults, name: str) -> str:
    return number_format(results).size(results.results[name].standing.gap.value or 0)


def _cost(results: StudyResults, choice: Recommendation) -> str:
    """How far the recommended model could be behind the best: the upper end of its gap's confidence interval."""
    leader, runner_up = results.ranking[:2]
    standing, gap = results.results[choice.name].standing, _gap(results, choice.name)
    most = number_format(results).size(choice.most_cost or 0)
    at_worst = f"at worst, {choice.rival} is better by {most}"
    if choice.name != leader:
        bound = f", and by {most} at most" if choice.rival == leader else f"; {at_worst}"
        opening = f"{leader} {_tops(results)}, but only by {gap}" if standing.gap.value else f"{leader} scores the same"
        return f"{opening}{bound}. Of models this close, the one listed first is recommended."
    if standing.verdict == "best" or not choice.most_cost:
        return f"It leads {runner_up} by {gap}, which is significant (more than chance would explain)."
    if not standing.gap.value:
        return f"{runner_up} scores the same; {at_worst}."
    return f"It leads {runner_up} by {gap}, which is not significant (it could be chance); {at_worst}."


def _rest(results: StudyResults, choice: Recommendation) -> str:
    """The standings of the models that the first two lines leave open."""
    standings = {name: results.results[name].standing.verdict for name in results.ranking if name != choice.name}
    named = (results.ranking[0], choice.rival)
    close = [
        name for name, standing in standings.items() if standing in ("contender", "equivalent") and name not in named
    ]
    behind = [
        f"{name} ({_gap(results, name)} behind)" for name, standing in standings.items() if standing == "ruled out"
    ]
    lists = {"Ruled out": behind, "Also close": close}
    return " ".join(f"{opening}: {listing(names, _MOST_NAMED)}." for opening, names in lists.items() if names)


def _on_the_reference(results: StudyResults, where: str = "") -> list[str]:
    """Whether any model beats score.reference."""
    shown, direction = number_format(results), results.metrics[results.metric].direction
    pairs = [
        pair for pair in results.against_reference if pair.metric == results.metric and pair.difference is not None
    ]
    if not pairs or not allows_verdicts(results.design, results.trials):
        return []
    pairs.sort(key=lambda pair: results.ranking.index(pair.first))
    reference = f"the reference, {results.reference}{where and ','}{where}"
    if winners := [
        f"{pair.first} (by {shown.size(pair.difference or 0)})" for pair in pairs if pair.verdict == "better"
    ]:
        return [f"{listing(winners, _MOST_NAMED)} significantly {agreeing(winners, 'beats', 'beat')} {reference}."]
    gains = {pair.first: max(direction * (end or 0) for end in (pair.low, pair.high)) for pair in pairs}
    hope = max(gains, key=gains.__getitem__)
    at_best = f" At best, {hope} is better by {shown.size(gains[hope])}." if gains[hope] > 0 else ""
    return [f"No model is shown to beat {reference}.{at_best}"]


def _on_other_metrics(results: StudyResults, choice: Recommendation) -> list[str]:
    """A model that the study's metric does not rule out may be clearly better by another."""
    if not choice.clear_gains:
        return []
    gain = choice.clear_gains[0]
    theirs, ours = (
        number_format(results, gain.metric)(results.results[name].estimates[gain.metric].value)
        for name in (gain.first, gain.second)
    )
    title = results.titles[gain.metric]
    return [f"If {title} matters to you, {gain.first} is significantly better there: {theirs} against {ours}."]


def _on_selection(results: StudyResults, name: str) -> list[str]:
    """The best of several scores owes something to luck. That is worth a line once it is half of `rope` or more."""
    score, shown = results.results[name].estimates[results.metric].value, number_format(results)
    if results.corrected is None or score is None or shown(score) == shown(results.corrected):
        return []
    if results.metrics[results.metric].direction * (score - results.corrected) < results.rope / 2:
        return []
    count = len(_scored_models(results))
    return [f"Picking the best of {count} models flatters it: expect about {shown(results.corrected)} on new data."]


def _on_models_without_a_score(results: StudyResults) -> list[str]:
    scored, metric = _scored_models(results), results.metrics[results.metric]
    unscored = [name for name in results.results if name not in scored]
    if not unscored:
        return []
    subject = f"{listing(unscored)} {agreeing(unscored, 'has', 'have')}"
    return [f"{subject} no score for {metric.title}, which needs {metric.needs}."]


def _on_external_rivals(external: StudyResults, name: str) -> list[str]:
    if external.results[name].standing.verdict != "ruled out":
        return []
    return [f"There, {external.ranking[0]} is significantly better, by {_gap(external, name)}."]
