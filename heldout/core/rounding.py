"""Round figures before they are kept, so that last bits rarely change a file. None stands for undefined."""

import math

DECIMALS = 6


def rounded(value: float | None) -> float | None:
    """A figure without units, such as ROC AUC, to six decimals."""
    if value is None or not math.isfinite(value):
        return None
    return round(float(value), DECIMALS) + 0.0


def significant(value: float | None, digits: int = DECIMALS) -> float | None:
    """A figure of any size, such as an error in the label's units or a p-value, to so many digits."""
    if value is None or not math.isfinite(value):
        return None
    return float(f"{value:.{digits}g}") + 0.0
