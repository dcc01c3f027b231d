"""Which models could be the best, and which one to use.

These questions need fewer tests than all pairs do, so they are settled sooner.

- A model is ruled out if another beats it by Dunnett's one-sided critical value. That rules out the truly best model
  in at most 5% of studies (multiple comparisons with the best; Hsu 1984).
- The leader is the best if it beats each other model in a plain two-sided test. No correction is needed, because all
  of those tests must pass (rank verification; Hung and Fithian 2019).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy

from heldout.inference.comparisons import Comparison, Differences, limits_of_difference
from heldout.inference.intervals import ALPHA, NORMAL_QUANTILE, Estimate, MeanAndVariance
from heldout.inference.metric import MetricInfo

_DRAWS = 10_000  # of normal errors; they give a critical value to about 0.02
_POWER = 0.8  # the chance with which the rows needed would settle the question
_GROWTHS = np.geomspace(1.5, 10_000, 200)  # the multiples of the table's size that are tried for that


@dataclass(frozen=True)
class Standing:
    """Where a model stands among all of a study's. Both fields are empty if it lacks the metric."""

    gap: Estimate = field(default_factory=Estimate)  # behind the best of the others; negative for the leader
    verdict: str | None = None  # best, contender, equivalent or ruled out


@dataclass(frozen=True)
class Recommendation:
    """The first listed model that is within `rope` of the leader and is not ruled out."""

    name: str
    most_cost: float | None = None  # how far it could be behind the best; None if it is alone or there is no verdict
    rival: str | None = None  # the model that could be so far ahead
    rows_needed: int | None = None  # to settle that; given only where the cost could exceed `rope`
    groups_needed: int | None = None  # that those rows must come in, if rows are grouped
    clear_gains: list[Comparison] = field(default_factory=list)  # of its close rivals over it, on other metrics


@dataclass(frozen=True)
class Contest:
    """Several models on one metric. `differences` has each ordered pair of the models in `means`."""

    means: Mapping[str, float]
    differences: Differences
    metric: MetricInfo
    rope: float  # in the metric's units
    allows_verdicts: bool

    @cached_property
    def leader(self) -> str:
        """The model with the best mean; of several, the first."""
        return max(self.means, key=lambda name: self.metric.direction * self.means[name])

    @cached_property
    def standings(self) -> dict[str, Standing]:
        """By model."""
        if len(self.means) == 1:
            return {self.leader: Standing(verdict="best")}
        leader_is_best = self.allows_verdicts and all(
            lead.t_interval()[1] < 0 for lead in self._leads(self.leader).values()
        )
        standings = {}
        for name in self.means:
            leads = self._leads(name).values()
            # The best of the others is whichever is luckiest, so the lower end is corrected for their number. Once
            # the leader is known to be the best, there is no choice to correct for.
            tail = ALPHA / 2 if leader_is_best else self._dunnett_tail(name)
            low = max(lead.t_interval(tail)[0] for lead in leads)
            high = max(lead.t_interval()[1] for lead in leads)
            if not self.allows_verdicts:
                verdict = "contender"
            elif leader_is_best and name == self.leader:
                verdict = "best"
            elif -self.rope < low and high < self.rope:
                verdict = "equivalent"
            else:
                verdict = "ruled out" if low > 0 else "contender"
            gap = max(lead.mean for lead in leads) + 0.0
            standings[name] = Standing(Estimate.within(limits_of_difference(self.metric), gap, low, high), verdict)
        return standings

    def corrected_score(self) -> float | None:
        """What choosing the leader scores on rows that had no say in the choice. None with one model.

        This is the bootstrap bias correction of Tsamardinos et al. (2018): choose on resampled rows, and score the
        choice on the rows left out. To first order, resampling adds normal errors to the means and the rows left out
        get the opposite errors, so those are drawn directly.
        """
        if len(self.means) == 1:
            return None
        means = np.array(list(self.means.values()))[:, None]
        chosen = (self.metric.direction * (means + self._errors)).argmax(axis=0)
        corrected = float((means - self._errors)[chosen, np.arange(_DRAWS)].mean())
        return Estimate.within(self.metric.limits, corrected, corrected, corrected).value

    def recommendation(self, rows: int, groups: int | None) -> Recommendation:
        """The model to use, for a table of so many rows and groups."""
        name = next(
            name
            for name, mean in self.means.items()
            if abs(mean - self.means[self.leader]) <= self.rope and self.standings[name].verdict != "ruled out"
        )
        cost = self.standings[name].gap.high
        if cost is None or not self.allows_verdicts:
            return Recommendation(name)
        if cost <= 0:
            return Recommendation(name, 0.0)
        rival, lead = max(self._leads(name).items(), key=lambda item: item[1].t_interval()[1])
        growth = _growth_needed(lead, self.rope) if cost > self.rope else None
        if growth is None:
            return Recommendation(name, cost, rival)
        return Recommendation(name, cost, rival, _roughly(rows * growth), groups and _roughly(groups * growth))

    def _leads(self, name: str) -> dict[str, MeanAndVariance]:
        """How far each other model is ahead of this one."""
        higher_is_better = self.metric.direction > 0
        return {
            other: self.differences[(other, name) if higher_is_better else (name, other)]
            for other in self.means
            if other != name
        }

    @cached_property
    def _errors(self) -> np.ndarray:
        """Normal draws of the models' errors, (models, draws), whose differences have the estimated variances."""
        variances = np.array(
            [[0 if a == b else self.differences[a, b].variance for a in self.means] for b in self.means]
        )
        # An error that all models share changes no choice, so double centring gives all that matters of the covariance.
        covariance = (variances.mean(axis=0) + variances.mean(axis=1, keepdims=True) - variances.mean() - variances) / 2
        eigenvalues, axes = np.linalg.eigh(np.nan_to_num(covariance, posinf=0, neginf=0))
        root = (axes * np.sqrt(eigenvalues.clip(0))) @ axes.T
        normal = np.random.default_rng(0).standard_normal((len(self.means), _DRAWS // 2))
        errors = np.einsum("mn,nd->md", root, normal)
        return np.hstack([errors, -errors])

    def _dunnett_tail(self, name: str) -> float:
        """The one-sided level for each test of this model, at which any of them errs with probability ALPHA.

        It is at most ALPHA / 2, so that two models get the verdict of their plain two-sided test.
        """
        if len(self.means) == 2:
            return ALPHA / 2
        position = list(self.means).index(name)
        leads = np.delete(self._errors, position, axis=0) - self._errors[position]
        spreads = leads.std(axis=1)
        # A model with the very same predictions has no lead but rounding error, and cannot win by chance.
        varies = spreads > 1e-6 * spreads.max()
        critical = np.quantile((leads[varies] / spreads[varies, None]).max(axis=0, initial=0), 1 - ALPHA)
        return float(scipy.special.ndtr(-max(round(float(critical), 3), NORMAL_QUANTILE)))


def _growth_needed(lead: MeanAndVariance, rope: float) -> float | None:
    """By what factor the table must grow to show that a lead of this size is real, or that it is below `rope`.

    The variance shrinks with the rows, and the effect of a single row with their square. None if no growth would do.
    """
    room = max(lead.mean, rope - lead.mean)
    for growth in _GROWTHS:
        degrees = (lead.degrees + 1) * growth - 1
        grown = replace(lead, variance=lead.variance / growth, row_effect=lead.row_effect / growth, degrees=degrees)
        if grown.margin() + scipy.special.ndtri(_POWER) * np.sqrt(grown.variance) <= room:
            return float(growth)
    return None


def _roughly(count: float) -> int:
    return round(float(f"{count:.2g}"))
