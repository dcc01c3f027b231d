"""Numbers, times and lists as the report writes them."""

import datetime
import math
from collections.abc import Sized
from dataclasses import dataclass

from heldout.inference.intervals import Estimate
from heldout.inference.results import StudyResults

UNDEFINED = "\u2013"
_DIGITS = 4  # that are shown of a figure with units
# Beyond these, the zeros of a number are harder to count than an exponent is to read.
_MOST_DECIMALS = 6
_LARGEST_WRITTEN_OUT = 1e12


@dataclass(frozen=True)
class NumberFormat:
    """Writes one metric's scores and differences, all to the same decimal place."""

    decimals: int = 3  # -2 rounds to hundreds

    def __call__(self, value: float | None, *, signed: bool = False) -> str:
        if value is None:
            return UNDEFINED
        sign = "+" if signed else ""
        shown = round(value, self.decimals) + 0.0  # adding zero turns -0.0 into 0.0
        if self.decimals > _MOST_DECIMALS or abs(shown) >= _LARGEST_WRITTEN_OUT:
            return f"{shown:{sign}.{_DIGITS}g}"
        return f"{shown:{sign},.{max(self.decimals, 0)}f}"

    def size(self, difference: float) -> str:
        """How large a difference is. One that rounds to zero is not called zero."""
        if difference and not round(difference, self.decimals):
            return f"less than {self(10.0**-self.decimals)}"
        return self(abs(difference))

    def interval(self, low: float | None, high: float | None, *, signed: bool = False) -> str:
        return "" if low is None or high is None else f"{self(low, signed=signed)} to {self(high, signed=signed)}"

    def estimate(self, estimate: Estimate) -> str:
        """A score with its confidence interval, for a sentence."""
        interval = self.interval(estimate.low, estimate.high)
        return self(estimate.value) + (f" (95% confidence interval {interval})" if interval else "")


def number_format(results: StudyResults, metric: str | None = None) -> NumberFormat:
    """The format of the study's metric, or of another figure. It follows the label's scale if the metric does."""
    metric = metric or results.metric
    if metric not in results.metrics or not results.metrics[metric].has_units:
        return NumberFormat()
    best = results.results[results.ranking_on(metric)[0]].estimates[metric].value
    # A model that is all but perfect must not set the scale by its rounding errors.
    scale = max(abs(best or 0), abs(results.baseline[metric].value or 0) / 100)
    return NumberFormat(_DIGITS - 1 - math.floor(math.log10(scale or 1)))


def short_number(value: float | None, digits: int = _DIGITS) -> str:
    """A number of any size that stands alone, such as a coefficient."""
    if value is None:
        return UNDEFINED
    shown = float(f"{value:.{digits}g}") + 0.0
    if abs(shown) >= 1e7:
        return f"{shown:.{digits}g}"
    separator = "," if abs(shown) >= 1e4 else ""  # a year has none
    return f"{shown:{separator}.{_MOST_DECIMALS + digits}g}"


def capitalised(text: str) -> str:
    """With a capital first letter, and the rest as it is: str.capitalize would spoil ROC AUC."""
    return text[:1].upper() + text[1:]


def agreeing(subjects: Sized, singular: str, plural: str) -> str:
    """The form of a word that agrees with so many subjects."""
    return singular if len(subjects) == 1 else plural


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def period_name(first: float, last: float, dated: bool) -> str:
    """`dated` says that times are days since 1970."""

    def written(time: float) -> str:
        return str(datetime.date(1970, 1, 1) + datetime.timedelta(days=time // 1)) if dated else f"{time:.10g}"

    return " to ".join(dict.fromkeys([written(first), written(last)]))
