"""Verdicts on pairs of classifiers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from heldout.inference.intervals import defined
from heldout.inference.metrics import ALL_METRICS
from heldout.inference.noise import ALPHA, Noise, quantile
from heldout.splitting import Design

FEWEST_GROUPS = 4  # that allow a verdict
_UNSEEN_DISAGREEMENTS = 2  # two classifiers that agree on every row so far may yet differ on the next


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
        """Whether this pair would differ if it were the only one tested."""
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


def allows_verdicts(design: Design, trials: int) -> bool:
    """Two or three held-out groups cannot show how much groups differ."""
    return design != "groups" or trials >= FEWEST_GROUPS


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Adjust for the number of tests. NaN stays NaN and does not count as one."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return p


def judge(differences: Mapping[tuple[str, str], Noise], metric: str, rope: float, allowed: bool) -> list[Comparison]:
    """Judge one family of pairs. Unless verdicts are `allowed`, each is "cannot tell"."""
    tests = [_test(noise) for noise in differences.values()]
    adjusted = holm([p if allowed else np.nan for _, _, p in tests])
    widest = ALL_METRICS[metric].limits[1]
    comparisons = []
    for (pair, noise), (low, high, _), p in zip(differences.items(), tests, adjusted, strict=True):
        if allowed and -rope < low and high < rope:
            verdict = "equivalent"
        elif p < ALPHA:
            verdict = "better" if noise.mean * ALL_METRICS[metric].direction > 0 else "worse"
        else:
            verdict = "cannot tell"
        ends = map(defined, np.clip([low, high], -widest, widest))
        comparisons.append(Comparison(*pair, metric, defined(noise.mean), next(ends), next(ends), defined(p), verdict))
    return comparisons


def _test(noise: Noise) -> tuple[float, float, float]:
    """A difference's interval, and its two-sided p-value. Both allow for all of its bias and for none of it."""
    error = np.sqrt(noise.variance + _UNSEEN_DISAGREEMENTS * noise.step**2)
    least, most = np.sort([noise.mean, noise.mean - noise.bias])
    reach = quantile(noise.degrees) * error
    from_zero = np.abs(np.clip(0, least, most))
    return float(least - reach), float(most + reach), 2 * float(scipy.special.stdtr(noise.degrees, -from_zero / error))
