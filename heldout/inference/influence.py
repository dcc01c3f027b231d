"""How far each unit (a row, or a group of rows) moves a metric's mean over the trials.

Everything here is linear in the metric. So the influence on the difference between two models is the difference of
their influences, and the luck that they share cancels, as in a paired test.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.metric import MetricValues, spread_over_entries

# More units than this are added up in as many blocks. Sums of independent units are independent too, so this bounds
# the memory and changes a standard error by less than 1%.
_MOST_BLOCKS = 20_000


@dataclass(frozen=True)
class Influence:
    """One metric of one model, or the difference between two models, with all that its variance needs."""

    rows: HeldOutRows
    mean: float  # over the trials, weighted by their test rows
    by_unit: np.ndarray  # each unit's influence, summed over the trials that tested it
    by_trial: np.ndarray  # the same, summed by trial
    contrasts: np.ndarray  # per unit: its influence in its first trial, less that in its second, plus its third...
    departures: np.ndarray  # per trial: its units' influence, less what the same units have on average
    training_shifts: np.ndarray | float  # as in MetricValues
    # Per stratum: the standard error that chance in its share of the rows causes. Stratified trials hide this.
    stratum_effects: np.ndarray
    row_effect: float  # how far one badly predicted row would move the mean
    bias: float
    kind: Literal["score", "difference"] = "score"

    def __sub__(self, other: Self) -> Self:
        linear = (
            "mean",
            "by_unit",
            "by_trial",
            "contrasts",
            "departures",
            "training_shifts",
            "stratum_effects",
            "bias",
        )
        differences = {name: getattr(self, name) - getattr(other, name) for name in linear}
        row_effect = float(np.hypot(self.row_effect, other.row_effect))
        return replace(self, row_effect=row_effect, kind="difference", **differences)


def influence_of(rows: HeldOutRows, values: MetricValues, blocks: int | None = None) -> Influence | None:
    """None if no trial defines the metric. `blocks` is as in MetricDefinition."""
    is_defined = ~np.isnan(values.by_trial)
    if not is_defined.any():
        return None
    trial_shares = rows.trial_weights * is_defined / rows.trial_weights[is_defined].sum()
    mean = rows.mean_over_trials(values.by_trial)

    # Within a trial the influences add up to 0, so the trial's own distance from the mean is added to them.
    distances = spread_over_entries(rows, np.where(is_defined, values.by_trial - mean, 0), values.leverage)
    entry_shares = rows.repeat_by_trial(trial_shares)
    influence = (values.influence + distances) * entry_shares + values.training_influence
    by_unit = np.bincount(rows.units, influence)

    contrasts: np.ndarray = np.zeros(1)
    departures: np.ndarray = np.zeros(1)
    if rows.has_repeats:
        contrasts = np.bincount(rows.units, rows.contrast_signs * influence)
        if blocks is None:
            departures = rows.sum_by_trial(influence - (by_unit / rows.unit_sizes)[rows.units])

    return Influence(
        rows,
        mean,
        in_blocks(by_unit, blocks or _MOST_BLOCKS),
        rows.sum_by_trial(influence),
        in_blocks(contrasts, blocks or _MOST_BLOCKS),
        departures,
        values.training_shifts,
        stratum_effects=np.bincount(rows.strata, influence) / np.sqrt(np.maximum(rows.stratum_rows, 1)),
        row_effect=_typical(np.bincount(rows.row, values.leverage * entry_shares)) * rows.design_effect,
        bias=float((trial_shares * values.bias).sum()),
    )


def in_blocks(by_unit: np.ndarray, blocks: int) -> np.ndarray:
    """Sums over the units, which are dealt to `blocks` in turn."""
    return by_unit if len(by_unit) <= blocks else np.bincount(np.arange(len(by_unit)) % blocks, by_unit)


def _typical(leverage: np.ndarray) -> float:
    """The leverage of the rows that matter most, such as a rare class's: its mean, weighted by its own square."""
    squares = leverage**2
    return float((squares * leverage).sum() / squares.sum()) if squares.any() else 0.0
