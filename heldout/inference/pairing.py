"""Compare versions of a study that tested the same rows, as `heldout diff` does, from the aggregates that git holds.

Git has each trial's scores but no rows, so the variance comes from the trials' spread.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heldout.core.config import Score
from heldout.core.partition import Design
from heldout.core.rounding import significant
from heldout.core.task import Task
from heldout.inference.comparisons import Comparison, allows_verdicts, judge
from heldout.inference.intervals import MeanAndVariance
from heldout.inference.metric import MetricInfo
from heldout.inference.results import StudyResults
from heldout.inference.standings import Contest, Standing
from heldout.inference.variance import variance_from_trials


@dataclass(frozen=True)
class Pairing:
    """What comparing needs besides plots/trials.csv. It goes into git, so nothing here may give a cell away.

    Release 0.1.0 wrote the first two fields, and release 0.2.0 the first five.
    """

    rows: int
    test_to_train: float  # the ratio of their rows in a trial; 0 if nothing is trained
    design: Design | None = None
    steps: dict[str, float] = field(default_factory=dict)  # StudyResults.row_effects
    share_effects: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # by model: its stratum_effects
    metric: str | None = None  # the study's
    metrics: dict[str, MetricInfo] = field(default_factory=dict)  # those that have units, which rope is relative to
    baseline: dict[str, float | None] = field(default_factory=dict)  # its scores on those
    trial_weights: list[float] = field(default_factory=list)  # given if the rows have weights


def pairing_of(results: StudyResults[Any]) -> Pairing:
    """What a later version of the study needs in order to be compared with this one."""
    with_units = {name: metric for name, metric in results.metrics.items() if metric.has_units}
    return Pairing(
        results.rows,
        0 if results.design == "fixed" else round(results.test_share / (1 - results.test_share), 9),
        results.design,
        {name: significant(effect) or 0 for name, effect in results.row_effects.items()},
        {
            model: {
                name: [results.metrics[name].rounded(effect) or 0 for effect in effects]
                for name, effects in result.stratum_effects.items()
                if results.metrics[name].compared
            }
            for model, result in results.results.items()
        },
        results.metric,
        with_units,
        {name: significant(results.baseline[name].value) for name in with_units},
        [significant(weight) or 0 for weight in results.trial_weights] if results.weighted else [],
    )


@dataclass(frozen=True)
class Version:
    """One model in one version of a study."""

    name: str
    by_trial: Mapping[str, np.ndarray]  # its columns of plots/trials.csv
    pairing: Pairing

    def values(self, metric: str) -> np.ndarray:
        """A metric by trial. It is NaN throughout if this version did not record it."""
        return self.by_trial.get(metric, np.full(len(self.by_trial["trial"]), np.nan))

    @property
    def trial_weights(self) -> np.ndarray:
        """Each trial's weight in a mean."""
        if self.pairing.trial_weights:
            return np.array(self.pairing.trial_weights)
        return self.by_trial.get("rows", np.ones(len(self.by_trial["trial"])))

    def mean(self, metric: str) -> float:
        """As on the leaderboard; NaN if undefined."""
        return variance_from_trials(self.values(metric), self.trial_weights, "fixed", 1).mean


def metrics_for(task: Task, version: Version) -> dict[str, MetricInfo]:
    """The metrics that this version recorded by trial, by their columns. No code of the user's is imported."""
    metrics = {name: metric.info for name, metric in task.scoring.built_in_metrics(Score()).items()}
    return {name: metric for name, metric in (metrics | version.pairing.metrics).items() if name in version.by_trial}


def changes(
    versions: Mapping[str, tuple[Version, Version]], task: Task, rope: float
) -> dict[str, dict[str, Comparison]]:
    """By metric and then model: the new version against the old, with Holm's correction over the models."""
    if not versions:
        return {}
    judged, (_, newest) = {}, next(iter(versions.values()))
    for name, metric in metrics_for(task, newest).items():
        found = {(model, model): _difference(new, old, name, task) for model, (old, new) in versions.items()}
        differences = {pair: difference for pair, (difference, _) in found.items()}
        allowed = all(allows for _, allows in found.values())
        gap = metric.rope_in_units(rope, [newest.pairing.baseline.get(name), newest.mean(name)])
        judged[name] = {pair.first: pair for pair in judge(differences, name, metric, gap, allowed)}
    return judged


def standings(
    versions: Mapping[str, Version], task: Task, metric: str, rope: float
) -> tuple[dict[str, Standing], float | None]:
    """Each version's standing among all of them, and the leader's score corrected for being the best of several."""
    means = {label: mean for label, version in versions.items() if not np.isnan(mean := version.mean(metric))}
    if not means:
        return dict.fromkeys(versions, Standing()), None
    found = {(a, b): _difference(versions[a], versions[b], metric, task) for a, b in itertools.permutations(means, 2)}
    last = versions[list(means)[-1]]
    info = metrics_for(task, last)[metric]
    contest = Contest(
        means,
        {pair: difference for pair, (difference, _) in found.items()},
        info,
        info.rope_in_units(rope, [last.pairing.baseline.get(metric), last.mean(metric)]),
        all(allows for _, allows in found.values()),
    )
    return {label: contest.standings.get(label, Standing()) for label in versions}, contest.corrected_score()


def _difference(first: Version, second: Version, metric: str, task: Task) -> tuple[MeanAndVariance, bool]:
    """The first version's score less the second's, and whether their trials allow a verdict."""
    values, weights = first.values(metric) - second.values(metric), first.trial_weights
    design = first.pairing.design or second.pairing.design
    if design is None:
        # Release 0.1.0 drew the same few groups again and again, which shows as trials that agree in every figure.
        figures = [column for side in (first, second) for key, column in side.by_trial.items() if key != "trial"]
        _, distinct = np.unique(np.nan_to_num(figures), axis=1, return_index=True)
        design = "random"
        if 2 * len(distinct) <= len(values):
            design, values, weights = "groups", values[distinct], weights[distinct]

    hidden_variance = _variance_of_stratum_shares(first, second, metric, task) if design == "random" else 0
    row_effects = [side.pairing.steps.get(metric, 1 / side.pairing.rows) for side in (first, second)]
    test_share = first.pairing.test_to_train / (1 + first.pairing.test_to_train)
    difference = variance_from_trials(values, weights, design, test_share, math.hypot(*row_effects), hidden_variance)
    return difference, allows_verdicts(design, len(values)) and len(values) > 1


def _variance_of_stratum_shares(first: Version, second: Version, metric: str, task: Task) -> float:
    """A change that helps one stratum and harms another is as uncertain as their shares, which trials do not vary."""
    effects = [side.pairing.share_effects.get(side.name, {}).get(metric) for side in (first, second)]
    if not (effects[0] and effects[1]):
        effects = [task.scoring.stratum_effects(side.by_trial, side.pairing.rows, metric) for side in (first, second)]
    return float((np.subtract(effects[0], effects[1]) ** 2).sum())  # type: ignore[arg-type]
