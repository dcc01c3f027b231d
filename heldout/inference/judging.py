"""The families of tests that a study makes: all pairs, against the baseline, against the reference, and standings."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

from heldout.core.config import baseline_name
from heldout.inference.comparisons import Comparison, judge
from heldout.inference.influence import Influence
from heldout.inference.intervals import ALPHA, UNDEFINED, MeanAndVariance, defined
from heldout.inference.metric import MetricInfo
from heldout.inference.standings import Contest, Recommendation
from heldout.inference.variance import variance_of

ByMetric = Mapping[str, Influence]  # lacks a metric that is undefined for the model


class Judge:
    """Compares models that were tested on the same rows."""

    def __init__(
        self,
        models: Mapping[str, ByMetric],
        baseline: ByMetric,
        metrics: Mapping[str, MetricInfo],
        rope: float,
        allows_verdicts: bool,
    ):
        self._models, self._baseline = list(models), baseline_name(models)
        self._influences = {**models, self._baseline: baseline}
        self._metrics = {name: metric for name, metric in metrics.items() if metric.compared}
        self._rope, self._allows_verdicts = rope, allows_verdicts

    def rope(self, metric: str) -> float:
        """score.rope in this metric's units."""
        info, means = self._metrics[metric], self._means(metric)
        leader = max(means.values(), key=lambda mean: info.direction * mean, default=None)
        baseline = self._influences[self._baseline].get(metric)
        return info.rope_in_units(self._rope, [baseline.mean if baseline else None, leader])

    def contest(self, metric: str) -> Contest | None:
        """The models that have this metric, if any has."""
        means = self._means(metric)
        differences = {pair: self._difference(*pair, metric) for pair in itertools.permutations(means, 2)}
        return (
            Contest(means, differences, self._metrics[metric], self.rope(metric), self._allows_verdicts)
            if means
            else None
        )

    def recommendation(self, contest: Contest, metric: str, rows: int, groups: int | None) -> Recommendation:
        """The model to use, with the other metrics on which a model that is not ruled out clearly beats it."""
        # Groups that are mostly single rows, such as a few copies, are not worth a mention.
        chosen = contest.recommendation(rows, groups if groups and 2 * groups <= rows else None)
        close = [name for name, standing in contest.standings.items() if standing.verdict != "ruled out"]
        comparisons = self.on_every_metric([(name, chosen.name) for name in close if name != chosen.name])
        # Bonferroni's correction for looking at every other metric.
        level = ALPHA / max(len(self._metrics) - 1, 1)
        gains = [
            pair
            for pair in comparisons
            if pair.metric != metric and pair.verdict == "better" and (pair.p_holm or 0) < level
        ]
        return replace(chosen, clear_gains=gains)

    def on_every_metric(self, pairs: list[tuple[str, str]]) -> list[Comparison]:
        """On each metric, these pairs are one family for Holm's correction."""
        comparisons = []
        for name, metric in self._metrics.items():
            differences = {pair: self._difference(*pair, name) for pair in pairs}
            comparisons += judge(differences, name, metric, self.rope(name), self._allows_verdicts)
        return comparisons

    def against(self, reference: str | None) -> list[Comparison]:
        """Every other model against this one."""
        if reference is None:
            return []
        return self.on_every_metric([(name, reference) for name in self._models if name != reference])

    def against_baseline(self) -> list[Comparison]:
        """Every model against the one that ignores the features."""
        return [
            replace(pair, verdict="cannot tell") if pair.verdict == "better" and self._reaches_baseline(pair) else pair
            for pair in self.against(self._baseline)
        ]

    def row_effects(self) -> dict[str, float]:
        """By metric: how far one badly predicted row would move a model's score, at the median."""
        effects = {
            name: sorted(self._influences[model][name].row_effect for model in self._means(name))
            for name in self._metrics
        }
        return {name: defined(ordered[len(ordered) // 2]) or 0.0 for name, ordered in effects.items() if ordered}

    def _reaches_baseline(self, pair: Comparison) -> bool:
        """Whether the baseline's score is a constant, as its ROC AUC is, that lies within the model's own interval."""
        baseline, model = (self._influences[name][pair.metric] for name in (pair.second, pair.first))
        estimate = variance_of(model).estimate(self._metrics[pair.metric].limits)
        if estimate.low is None or estimate.high is None or abs(baseline.by_unit).max() > 1e-9 * baseline.row_effect:
            return False
        return estimate.low <= baseline.mean <= estimate.high

    def _means(self, metric: str) -> dict[str, float]:
        return {name: self._influences[name][metric].mean for name in self._models if metric in self._influences[name]}

    def _difference(self, first: str, second: str, metric: str) -> MeanAndVariance:
        a, b = self._influences[first].get(metric), self._influences[second].get(metric)
        return variance_of(a - b) if a and b else UNDEFINED
