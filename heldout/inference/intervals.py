"""95% intervals that respect a metric's range."""

from dataclasses import dataclass

import numpy as np
import scipy

from heldout.inference.noise import ALPHA, NORMAL_QUANTILE, Noise, quantile

UNBOUNDED = (-np.inf, np.inf)


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. None stands for undefined, or for suppressed."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def __format__(self, style: str) -> str:
        if self.low is None or self.high is None:
            return "-" if self.value is None else format(self.value, style)
        return f"{self.value:{style}} (95% interval {self.low:{style}} to {self.high:{style}})"


def defined(value: float | np.ndarray) -> float | None:
    """A plain number, with None for NaN and infinity."""
    return float(value) if np.isfinite(value) else None


def estimates(noise: Noise, limits: tuple[float, float]) -> list[Estimate]:
    """One for each of the means in `noise`."""
    columns = (np.ravel(column) for column in (noise.mean, *bounds(noise, limits)))
    return [Estimate(*map(defined, figures)) for figures in zip(*columns, strict=True)]


def bounds(noise: Noise, limits: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the interval. There is one even where all rows agree, since the next row might not."""
    mean, step = noise.mean, noise.step
    variance = noise.variance * (quantile(noise.degrees) / NORMAL_QUANTILE) ** 2 + step**2
    if limits == (0, 1):
        # Clopper and Pearson's interval at the effective number of rows (Korn and Graubard 1998).
        mean = mean.clip(0, 1)
        rows = (mean + step) * (1 - mean + step) / (1 + step) / variance
        good, bad = mean * rows, (1 - mean) * rows
        low = np.where(good == 0, 0, scipy.special.betaincinv(good, bad + 1, ALPHA / 2))
        high = np.where(bad == 0, 1, scipy.special.betaincinv(good + 1, bad, 1 - ALPHA / 2))
    elif limits[0] == 0:
        # Its counterpart without an upper limit, as for a Poisson count.
        scale = variance / (mean + step)
        low = np.where(mean == 0, 0, scale * scipy.special.gammaincinv(mean / scale, ALPHA / 2))
        high = scale * scipy.special.gammaincinv(mean / scale + 1, 1 - ALPHA / 2)
    else:
        reach = NORMAL_QUANTILE * np.sqrt(variance)
        low, high = mean - reach, mean + reach
    return (low - np.maximum(noise.bias, 0)).clip(*limits), (high - np.minimum(noise.bias, 0)).clip(*limits)
