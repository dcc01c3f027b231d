"""Verdicts on pairs of models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from heldout.core.partition import Design
from heldout.inference.held_out_rows import FEWEST_GROUPS
from heldout.inference.intervals import ALPHA, UNBOUNDED, Estimate, Limits, MeanAndVariance, defined
from heldout.inference.metric import MetricInfo

# The first model's score less the second's, by their names.
Differences = Mapping[tuple[str, str], MeanAndVariance]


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
    verdict: str  # better, worse, equivalent or cannot tell

    @property
    def excludes_zero(self) -> bool:
        """Whether this pair would differ significantly if it were the only one tested."""
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


def allows_verdicts(design: Design, trials: int) -> bool:
    """Two or three held-out groups cannot show how much groups differ."""
    return design != "groups" or trials >= FEWEST_GROUPS


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Adjust for the number of tests (Holm 1979). NaN stays NaN and does not count as one."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return p


def judge(differences: Differences, name: str, metric: MetricInfo, rope: float, allowed: bool) -> list[Comparison]:
    """Judge one family of pairs on the metric of that name. Unless verdicts are `allowed`, each is "cannot tell".

    `rope` is in the metric's units. The p-values are corrected for the size of the family, and the intervals are not.
    """
    adjusted = holm([difference.p_value() if allowed else np.nan for difference in differences.values()])
    comparisons = []
    for pair, difference, p in zip(differences, differences.values(), adjusted, strict=True):
        low, high = difference.t_interval()
        if allowed and -rope < low and high < rope:
            verdict = "equivalent"
        elif p < ALPHA:
            verdict = "better" if difference.mean * metric.direction > 0 else "worse"
        else:
            verdict = "cannot tell"
        shown = Estimate.within(limits_of_difference(metric), difference.mean, low, high)
        comparisons.append(Comparison(*pair, name, shown.value, shown.low, shown.high, defined(p), verdict))
    return comparisons


def limits_of_difference(metric: MetricInfo) -> Limits:
    """The least and the most by which two values of the metric can differ."""
    least, most = metric.limits
    return UNBOUNDED if least is None or most is None else (least - most, most - least)
