"""Figures and times as the report writes them."""

import datetime

from heldout.inference.intervals import Estimate

UNDEFINED = "\u2013"


def capitalised(text: str) -> str:
    """With a capital first letter, and the rest as it is: str.capitalize would spoil ROC AUC."""
    return text[:1].upper() + text[1:]


def figure(value: float | None, style: str = ".3f") -> str:
    if value is None:
        return UNDEFINED
    text = format(value, style)
    return text.removeprefix("-") if not text.strip("-0.") else text


def interval(estimate: Estimate, style: str = ".3f") -> str:
    return "" if estimate.low is None else f"{figure(estimate.low, style)} to {figure(estimate.high, style)}"


def period_name(first: float, last: float, dated: bool) -> str:
    """`dated` says that times are days since 1970."""

    def written(time: float) -> str:
        return str(datetime.date(1970, 1, 1) + datetime.timedelta(days=time // 1)) if dated else f"{time:.10g}"

    return " to ".join(dict.fromkeys([written(first), written(last)]))
