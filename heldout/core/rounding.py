"""Round figures before they are kept, so that last bits rarely change a file. None stands for undefined."""

import math

DECIMALS = 6


def rounded(value: float | None, decimals: int = DECIMALS) -> float | None:
    """A figure without units, such as ROC AUC, to so many decimals."""
    if value is None or not math.isfinite(value):
        return None
    return round(_without_last_bits(value), decimals) + 0.0  # adding 0.0 turns -0.0 into 0.0


def significant(value: float | None, digits: int = DECIMALS) -> float | None:
    """A figure of any size, such as an error in the label's units or a p-value, to so many digits."""
    if value is None or not math.isfinite(value):
        return None
    return float(f"{_without_last_bits(value):.{digits}g}") + 0.0


def _without_last_bits(value: float) -> float:
    """A mean of decimal data often ends on a half, where a processor's last bits would decide the rounding."""
    return float(f"{value:.12g}")
