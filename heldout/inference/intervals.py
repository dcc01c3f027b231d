"""95% confidence intervals that stay within what a figure can be."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import scipy

ALPHA = 0.05
NORMAL_QUANTILE = NormalDist().inv_cdf(1 - ALPHA / 2)

Limits = tuple[float | None, float | None]  # the least and the most that a figure can be; None where it has no limit
UNBOUNDED: Limits = (None, None)


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% confidence interval. None stands for undefined, or for suppressed."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def within(cls, limits: Limits, value: float, low: float, high: float) -> "Estimate":
        """With ends that are cut off at the limits, and None in place of NaN."""
        least, most = -np.inf if limits[0] is None else limits[0], np.inf if limits[1] is None else limits[1]
        return cls(*(defined(min(max(figure, least), most)) for figure in (value, low, high)))

    def __format__(self, style: str) -> str:
        if self.low is None or self.high is None:
            return "-" if self.value is None else format(self.value, style)
        return f"{self.value:{style}} (95% confidence interval {self.low:{style}} to {self.high:{style}})"


@dataclass(frozen=True)
class MeanAndVariance:
    """A mean with all that its interval needs. NaN stands for undefined."""

    mean: float
    variance: float
    degrees: float  # of freedom
    row_effect: float = 0.0  # how far one badly predicted row would move the mean
    bias: float = 0.0  # an interval allows both for all of it and for none of it
    skewness: float = 0.0

    @property
    def standard_error(self) -> float:
        """It is above 0 even if all rows agree, since the next row might not."""
        return math.hypot(math.sqrt(self.variance), self.row_effect)

    def margin(self, tail: float = ALPHA / 2) -> float:
        """How far a t interval reaches to one side, if it is to miss on that side with probability `tail`."""
        return float(scipy.special.stdtrit(self.degrees, 1 - tail)) * self.standard_error

    def t_interval(self, tail: float = ALPHA / 2) -> tuple[float, float]:
        """The symmetric interval, which suits a difference."""
        return self._with_bias(self.mean - self.margin(tail), self.mean + self.margin(tail))

    def p_value(self) -> float:
        """Two-sided, for a true mean of 0. It is below ALPHA where `t_interval` excludes 0."""
        low, high = self._with_bias(self.mean, self.mean)
        distance = max(low, -high, 0)
        if self.standard_error == 0:
            return float(distance == 0)
        return 2 * float(scipy.special.stdtr(self.degrees, -distance / self.standard_error))

    def estimate(self, limits: Limits) -> Estimate:
        """The mean with an interval that leans away from a near limit, as the figure's distribution does."""
        least, most = limits
        margin = self.margin()
        if not margin > 0 or (least is None and most is None):
            low, high = self.mean - margin, self.mean + margin
        elif least is not None and most is not None:
            span = most - least
            ends = _wilson((self.mean - least) / span, margin / span, self.row_effect / span)
            low, high = (least + span * end for end in ends)
        elif least is not None:
            low, high = (least + end for end in self._one_limit(self.mean - least, self.skewness))
        elif most is not None:
            high, low = (most - end for end in self._one_limit(most - self.mean, -self.skewness))
        return Estimate.within(limits, self.mean, *self._with_bias(low, high))

    def _one_limit(self, distance: float, skewness: float) -> tuple[float, float]:
        """An interval for a mean loss, or any distance from a single limit, that is symmetric on the log scale.

        A table that happens to lack the largest losses has both a low mean and a low variance. So the far end
        reaches at least as far as Johnson's (1978) correction for skewness takes it: by skewness (2 z^2 + 1) / 6
        standard errors.
        """
        margin, centre = self.margin(), distance + self.row_effect
        factor = float(np.exp(margin / centre)) if centre > 0 else 1
        for_skewness = self.standard_error * skewness * (2 * NORMAL_QUANTILE**2 + 1) / 6
        far_end = max(centre * factor - self.row_effect, distance + margin + for_skewness)
        return centre / factor - self.row_effect, far_end

    def _with_bias(self, low: float, high: float) -> tuple[float, float]:
        return low - max(self.bias, 0), high - min(self.bias, 0)


UNDEFINED = MeanAndVariance(np.nan, np.nan, np.nan)


def defined(value: float) -> float | None:
    """A plain number, with None for NaN and infinity."""
    return float(value) if math.isfinite(value) else None


def independent_change(before: Estimate, after: Estimate) -> Estimate:
    """The change between estimates from different rows, by squaring and adding their margins (Newcombe 1998)."""
    old, old_low, old_high, new, new_low, new_high = np.array(
        [before.value, before.low, before.high, after.value, after.low, after.high], dtype=float
    )
    below, above = math.hypot(new - new_low, old_high - old), math.hypot(new_high - new, old - old_low)
    return Estimate.within(UNBOUNDED, new - old, new - old - below, new - old + above)


def _wilson(share: float, margin: float, row_effect: float) -> tuple[float, float]:
    """Wilson's interval for a share, at the number of rows n that gives this margin (Kott and Carr 1997).

    From margin^2 = t^2 p (1 - p) / n. Adding one row to each side keeps n finite at a share of 0 or 1.
    """
    share = min(max(share, 0), 1)
    binomial_variance = (share + row_effect) * (1 - share + row_effect) / (1 + row_effect)
    if binomial_variance == 0:
        return share - margin, share + margin
    t2_over_n = margin**2 / binomial_variance
    centre, reach = share + t2_over_n / 2, math.sqrt(t2_over_n * share * (1 - share) + t2_over_n**2 / 4)
    return min((centre - reach) / (1 + t2_over_n), share), max((centre + reach) / (1 + t2_over_n), share)
