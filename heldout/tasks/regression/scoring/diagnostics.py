"""What the report draws of one regressor: predicted against observed, and the residuals.

Both are given in bins of ten rows or more, so that no point stands for one row. Each row counts once, with the
prediction of the first trial that tested it.
"""

from dataclasses import dataclass, replace

import numpy as np

from heldout.core.predictions import Predictions
from heldout.core.privacy import FEWEST_ROWS
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.intervals import UNBOUNDED, Estimate
from heldout.inference.metric import mean_of
from heldout.inference.variance import estimate_of

RESIDUAL_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_BINS = 20
_POOLED_EXTREMES = 3  # so many residuals at each end of a bin are pooled, so that none shows as a quantile
_ROWS_PER_BIN = 30  # at least, where the table allows, so that the outer quantiles are not the extremes


@dataclass(frozen=True)
class PredictionBin:
    """Rows with similar predictions."""

    predicted: float  # their mean
    observed: Estimate  # the mean of their labels
    residual_quantiles: list[float]  # RESIDUAL_QUANTILES of observed less predicted
    rows: int


@dataclass(frozen=True)
class RegressorDiagnostics:
    """All are empty if fewer than ten rows were tested."""

    bins: list[PredictionBin]
    # A histogram of the middle 98% of the residuals. Bars differ in width, so a bar's height is its share over that.
    residual_edges: list[float]
    residual_shares: list[float]


def diagnose(rows: HeldOutRows, predictions: Predictions) -> RegressorDiagnostics:
    """The diagnostics of one regressor."""
    _, first = np.unique(rows.row, return_index=True)
    if len(first) < FEWEST_ROWS:
        return RegressorDiagnostics([], [], [])
    rows = replace(rows.take(first), trial=np.zeros(len(first), dtype=np.intp), design="fixed")
    predicted = predictions.predicted[first]

    count = int(np.clip(len(first) // _ROWS_PER_BIN, 2, _MOST_BINS))
    edges = _merged(np.quantile(predicted, np.linspace(0, 1, count + 1)), predicted)
    bin_of_row = edges[1:-1].searchsorted(predicted, side="right")
    bins = [_bin(rows.take(inside := bin_of_row == number), predicted[inside]) for number in np.unique(bin_of_row)]
    return RegressorDiagnostics(bins, *_histogram(rows.target - predicted, rows.weights))


def _bin(rows: HeldOutRows, predicted: np.ndarray) -> PredictionBin:
    order = np.argsort(rows.target - predicted)
    residuals = (rows.target - predicted)[order]
    for extremes in (residuals[:_POOLED_EXTREMES], residuals[::-1][:_POOLED_EXTREMES]):
        extremes[:] = extremes[1:].mean()  # without the outermost, which would show through the mean
    quantiles = np.quantile(residuals, RESIDUAL_QUANTILES, weights=rows.weights[order], method="inverted_cdf")
    observed = estimate_of(rows, mean_of(rows, rows.target, max_row_loss=0), UNBOUNDED)
    return PredictionBin(
        float(np.average(predicted, weights=rows.weights)), observed, quantiles.tolist(), len(predicted)
    )


def _histogram(residuals: np.ndarray, weights: np.ndarray) -> tuple[list[float], list[float]]:
    lowest, highest = np.quantile(residuals, [0.01, 0.99])
    edges = _merged(np.linspace(lowest, highest, _MOST_BINS + 1), residuals)
    if len(edges) < 2:
        return [], []
    return edges.tolist(), (np.histogram(residuals, edges, weights=weights)[0] / weights.sum()).tolist()


def _merged(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Those of the edges that leave enough values in every bin. The last bin includes its upper edge."""
    edges = np.unique(edges)
    kept, count = [edges[0]], 0
    for upper, size in zip(edges[1:], np.histogram(values, edges)[0], strict=True):
        count += size
        if count >= FEWEST_ROWS:
            kept.append(upper)
            count = 0
    if len(kept) > 1:
        kept[-1] = edges[-1]  # what is left over joins the last bin
    return np.array(kept)
