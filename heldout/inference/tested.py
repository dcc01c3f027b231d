"""Held-out predictions as a metric sees them, and the form of a metric's answer.

Arrays here may have leading axes, such as one per threshold. The last axis runs over rows or over trials.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from heldout.core.predictions import Predictions
from heldout.inference.ranking import Ranking


@dataclass(frozen=True)
class Scored:
    """A metric on each trial. NaN stands for a value that the trial's rows leave undefined."""

    values: np.ndarray
    # Per row, worked out on demand: how far the row moves its trial's value (these add up to 0 in a trial), and how
    # much it weighs there (these add up to 1).
    influence: Callable[[], tuple[np.ndarray, np.ndarray]]
    rests_on: Sequence[np.ndarray]  # flags of the rows in each of its denominators
    bias: np.ndarray | float = 0.0  # by how much so few test rows raise the value


@dataclass(frozen=True)
class Tested:
    """The test rows of one or more trials, end to end."""

    __test__ = False  # pytest would take it for a test, by its name

    trial: np.ndarray  # in rising order
    row: np.ndarray  # in the table
    truth: np.ndarray
    predictions: Predictions
    copies: np.ndarray | None = None  # how many rows each stands for, once condensed

    @classmethod
    def join(cls, parts: Sequence["Tested"]) -> "Tested":
        """Later trials after earlier ones."""
        if len(parts) == 1:
            return parts[0]
        columns = [(p.trial, p.row, p.truth, p.predictions.predicted, p.predictions.scores) for p in parts]
        trial, row, truth, predicted, scores = map(np.concatenate, zip(*columns, strict=True))
        return cls(trial, row, truth, replace(parts[0].predictions, predicted=predicted, scores=scores))

    def take(self, flags: np.ndarray) -> "Tested":
        """Only the flagged rows."""
        kept, said = np.flatnonzero(flags), self.predictions
        said = replace(said, predicted=said.predicted[kept], scores=said.scores[kept])
        return Tested(self.trial[kept], self.row[kept], self.truth[kept], said)

    def deciding(self, predicted: np.ndarray) -> "Tested":
        """The same rows and scores, with other decisions."""
        return replace(self, predictions=replace(self.predictions, predicted=predicted))

    def against_the_rest(self, label: int) -> "Tested":
        """A problem of two classes, with `label` as the event."""
        said = self.predictions
        said = replace(said, predicted=said.predicted == label, scores=said.scores[:, label : label + 1])
        return Tested(self.trial, self.row, self.truth == label, said)

    def condensed(self, answers: np.ndarray, kinds: int) -> "Tested":
        """One row for all that share a trial, a class and one of `kinds` answers, which becomes their decision.

        That is all that a metric of decisions needs, and far quicker on a large table.
        """
        shape = (self.trial[-1] + 1, self.predictions.n_classes, kinds)
        copies = np.bincount((self.trial * shape[1] + self.truth) * kinds + answers)
        cells = np.flatnonzero(copies)
        trial, truth, answer = np.unravel_index(cells, shape)
        said = replace(self.predictions, predicted=answer, scores=self.predictions.scores[:0])
        return Tested(trial, cells, truth, said, copies[cells])

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each trial's rows begin."""
        return np.append(0, np.flatnonzero(self.trial[1:] != self.trial[:-1]) + 1)

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each trial's number of rows."""
        return np.append(self.starts[1:], len(self.trial)) - self.starts

    @cached_property
    def spans(self) -> list[slice]:
        """Each trial's rows."""
        return [slice(*ends) for ends in itertools.pairwise([*self.starts.tolist(), len(self.trial)])]

    @cached_property
    def events(self) -> list[tuple[int, int]]:
        """Each class that is measured as the event, with its column of scores."""
        if self.predictions.n_classes == 2:
            return [(1, 0)]
        return [(label, label) for label in np.flatnonzero(np.bincount(self.truth)).tolist()]

    @cached_property
    def probabilities(self) -> np.ndarray:
        """(rows, events)."""
        return sigmoid(self.predictions.scores)

    @cached_property
    def rankings(self) -> dict[int, list[Ranking]]:
        """By event, then by trial."""
        return {
            label: [Ranking(self.truth[span] == label, self.predictions.scores[span, column]) for span in self.spans]
            for label, column in self.events
        }

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The sum over each trial's rows."""
        return np.add.reduceat(values if self.copies is None else values * self.copies, self.starts, -1, dtype=float)

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Each trial's value, repeated for its rows."""
        return np.repeat(values, self.sizes, axis=-1)

    def mean(self, values: np.ndarray, among: np.ndarray | None = None) -> Scored:
        """The mean of `values` over each trial's rows, or over those that are flagged `among`."""
        flags = np.ones(len(self.trial), dtype=bool) if among is None else among
        counts = self.totals(flags)
        sums = self.totals(values if among is None else values * among)
        means = sums / np.maximum(counts, 1)

        def influence() -> tuple[np.ndarray, np.ndarray]:
            weights = flags * self.by_row(1 / np.maximum(counts, 1))
            return weights * (values - self.by_row(means)), weights

        return Scored(np.where(counts > 0, means, np.nan), influence, [flags])

    def average(self, parts: Iterable[Scored]) -> Scored:
        """The plain mean, in each trial, of the parts that it defines."""
        first, *others = parts
        if not others:
            return first
        every = [first, *others]
        values = np.array([part.values for part in every])
        defined = np.count_nonzero(~np.isnan(values), axis=0)
        share = 1 / np.maximum(defined, 1)

        def influence() -> tuple[np.ndarray, np.ndarray]:
            pulls, weights = first.influence()
            for part in others:
                pull, weight = part.influence()
                pulls, weights = pulls + pull, weights + weight
            return pulls * self.by_row(share), weights * self.by_row(share)

        return Scored(
            np.where(defined, np.nansum(values, axis=0) * share, np.nan),
            influence,
            [flags for part in every for flags in part.rests_on],
            sum(part.bias for part in every) * share,
        )

    def over_events(self, measure: Callable[[np.ndarray, int, int], Scored]) -> Scored:
        """Average `measure(happened, label, column)` over the events. Of many, a trial skips those that it lacks."""
        if self.predictions.n_classes == 2:
            return measure(self.truth == 1, 1, 0)
        parts, present = [], np.zeros(len(self.starts))
        for label, column in self.events:
            happened = self.truth == label
            is_present = self.totals(happened) > 0
            parts.append(self._if_present(measure(happened, label, column), is_present))
            present += is_present
        mean = self.average(parts)
        # A class that is never predicted has no predictive value. On more rows it would have one, which may be 0.
        undefined_share = 1 - sum(~np.isnan(part.values) for part in parts) / present
        return replace(mean, bias=mean.bias + np.nan_to_num(mean.values) * undefined_share)

    def _if_present(self, scored: Scored, present: np.ndarray) -> Scored:
        if present.all():
            return scored

        def influence() -> tuple[np.ndarray, np.ndarray]:
            pulls, weights = scored.influence()
            return pulls * self.by_row(present), weights * self.by_row(present)

        return replace(scored, values=np.where(present, scored.values, np.nan), influence=influence)


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """Probabilities from log odds. scipy's `expit` would cost every stage that tunes a model its import."""
    return 1 / (1 + np.exp(-log_odds.clip(-700, 700).astype(float)))
