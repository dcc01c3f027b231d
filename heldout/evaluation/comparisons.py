"""Intervals and verdicts that allow for trials sharing rows.

The standard error is Nadeau and Bengio's (2003), and equivalence follows Benavoli et al. (2017).
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from heldout.evaluation.metrics import METRICS

ALPHA = 0.05
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A mean over trials, as a Student t. Without spread over the trials there is no error, and all is NaN."""

    mean: float
    error: float
    trials: int

    @classmethod
    def of(cls, values: np.ndarray, test_to_train: float) -> "Estimate":
        values = values[~np.isnan(values)]
        count = len(values)
        sd = values.std(ddof=1) if count > 1 else 0
        error = sd * np.sqrt(1 / count + test_to_train) if sd > _ROUNDING else np.nan
        return cls(float(values.mean()) if count else np.nan, float(error), count)

    @property
    def interval(self) -> tuple[float, float]:
        reach = self.error * float(stdtrit(self.trials - 1, 1 - ALPHA / 2))
        return self.mean - reach, self.mean + reach

    @property
    def p_value(self) -> float:
        """Two-sided, against a mean of 0."""
        return 2 * float(stdtr(self.trials - 1, -abs(self.mean) / self.error))

    def share_below(self, value: float) -> float:
        return float(stdtr(self.trials - 1, (value - self.mean) / self.error))


@dataclass(frozen=True)
class Comparison:
    """`first` against `second`. None stands for a figure that is undefined."""

    first: str
    second: str
    metric: str
    difference: float | None
    low: float | None
    high: float | None
    p_holm: float | None
    verdict: str


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Adjust for the number of tests. NaN stays NaN and does not count as one."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(p == p)]
    p[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return p


def judge(
    differences: Mapping[tuple[str, str], np.ndarray], metric: str, test_to_train: float, rope: float
) -> list[Comparison]:
    """Judge one family of pairs, given each pair's differences by trial."""
    estimates = [Estimate.of(values, test_to_train) for values in differences.values()]
    adjusted = holm([estimate.p_value for estimate in estimates])
    comparisons = []
    for pair, estimate, p in zip(differences, estimates, adjusted, strict=True):
        always_zero = estimate.trials > 1 and np.isnan(estimate.error) and abs(estimate.mean) <= _ROUNDING
        if p < ALPHA:
            verdict = "better" if estimate.mean * METRICS[metric].direction > 0 else "worse"
        elif always_zero or estimate.share_below(rope) - estimate.share_below(-rope) >= 1 - ALPHA:
            verdict = "equivalent"
        else:
            verdict = "cannot tell"
        low, high = np.clip(estimate.interval, -1, 1)
        figures = [None if np.isnan(value) else float(value) for value in (estimate.mean, low, high, p)]
        comparisons.append(Comparison(*pair, metric, figures[0], figures[1], figures[2], figures[3], verdict))
    return comparisons


def compare_all(values: Mapping[str, np.ndarray], metric: str, test_to_train: float, rope: float) -> list[Comparison]:
    """Every pair of classifiers, given each one's `metric` by trial."""
    differences = {(a, b): values[a] - values[b] for a, b in itertools.combinations(values, 2)}
    return judge(differences, metric, test_to_train, rope)
