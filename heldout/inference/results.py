"""All of a study's figures, as `evaluation.evaluate` gives them and data/scored/summary.json stores them.

They are aggregates: nothing here tells of one row. None stands for a figure that is undefined or suppressed.
"""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from heldout.core.partition import Design
from heldout.inference.comparisons import Comparison
from heldout.inference.intervals import Estimate
from heldout.inference.metric import MetricInfo
from heldout.inference.standings import Recommendation, Standing

Diagnostics = TypeVar("Diagnostics")  # what a task works out for each model, such as calibration or residuals

SITES = "held-out group"  # stands for a column's name in the subgroups that are the held-out groups themselves


@dataclass(frozen=True)
class ModelResult(Generic[Diagnostics]):
    """One model over all trials."""

    estimates: dict[str, Estimate]  # by the names in StudyResults.metrics
    standing: Standing  # on the study's metric
    trials: dict[str, list[float | None]]  # the model's columns of plots/trials.csv
    means: dict[str, float | None]  # of each of those columns
    diagnostics: Diagnostics
    stratum_effects: dict[str, list[float]]  # by metric: see Influence.stratum_effects
    fitted: bool = True  # False for predictions that the table supplied
    importance: dict[str, Estimate] = field(default_factory=dict)  # by feature, the largest first
    importance_metric: str | None = None  # importance is how much worse this metric gets when a feature is shuffled
    learning_curve: list[tuple[float, Estimate]] = field(default_factory=list)  # by share of the training rows


@dataclass(frozen=True)
class Subgroup:
    """Every model on the test rows of one level of a column."""

    column: str
    level: str
    rows: int  # rounded to tens, as its figures are to two digits, where they would give a tiny level away
    estimates: dict[str, dict[str, Estimate]]  # by model, then as on the leaderboard


@dataclass(frozen=True)
class Period:
    """Every model in one trial of a study along time."""

    first: float  # the test rows' earliest and latest value of Table.times
    last: float
    rows: int
    estimates: dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class StudyResults(Generic[Diagnostics]):
    """The models' scores, how they compare, and which to use."""

    model_noun: str  # as Task.model_noun
    classes: list[str]  # as Schema.classes
    metric: str  # the name of the study's metric; for a user's function, the function's name
    metrics: dict[str, MetricInfo]  # every figure of the leaderboard, in its order
    rope: float  # the largest gap that does not matter, in the units of the study's metric
    threshold: float | None  # that the user set or that the costs imply; None where models decide for themselves
    design: Design
    rows: int
    groups: int | None
    weighted: bool
    test_sizes: list[int]  # by trial
    trial_weights: list[float]  # each trial's share in a mean over the trials
    test_share: float  # of the table's rows, in an average trial
    untested: list[str]  # classes too small to have test rows
    baseline: dict[str, Estimate]  # the scores of the model that ignores the features
    results: dict[str, ModelResult[Diagnostics]]  # in the order that the models were listed
    recommended: Recommendation | None  # None if no model has the study's metric
    corrected: float | None  # the leader's score, corrected for being the best of several
    comparisons: list[Comparison]  # every pair, on every metric that gets verdicts
    against_baseline: list[Comparison]  # every model (first) against the baseline (second), on those metrics
    reference: str | None
    against_reference: list[Comparison]  # every other model (first) against score.reference (second), likewise
    row_effects: dict[str, float]  # by metric: how far one badly predicted row would move it
    subgroups: list[Subgroup]
    suppressed: dict[str, int]  # by subgroup column: its levels that were left out for having too few rows
    periods: list[Period]
    # The same on the external table, as one trial. It has no say in the ranking or the recommendation.
    external: "StudyResults[Diagnostics] | None" = None

    @property
    def titles(self) -> dict[str, str]:
        """Each figure's name in a sentence."""
        return {name: metric.title for name, metric in self.metrics.items()}

    @property
    def trials(self) -> int:
        """With few groups or with `time`, this is not `split.trials`."""
        return len(self.test_sizes)

    @property
    def test_rows(self) -> float:
        """Per trial, on average."""
        return sum(self.test_sizes) / self.trials

    @property
    def ranking(self) -> list[str]:
        """Best first on the study's metric; models that lack it come last."""
        return self.ranking_on(self.metric)

    def ranking_on(self, metric: str) -> list[str]:
        """Best first on any of `metrics`."""
        means = {name: result.estimates[metric].value for name, result in self.results.items()}
        direction = self.metrics[metric].direction
        return sorted(means, key=lambda name: (means[name] is None, -direction * (means[name] or 0)))
