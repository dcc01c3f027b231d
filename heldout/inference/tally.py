"""Gather one classifier's trials as they stream by, and turn them into scores."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from heldout.inference.intervals import Estimate, estimates
from heldout.inference.metrics import METRICS, Metric
from heldout.inference.noise import Evidence, Trials
from heldout.inference.sample import Cells, Sample
from heldout.inference.shift import shift_error
from heldout.inference.tested import Scored, Tested

_NUDGE = 2  # standard errors. Decisions that one leaves alone may all turn within two.


class Tally:
    """Each metric's value by trial, and the sample of predictions from which its noise is worked out."""

    def __init__(self, metrics: Mapping[str, Metric], sample: Sample, trials: int):
        self.metrics, self.sample = metrics, sample
        self.rows = np.zeros(trials, dtype=int)
        self.values: dict[str, np.ndarray] = {}
        self._biases: dict[str, np.ndarray] = {}
        self._parts: list[Tested] = []

    def add(self, tested: Tested) -> None:
        """Take in some whole trials."""
        if not len(tested.trial):
            return
        trials, decisions = tested.trial[tested.starts], self._condensed(tested)
        self.rows[trials] = tested.sizes
        for name, metric in self.metrics.items():
            if metric.applies_to(tested.predictions):
                scored = metric.function(decisions if metric.needs == "decisions" else tested)
                shape = (*scored.values.shape[:-1], len(self.rows))
                self.values.setdefault(name, np.full(shape, np.nan))[..., trials] = scored.values
                self._biases.setdefault(name, np.zeros(shape))[..., trials] = scored.bias
        if (keeps := self.sample.keeps(tested)).any():
            self._parts.append(tested.take(keeps))

    @cached_property
    def kept(self) -> Tested:
        """The sample's predictions. Ask only after the last trial."""
        self._parts = [Tested.join(self._parts)]
        return self._parts[0]

    @property
    def cells(self) -> Cells:
        """How the sample's rows add up to units."""
        return self.sample.cells(self.kept)

    def trials(self, values: np.ndarray) -> Trials:
        """Values by trial, with this tally's weights and design."""
        return Trials(values, self.rows, self.sample.design, self.sample.test_share)

    def evidence(self, name: str, fewest_rows: int = 0) -> Evidence | None:
        """None if no trial defines the metric, or if it rests on fewer than `fewest_rows`."""
        if name not in self.values or np.isnan(self.values[name]).all():
            return None
        metric, trials = self.metrics[name], self.trials(self.values[name])
        scored = metric.function(self._decided)
        if self.rests_on_too_few(scored.rests_on, fewest_rows):
            return None
        pulls, weights = self._contributions(scored)
        return Evidence(
            trials,
            self.sample,
            self.cells,
            self.cells.by_cell(pulls),
            self._support(weights),
            metric.surprise,
            bias=(trials.weights * self._biases[name]).sum(axis=-1),
            swing=self._swing(metric) if metric.needs == "decisions" else 0.0,
            share_effects=self._share_effects(pulls) if name in METRICS else np.zeros(0),
        )

    def rests_on_too_few(self, flags: Iterable[np.ndarray], fewest_rows: int) -> bool:
        """Whether any of these sets of the sample's test rows is fewer than `fewest_rows` of the table's."""
        return fewest_rows > 0 and any(len(np.unique(self.kept.row[own])) < fewest_rows for own in flags)

    def estimate(self, name: str, score: Evidence | None) -> Estimate:
        """A score's mean and interval."""
        return Estimate() if score is None else estimates(score.noise(), self.metrics[name].limits)[0]

    def _contributions(self, scored: Scored) -> tuple[np.ndarray, np.ndarray]:
        """How far each of the sample's rows moves the mean over trials, and how much it weighs there."""
        kept = self.kept
        pulls, weights = scored.influence()
        trials = self._kept_trials(scored)
        # A trial's pulls add up to 0. Its own distance from the mean goes to the rows that most likely caused it.
        blame = weights**2
        per_blame = np.nan_to_num(trials.values - trials.mean[..., None]) / np.maximum(kept.totals(blame), 1e-300)
        trial_weights = kept.by_row(trials.weights)
        return (pulls + blame * kept.by_row(per_blame)) * trial_weights, weights * trial_weights

    def _support(self, weights: np.ndarray) -> np.ndarray:
        """One over the weight of the rows that matter most, such as a rare class's in balanced accuracy."""
        by_row = self.cells.by_table_row(weights)
        squares = by_row**2
        rows = squares.sum(axis=-1) / np.maximum((squares * by_row).sum(axis=-1), 1e-300)
        return np.maximum(rows / self.sample.share / self.sample.clustering, 1)

    def _share_effects(self, pulls: np.ndarray) -> np.ndarray:
        """Per class; their squares add up to the variance that stratified trials hide."""
        truth = self.kept.truth
        class_rows = np.bincount(truth) * self.sample.rows / len(truth)
        return np.bincount(truth, pulls) / np.sqrt(np.maximum(class_rows, 1))

    def _kept_trials(self, scored: Scored) -> Trials:
        return Trials(scored.values, self.kept.sizes, self.sample.design, self.sample.test_share)

    def _swing(self, metric: Metric) -> np.ndarray | float:
        """The change in a metric of decisions per standard error of `_nudged`, on the side where it is steeper."""
        if not self._nudged:
            return 0.0
        lowered, middle, raised = (self._kept_trials(metric.function(side)).mean for side in self._nudged)
        below, above = np.nan_to_num(middle - lowered), np.nan_to_num(raised - middle)
        steeper = np.where(np.abs(above) > np.abs(below), above, below)
        # At a peak both sides fall, and the mean over tables already allows for what they share.
        return np.where(below * above < 0, below + above, steeper) / _NUDGE

    @cached_property
    def _nudged(self) -> list[Tested]:
        """The decisions with all scores lower, as they are, and higher, by as much as another table might move them."""
        said = self.kept.predictions
        if self.sample.design == "fixed" or said.n_classes > 2 or not said.has_scores:
            return []
        nudge = _NUDGE * shift_error(self.kept, self.sample)
        return [self._with_scores_raised(self.kept, change) for change in (-nudge, 0, nudge)]

    # A tally at other decisions than the classifier's own overrides the next three.

    def _condensed(self, tested: Tested) -> Tested:
        return tested.condensed(tested.predictions.predicted, tested.predictions.n_classes)

    @cached_property
    def _decided(self) -> Tested:
        return self.kept

    def _with_scores_raised(self, tested: Tested, change: float) -> Tested:
        scores, called = tested.predictions.scores[:, 0].clip(-30, 30), tested.predictions.predicted == 1
        # The classifier's own threshold lies between the rows that it calls events and the others.
        cut = (np.sort(scores)[-called.sum() - 1 :][:2].mean()) if 0 < called.sum() < len(called) else 0
        return tested.deciding(scores + change > cut)
