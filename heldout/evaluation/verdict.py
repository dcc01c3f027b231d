"""A study's outcome in plain words, and as a short table."""

from collections.abc import Sequence

from heldout.base.errors import listing
from heldout.evaluation.metrics import METRICS
from heldout.evaluation.results import Results


def verdict(study: Results) -> list[str]:
    """Sentences, the most important first."""
    title = METRICS[study.metric].title
    ranked = [name for name in study.ranking if study.results[name].means[study.metric] is not None]
    if not ranked:
        return [f"No classifier has a {title} on these test rows. Choose another score.metric."]
    sentences = [*_on_the_leader(study, ranked), *_on_the_commonest_class(study, ranked)]
    for label, name in enumerate(study.classes):
        if stuck := [key for key, result in study.results.items() if result.only_class == label]:
            sentences.append(f"{listing(stuck)} only ever {_verb(stuck, 'predicts', 'predict')} {name}.")
    if unranked := [name for name in study.results if name not in ranked]:
        sentences.append(f"{listing(unranked)} {_verb(unranked, 'gives', 'give')} no probabilities, so no {title}.")
    if study.untested:
        sentences.append(f"Too few rows to test, and left out of the averages: class {listing(study.untested)}.")
    return sentences


def _on_the_leader(study: Results, ranked: list[str]) -> list[str]:
    leader, *others = ranked
    result, title = study.results[leader], METRICS[study.metric].title
    interval = result.intervals[study.metric]
    figure = f"{result.means[study.metric]:.3f}" + (
        " (95% interval {:.3f} to {:.3f})".format(*interval) if interval else ""
    )
    sentences = [f"{leader} leads on {title} with {figure}." if others else f"{leader} has {title} {figure}."]
    if study.trials == 1:
        return [*sentences, "One trial cannot measure noise, so there is no verdict. Raise split.trials."]
    verdicts = {
        ({pair.first, pair.second} - {leader}).pop(): pair.verdict
        for pair in study.comparisons
        if pair.metric == study.metric and leader in (pair.first, pair.second)
    }
    for kinds, wording in [
        (["cannot tell"], "It cannot be told from {}."),
        (["equivalent"], "It is practically equivalent to {}."),
        (["better", "worse"], "It is better than {}."),
    ]:
        if names := [name for name in others if verdicts[name] in kinds]:
            sentences.append(wording.format(listing(names, most=len(names))))
    return sentences


def _on_the_commonest_class(study: Results, ranked: list[str]) -> list[str]:
    if study.trials == 1:
        return []
    gains = {pair.first: pair for pair in study.against_commonest}
    # The very same gain in every trial has no noise to test against.
    steady = [
        n
        for n in ranked
        if gains[n].low is None and (gains[n].difference or 0) * METRICS[study.metric].direction > 1e-9
    ]
    failing = [name for name in ranked if gains[name].verdict != "better" and name not in steady]
    floor = f"always answering the commonest class ({study.commonest[study.metric]:.3f})"
    sentences = []
    if len(failing) == len(ranked) > 1:
        sentences.append(f"No classifier is shown to beat {floor}.")
    elif failing:
        sentences.append(f"{listing(failing, len(failing))} {_verb(failing, 'fails', 'fail')} to beat {floor}.")
    elif not steady:
        sentences.append(f"{'Every classifier' if len(ranked) > 1 else 'It'} beats {floor}.")
    if steady:
        sentences.append(f"{listing(steady)} {_verb(steady, 'is', 'are')} ahead of {floor} by the same in every trial.")
    return sentences


def _verb(subjects: Sequence[str], singular: str, plural: str) -> str:
    return singular if len(subjects) == 1 else plural


def leaderboard(study: Results) -> list[list[str]]:
    """Rows of text, starting with the header."""
    others = [metric for metric in METRICS if metric != study.metric]

    def cells(means: dict[str, float | None], interval: tuple[float, float] | None) -> list[str]:
        first, *rest = ("-" if means[key] is None else f"{means[key]:.3f}" for key in [study.metric, *others])
        return [first, "{:.3f} to {:.3f}".format(*interval) if interval else "-", *rest]

    results = study.results
    return [
        ["classifier", study.metric, "95% interval", *others],
        *([name, *cells(results[name].means, results[name].intervals[study.metric])] for name in study.ranking),
        ["(commonest class)", *cells(study.commonest, None)],
    ]
