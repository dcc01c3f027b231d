"""A study's outcome in plain sentences: which model to use, and the most that choosing it could cost.

The usual verdict has three lines. Every further line is there only when it could change what the reader does.
"""

from collections import defaultdict

from heldout.core.errors import listing
from heldout.core.task import Task
from heldout.data.card import Card
from heldout.inference.comparisons import FEWEST_GROUPS, allows_verdicts
from heldout.inference.intervals import ALPHA
from heldout.inference.results import StudyResults
from heldout.inference.standings import Recommendation
from heldout.report.generalisation import beaten_on_external, on_external, on_periods, on_subgroups
from heldout.report.wording import agreeing, number_format

_MOST_NAMED = 4  # models in one list; the leaderboard has them all


def verdict(task: Task, results: StudyResults, card: Card) -> list[str]:
    """The verdict's lines, the most important first."""
    choice, title = results.recommended, results.titles[results.metric]
    if choice is None:
        return [f"No model has a score for {title} on these test rows. Choose another score.metric.", *card.caveats]
    beating = _beating_the_baseline(task, results)
    lines = [
        *_advice(results, choice, beating),
        *beaten_on_external(results, choice.name),
        *(f"Caution: {caveat}" for caveat in card.caveats),
        *task.reporting.cautions(results, choice.name),
        *_on_the_reference(results, ""),
        *_on_other_metrics(results, choice),
        *_on_more_data(results, choice, beating),
        *_on_selection(results, choice.name),
        *_on_models_without_a_score(results),
        *on_periods(results, choice.name),
        *on_subgroups(results, choice.name),
    ]
    if results.external:
        lines.append(on_external(results, choice.name))
        # The model that does best on the external rows is the other one that a reader might choose.
        for name in dict.fromkeys([choice.name, results.external.ranking[0]]):
            lines += [f"Caution: {caution}" for caution in task.reporting.external_cautions(results.external, name)]
        lines += _on_the_reference(results.external, ", on the external rows")
    return lines


def _advice(results: StudyResults, choice: Recommendation, beating: list[str]) -> list[str]:
    """The opening lines. They recommend nothing where the study cannot support it."""
    leader, scored = results.ranking[0], _scored_models(results)
    if not allows_verdicts(results.design, results.trials):
        return [
            f"There is no verdict: {results.groups} groups are too few to show how much the score varies from one "
            f"group to the next. That takes at least {FEWEST_GROUPS} held out in turn.",
            f"{leader} {_tops(results)}: {_score(results, leader)}.",
        ]

    baseline_score = number_format(results)(results.baseline[results.metric].value)
    baseline = f"the baseline, which ignores the features and has {results.titles[results.metric]} {baseline_score}"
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
    return [line for line in lines if line]


def _on_more_data(results: StudyResults, choice: Recommendation, beating: list[str]) -> list[str]:
    """What a larger study would settle, but only where its answer could change the choice."""
    lines = []
    if results.design == "groups" and allows_verdicts(results.design, results.trials):
        lines.append(f"With only {results.groups} groups to hold out, the study can show only large differences.")
    if choice.rows_needed and beating:
        size = f"{choice.rows_needed:,} rows" + (f" in {choice.groups_needed:,} groups" if choice.groups_needed else "")
        lines.append(f"More data could change this choice: to settle it would take about {size} in all.")
    return lines


def _beating_the_baseline(task: Task, results: StudyResults) -> list[str]:
    """The models that do so on the study's metric, or on its relative form.

    With a skewed label, a few rows make up most of the baseline's error. How much less error a model has is then
    poorly known, even where it is clear that the model has only a small share of it.
    """
    metrics = {results.metric, task.reporting.relative_forms.get(results.metric)}
    return [pair.first for pair in results.against_baseline if pair.metric in metrics and pair.verdict == "better"]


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
    at_worst = f"At worst, another model is really better by {most}."
    if choice.name != leader:
        by = "by" if gap.startswith("less than") else "only by"
        opening = f"{leader} {_tops(results)}, but {by} {gap}" if standing.gap.value else f"{leader} scores the same"
        return f"{opening}, and in a near tie the model listed first is chosen. {at_worst}"
    if standing.verdict == "best" or not choice.most_cost:
        return f"It leads {runner_up} by {gap}, which is significant (more than chance would explain)."
    if not standing.gap.value:
        return f"{runner_up} scores the same. {at_worst}"
    return f"It leads {runner_up} by {gap}, which is not significant (it could be chance). {at_worst}"


def _rest(results: StudyResults, choice: Recommendation) -> str:
    """The standings of the models that the first two lines leave open."""
    by_standing = defaultdict(list)
    named = (*results.ranking[: 2 if choice.name == results.ranking[0] else 1], choice.name)
    for name in results.ranking:
        standing = results.results[name].standing.verdict
        if standing == "ruled out":
            by_standing[standing].append(f"{name} ({_gap(results, name)} behind)")
        elif name not in named:
            by_standing[standing or ""].append(name)
    openings = {"ruled out": "Ruled out", "equivalent": "Practically as good", "contender": "Not ruled out"}
    lists = {opening: by_standing[standing] for standing, opening in openings.items()}
    return " ".join(f"{opening}: {listing(names, _MOST_NAMED)}." for opening, names in lists.items() if names)


def _on_the_reference(results: StudyResults, where: str) -> list[str]:
    """Whether any model beats score.reference."""
    shown, direction = number_format(results), results.metrics[results.metric].direction
    pairs = [
        pair for pair in results.against_reference if pair.metric == results.metric and pair.difference is not None
    ]
    if not pairs or not allows_verdicts(results.design, results.trials):
        return []
    pairs.sort(key=lambda pair: results.ranking.index(pair.first))
    reference = f"the reference, {results.reference}{where}"
    if winners := [
        f"{pair.first} (by {shown.size(pair.difference or 0)})" for pair in pairs if pair.verdict == "better"
    ]:
        return [f"{listing(winners, _MOST_NAMED)} significantly {agreeing(winners, 'beats', 'beat')} {reference}."]
    gains = {pair.first: max(direction * (end or 0) for end in (pair.low, pair.high)) for pair in pairs}
    hope = max(gains, key=gains.__getitem__)
    at_best = f" At best, {hope} is better by {shown.size(gains[hope])}." if gains[hope] > 0 else ""
    return [f"No model is shown to beat {reference}.{at_best}"]


def _on_other_metrics(results: StudyResults, choice: Recommendation) -> list[str]:
    """Where the study's metric cannot separate two models, another metric may. The largest such gain is named."""
    gains = [(pair.first, pair.second, pair.metric) for pair in choice.clear_gains] or _gains_over_rival(
        results, choice
    )
    # A gain is no advice where even the better model does not beat the baseline, as in accuracy with a rare class.
    useful = {(pair.first, pair.metric) for pair in results.against_baseline if pair.verdict == "better"}
    gains = [(better, worse, metric) for better, worse, metric in gains if (better, metric) in useful]
    if not gains:
        return []

    def scores(better: str, worse: str, metric: str) -> list[float]:
        return [results.results[name].estimates[metric].value or 0 for name in (better, worse)]

    def share_of_error_left(gain: tuple[str, str, str]) -> float:
        ideal = 1 if results.metrics[gain[2]].direction > 0 else 0
        better, worse = (abs(ideal - score) for score in scores(*gain))
        return better / (worse or 1)

    better, worse, metric = min(gains, key=share_of_error_left)
    figures = " against ".join(map(number_format(results, metric), scores(better, worse, metric)))
    if better == choice.name:
        return [f"On {results.titles[metric]}, {better} is significantly better than {worse}: {figures}."]
    return [f"If {results.titles[metric]} matters to you, {better} is significantly better there: {figures}."]


def _gains_over_rival(results: StudyResults, choice: Recommendation) -> list[tuple[str, str, str]]:
    """The other metrics on which the recommended model beats one that could be well ahead of it on the study's."""
    if choice.rival is None or (choice.most_cost or 0) <= results.rope:
        return []
    wins = {(choice.name, choice.rival, "better"), (choice.rival, choice.name, "worse")}
    level = ALPHA / len({pair.metric for pair in results.comparisons})  # Bonferroni's correction, for trying them all
    return [
        (choice.name, choice.rival, pair.metric)
        for pair in results.comparisons
        if (pair.first, pair.second, pair.verdict) in wins and (pair.p_holm or 0) < level
    ]


def _on_selection(results: StudyResults, name: str) -> list[str]:
    """The best of several scores owes something to luck. That is worth a line once it is more than `rope`."""
    score, shown = results.results[name].estimates[results.metric].value, number_format(results)
    if results.corrected is None or score is None or shown(score) == shown(results.corrected):
        return []
    if results.metrics[results.metric].direction * (score - results.corrected) <= results.rope:
        return []
    count = len(_scored_models(results))
    return [
        f"Picking the best of {count} models flatters its score: expect about {shown(results.corrected)} on new data."
    ]


def _on_models_without_a_score(results: StudyResults) -> list[str]:
    scored, metric = _scored_models(results), results.metrics[results.metric]
    unscored = [name for name in results.results if name not in scored]
    if not unscored:
        return []
    subject = f"{listing(unscored)} {agreeing(unscored, 'has', 'have')}"
    return [f"{subject} no score for {metric.title}, which needs {metric.needs}."]
