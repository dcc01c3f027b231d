"""How far a mean over trials may lie from the truth. docs/methods.md derives each term and measures the result.

A row counts twice in cross-validation: once as a test row, and once as a training row of the other trials.

    variance = allowance (test variance + instability + training shift) + row_effect^2
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from heldout.core.partition import Design
from heldout.inference.held_out_rows import FEWEST_GROUPS, HeldOutRows
from heldout.inference.influence import Influence, in_blocks, influence_of
from heldout.inference.intervals import Estimate, Limits, MeanAndVariance
from heldout.inference.metric import MetricValues

# These two were set by simulation. Each is for a model's score and for a difference, which gets more because the stable
# part that two models share cancels from it.
# Stratified trials all train on the same class shares, so they cannot show all that other training rows would change.
_ALLOWANCE = {"score": 1.05, "difference": 1.15}
# Where no row is tested twice, instability is known only to lie between 0 and 1 times the test variance.
_ASSUMED_INSTABILITY = {"score": 0.4, "difference": 0.75}
_FEWEST_DEGREES = FEWEST_GROUPS - 1


def estimate_of(rows: HeldOutRows, values: MetricValues, limits: Limits) -> Estimate:
    """The whole way from a metric's values to its mean over the trials, with an interval."""
    influence = influence_of(rows, values)
    return variance_of(influence).estimate(limits) if influence else Estimate()


def variance_of(influence: Influence) -> MeanAndVariance:
    """The variance of a score or of a difference, from the units' influence."""
    rows = influence.rows
    variance, degrees = _test_variance(influence)
    if rows.design != "fixed":
        shift = _training_shift(influence, variance)
        variance += _instability(influence, variance)
        # The shift rests on the one or two trials that lack some outlier, so it is poorly known.
        degrees = min(degrees, _degrees_of_sum([variance, shift], [degrees, _FEWEST_DEGREES]))
        variance = _ALLOWANCE[influence.kind] * (variance + shift)
    by_units = MeanAndVariance(
        influence.mean, variance, degrees, influence.row_effect, influence.bias, _skewness(influence)
    )
    if rows.design in ("random", "fixed"):
        return by_units

    # Whole groups or periods may differ by more than their rows explain. The wider interval counts.
    variance, degrees = _between_trials(influence.by_trial, rows.trial_weights, rows.design)
    variance *= _factor_without_repeats(influence.kind)
    return max(by_units, replace(by_units, variance=variance, degrees=degrees), key=MeanAndVariance.margin)


def variance_from_trials(
    values: np.ndarray,
    weights: np.ndarray,
    design: Design,
    test_share: float,
    row_effect: float = 0.0,
    hidden_variance: float = 0.0,
) -> MeanAndVariance:
    """The variance of a difference of which only each trial's value is known. It is NaN with one trial.

    `hidden_variance` is any part of the test variance that the trials' spread cannot show.
    """
    weights, values = weights[~np.isnan(values)], values[~np.isnan(values)]
    mean = float(np.average(values, weights=weights)) if len(values) else np.nan
    if len(values) < 2:
        return MeanAndVariance(mean, np.nan, np.nan)
    variance, degrees = _between_trials(weights / weights.sum() * (values - mean), weights, design)
    if design == "random":
        variance *= max(1, len(values) * test_share)  # later rounds test the same rows again, and add no evidence
    return MeanAndVariance(
        mean, _factor_without_repeats("difference") * variance + hidden_variance, degrees, row_effect
    )


def _test_variance(influence: Influence) -> tuple[float, float]:
    """The variance from which units happened to be tested, and its degrees of freedom.

    It is the sum of the squared influences: DeLong's variance for ROC AUC, and the cluster-robust one with groups.
    Dividing by 1 - share restores what a large unit hides by dragging the mean towards itself (MacKinnon and White
    1985). Satterthwaite's degrees of freedom are few where a few units, such as outliers, make up most of the sum.
    """
    shares = in_blocks(influence.rows.unit_shares, len(influence.by_unit))
    squares = (influence.by_unit / np.maximum(1 - shares, 1 / FEWEST_GROUPS)) ** 2
    return float(squares.sum()), min(max(len(squares) - 1.0, 1), _degrees_of_sum(squares, 2))


def _degrees_of_sum(variances: ArrayLike, degrees: ArrayLike) -> float:
    """Satterthwaite's (1946) degrees of freedom for a sum of variances: 1 / sum(share^2 / degrees)."""
    total = np.sum(variances)
    if not total > 0:
        return np.inf
    return max(1 / float(np.sum(np.divide(variances, total) ** 2 / degrees)), _FEWEST_DEGREES)


def _skewness(influence: Influence) -> float:
    """Of the mean, which is a sum of the units' independent influences."""
    squares = influence.by_unit**2
    return float((squares * influence.by_unit).sum() / squares.sum() ** 1.5) if squares.any() else 0.0


def _instability(influence: Influence, test_variance: float) -> float:
    """Where row i trains for row j, row j trains for row i, and the two effects tend to agree.

    The test variance holds each effect's square but not their product. That is at most as large as the squares, and
    as the part of the test variance on which the fits agree.
    """
    if not influence.rows.has_repeats:
        return _ASSUMED_INSTABILITY[influence.kind] * test_variance
    times, within_unit = influence.rows.times_tested, _within_unit_variance(influence)
    squares = within_unit * (times**2).sum() * _jackknife_factor(influence.rows)
    return float(min(squares, max(test_variance - within_unit * times.sum(), 0)))


def _training_shift(influence: Influence, test_variance: float) -> float:
    """The variance from whole fits that move: as the metric shows it or, if larger, as the task worked it out."""
    seen = float(np.sum(training_shifts(influence) ** 2))
    if not influence.rows.has_repeats:
        # Here five trials that differ by chance look like moved fits, and the jackknife magnifies that twentyfold.
        seen = min(seen, test_variance)
    return max(seen, float(np.sum(np.square(influence.training_shifts))))


def training_shifts(influence: Influence) -> np.ndarray:
    """How far each trial's whole fit was moved, scaled so that the squares add up to the variance from such moves.

    Where a few training rows, such as outliers, move a fit, its test rows all depart one way from what they get in
    other trials. Chance gives departures too, so only what exceeds twice its part counts.
    """
    rows, trials = influence.rows, len(influence.by_trial)
    if rows.design != "random":  # groups and periods differ for other reasons
        return np.zeros(1)
    if rows.has_repeats:
        tests, repeats = rows.times_tested.sum(), (rows.times_tested - 1).sum()
        # A departure is measured from a mean that includes it, which hides a part: repeats / tests is what is left.
        departures, visible_share = influence.departures, repeats / tests
        by_chance = _within_unit_variance(influence) * repeats
    else:
        # No row is predicted twice, so a moved fit shows only as trials that differ more than their rows explain.
        departures, visible_share = influence.by_trial - influence.by_trial.mean(), 1
        within_strata = max((influence.by_unit**2).sum() - (influence.stratum_effects**2).sum(), 0)
        by_chance = within_strata * (trials - 1) / trials
    squares = (departures**2).sum()
    beyond_chance = max(1 - 2 * by_chance / squares, 0) if squares else 0
    return departures * np.sqrt(beyond_chance * trials * _jackknife_factor(rows)) / visible_share


def _within_unit_variance(influence: Influence) -> float:
    """The variance of one unit's influence from one fit to the next."""
    return float((influence.contrasts**2).sum() / (influence.rows.times_tested // 2 * 2).sum())


def _jackknife_factor(rows: HeldOutRows) -> float:
    """Leaving out a share f of the rows shows f / (1 - f) of the variance that all new rows would cause."""
    return (1 - rows.test_share) / rows.test_share


def _factor_without_repeats(kind: str) -> float:
    return _ALLOWANCE[kind] * (1 + _ASSUMED_INSTABILITY[kind])


def _between_trials(influence: np.ndarray, weights: np.ndarray, design: Design) -> tuple[float, float]:
    """The jackknife variance over J trials, which is s^2 / J if they are of one size, and its degrees of freedom."""
    count, shares = len(weights), weights / weights.sum()
    if count < 2:
        return 0.0, 1.0
    variance = float(((influence / (1 - shares)) ** 2).sum()) * (count - 1) / count
    # Trials of uneven size are worth fewer: halfway between their number and Kish's effective number.
    degrees = (count + 1 / float((shares**2).sum())) / 2 - 1
    if design != "periods" or variance == 0:
        return variance, degrees
    # Neighbouring periods that are alike are less evidence. Measuring from their own mean lowers this by 1 / J.
    autocorrelation = (influence[1:] * influence[:-1]).sum() / (influence**2).sum() + 1 / count
    return variance * (1 + 2 * max(float(autocorrelation), 0)), max(degrees, _FEWEST_DEGREES)
