"""How far a mean over trials may lie from the truth. docs/methods.md explains each term, and measures the result.

Everything that is kept of a score is linear in it, so the noise in a difference comes from subtracting two scores.
"""

from dataclasses import dataclass, field, replace
from statistics import NormalDist

import numpy as np
import scipy

from heldout.inference.sample import Cells, Sample
from heldout.splitting import Design

ALPHA = 0.05
NORMAL_QUANTILE = NormalDist().inv_cdf(1 - ALPHA / 2)

# Theory puts these factors at 1. They are raised until simulated studies keep their error rates with room to spare.
_SAFETY = 1.1
_WOBBLE = 1.5
_MOST_UNSTABLE = 1.25
_CHANCE_AGREEMENT = 2
# Trials share their training rows, so their spread is too small. Without rows to check it, the worst is assumed.
_BETWEEN_TRIALS = {"random": 1.25, "groups": 1.5, "periods": 1.5, "fixed": 1}
_TRIALS_ALONE = {"random": 2.5, "groups": 2, "periods": 2}
_FEWEST_DEGREES = 3


@dataclass(frozen=True)
class Trials:
    """A score in each trial, and how the trials depend on each other."""

    values: np.ndarray  # NaN where undefined
    rows: np.ndarray  # each trial's test rows, by which it is weighted
    design: Design
    test_share: float

    @property
    def weights(self) -> np.ndarray:
        """They add up to 1 over the trials that define the score."""
        rows = np.where(np.isnan(self.values), 0, self.rows)
        return rows / np.maximum(rows.sum(axis=-1, keepdims=True), 1)

    @property
    def mean(self) -> np.ndarray:
        """Weighted by test rows, so that every row counts the same."""
        weights = self.weights
        return np.where(weights.any(axis=-1), np.nansum(weights * self.values, axis=-1), np.nan)

    def variance(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean's variance as the trials' spread shows it, and its degrees of freedom. It is 0 with one trial."""
        weights = self.weights
        count = np.count_nonzero(weights, axis=-1)
        pulls = weights * np.where(weights > 0, self.values - self.mean[..., None], 0)
        # The jackknife over trials, which is s^2 / J when they are of one size.
        jackknife = ((pulls / np.maximum(1 - weights, 1e-9)) ** 2).sum(axis=-1) * (count - 1) / np.maximum(count, 1)
        effective = 1 / np.maximum((weights**2).sum(axis=-1), 1e-9)
        degrees = np.where(count > 1, (count + effective) / 2 - 1, 1)
        if self.design == "random":
            # Trials beyond the first round test the same rows again, so they add no evidence.
            return jackknife * np.maximum(1, count * self.test_share), degrees
        if self.design == "periods":
            return jackknife * (1 + 2 * _persistence(pulls)), np.maximum(degrees, _FEWEST_DEGREES)
        return jackknife, degrees


def _persistence(pulls: np.ndarray) -> np.ndarray:
    """The correlation of neighbouring periods, if positive. Alike ones are less evidence than their number says."""
    products, squares = (pulls[..., 1:] * pulls[..., :-1]).sum(axis=-1), (pulls**2).sum(axis=-1)
    # Measuring from the periods' own mean lowers it by one over their number.
    return np.maximum(products / np.maximum(squares, 1e-300) + 1 / pulls.shape[-1], 0)


@dataclass(frozen=True)
class Noise:
    """A mean with all that its interval needs."""

    mean: np.ndarray
    variance: np.ndarray
    degrees: np.ndarray
    step: np.ndarray  # how far one badly predicted row would move the mean
    bias: np.ndarray | float = 0.0


@dataclass(frozen=True)
class Evidence:
    """All that is known of one metric of one classifier, or of the difference between two."""

    trials: Trials
    sample: Sample
    cells: Cells
    pulls: np.ndarray  # per cell of the sample: how far it moves the mean
    support: np.ndarray  # the number of independent rows that the metric is in effect a mean of
    surprise: float | np.ndarray
    bias: np.ndarray | float = 0.0
    swing: np.ndarray | float = 0.0  # the effect, through the decisions, of a chance shift in all of the scores
    share_effects: np.ndarray = field(default_factory=lambda: np.zeros(0))  # per class: of chance in its test share

    @property
    def step(self) -> np.ndarray:
        """How far one badly predicted row would move the mean."""
        return self.surprise / self.support

    def __sub__(self, other: "Evidence") -> "Evidence":
        return replace(
            self,
            trials=replace(self.trials, values=self.trials.values - other.trials.values),
            pulls=self.pulls - other.pulls,
            bias=self.bias - other.bias,
            swing=self.swing - other.swing,
            share_effects=self.share_effects - other.share_effects,
        )

    def noise(self) -> Noise:
        """From the rows or from the trials, whichever shows more."""
        by_rows = self._variance_by_rows()
        by_trials, trial_degrees = self.trials.variance()
        by_trials = by_trials * _BETWEEN_TRIALS[self.trials.design]
        units = 1 / (self.cells.shares**2).sum() / self.sample.share
        degrees = np.maximum(
            np.minimum(self.support, units) - 1, min(_FEWEST_DEGREES, max(1, len(self.cells.turns) - 1))
        )
        if self.trials.design == "random":
            variance = np.maximum(by_rows, by_trials)
        else:
            trials_show_more = by_trials * quantile(trial_degrees) ** 2 > by_rows * quantile(degrees) ** 2
            variance = np.where(trials_show_more, by_trials, by_rows)
            degrees = np.where(trials_show_more, trial_degrees, degrees)
        return Noise(self.trials.mean, _SAFETY * variance + self.swing**2, degrees, self.step, self.bias)

    def noise_of_difference(self) -> Noise:
        """With fixed models nothing else leaves a margin, so it matters if a few rows make up most of the variance."""
        noise = self.noise()
        if self.trials.design != "fixed":
            return noise
        squares = self.cells.by_unit(self.pulls) ** 2
        satterthwaite = 2 * squares.sum() ** 2 / (squares**2).sum() if squares.any() else np.inf
        return replace(noise, degrees=np.minimum(noise.degrees, max(satterthwaite, _FEWEST_DEGREES)))

    def sway(self) -> np.ndarray | float:
        """The variance from a few training rows that sway the whole model, as outliers do.

        It shows where a trial's test rows all depart one way from what they get in their other trials.
        """
        turns, test_share = self.cells.turns, self.trials.test_share
        if not (repeats := self.cells.repeats):
            return 0.0
        wobbles = self.cells.departures(self.pulls, np.ones(turns.sum()))
        together = self.cells.by_trial(wobbles)
        beyond_chance = np.maximum((together**2).sum(axis=-1) - _CHANCE_AGREEMENT * (wobbles**2).sum(axis=-1), 0)
        # The jackknife's factor for leaving out `test_share` of the training rows.
        return beyond_chance * together.shape[-1] * turns.sum() / repeats * (1 - test_share) / test_share

    def resampling_variance(self) -> np.ndarray:
        """What a bootstrap of the units, with the fitted models as they are, would find. It has no margin of safety."""
        by_units = self._variance_as_test_rows(self.cells.by_unit(self.pulls))
        return by_units if self.trials.design == "random" else np.maximum(by_units, self.trials.variance()[0])

    def _variance_as_test_rows(self, totals: np.ndarray) -> np.ndarray:
        # A large unit drags the mean towards itself, which hides part of its pull.
        return ((totals / np.maximum(1 - self.cells.shares, 0.25)) ** 2).sum(axis=-1) * self.sample.share

    def _variance_by_rows(self) -> np.ndarray:
        turns, totals = self.cells.turns, self.cells.by_unit(self.pulls)
        as_test_rows = self._variance_as_test_rows(totals)
        if self.trials.design == "fixed":
            return as_test_rows
        # A row also trains the models that predict the others. That shows in how its own pull wobbles between trials.
        as_training_rows = _MOST_UNSTABLE * as_test_rows
        repeats = self.cells.repeats
        if 2 * repeats >= len(turns):
            wobble = np.maximum((self.pulls**2).sum(axis=-1) - (totals**2 / turns).sum(axis=-1), 0) / repeats
            seen = _WOBBLE * wobble * (turns**2).sum() / self.trials.test_share * self.sample.share
            as_training_rows = np.minimum(as_training_rows, seen)
        return as_test_rows + as_training_rows


def noise_of_trials(trials: Trials, step: float = 0.0, more_variance: float = 0.0) -> Noise:
    """The noise in a figure of which only the trials' values are known. One trial cannot show any."""
    variance, degrees = trials.variance()
    variance = _TRIALS_ALONE[trials.design] * variance + more_variance
    variance = np.where(np.count_nonzero(trials.weights, axis=-1) > 1, variance, np.nan)
    return Noise(trials.mean, variance, degrees, np.asarray(step))


def quantile(degrees: np.ndarray) -> np.ndarray:
    """How many standard errors a 95% interval reaches to each side."""
    return np.asarray(scipy.special.stdtrit(degrees, 1 - ALPHA / 2))
