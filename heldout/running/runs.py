"""What one classifier's trials leave behind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from heldout.core.predictions import Predictions
from heldout.core.rounding import significant
from heldout.models.base import Learned

# One trial's figures of one measure, such as each column's importance. None stands for undefined.
Measured = dict[str, float | None]


@dataclass(frozen=True)
class TrialOutcome:
    """One fit: its predictions for the test rows, and what it showed."""

    predictions: Predictions
    train_accuracy: float
    chosen: str
    inner_scores: dict[str, float]
    learned: Learned
    measured: dict[str, Measured]
    warnings: list[str]
    noted: dict[str, np.ndarray] = field(default_factory=dict)  # for the memo of the study's stacks


@dataclass
class TrainingRecord:
    """All of a classifier's outcomes but the predictions. What was learned is a mean over the trials that have it."""

    gives_probabilities: bool = True
    gives_scores: bool = True  # False for a model that gives only labels
    train_accuracy: list[float] = field(default_factory=list)
    chosen: dict[str, int] = field(default_factory=dict)  # in how many trials each tuning candidate won
    inner_scores: dict[str, float | None] = field(default_factory=dict)
    learned: dict[str, dict[str, float | None]] = field(default_factory=dict)
    learned_on_all_rows: bool = False  # by one fit, as odds ratios are, and not as a mean over the trials
    measured: dict[str, list[Measured]] = field(default_factory=dict)  # by measure, then by trial
    warnings: dict[str, int] = field(default_factory=dict)  # in how many trials each was given

    def gather(self, outcomes: Iterable[TrialOutcome]) -> Iterator[Predictions]:
        """Pass on each outcome's predictions and keep the rest. The record is whole once they run out."""
        inner, learned = _Means(), defaultdict[str, _Means](_Means)
        chosen, warnings = Counter[str](), Counter[str]()
        for outcome in outcomes:
            self.gives_probabilities &= outcome.predictions.are_log_odds
            self.gives_scores &= outcome.predictions.has_scores
            self.train_accuracy.append(outcome.train_accuracy)
            chosen[outcome.chosen] += 1
            warnings.update(outcome.warnings)
            inner.add(outcome.inner_scores)
            for quantity, values in outcome.learned.items():
                learned[quantity].add(values)
            for name, figures in outcome.measured.items():
                self.measured.setdefault(name, []).append(figures)
            yield outcome.predictions
        self.chosen, self.warnings = dict(chosen), dict(warnings.most_common(3))
        self.inner_scores = inner.means()
        if not self.learned_on_all_rows:
            self.learned = {quantity: means for quantity, values in learned.items() if (means := values.means())}

    @classmethod
    def starting_with(cls, learned: Learned | None) -> "TrainingRecord":
        """An empty record, but for what a fit on all rows learned, if there was one."""
        rounded = {
            quantity: {name: significant(value) for name, value in values.items()}
            for quantity, values in (learned or {}).items()
            if values
        }
        return cls(learned=rounded, learned_on_all_rows=learned is not None)


@dataclass(frozen=True)
class ModelRun:
    """One classifier's part of a study."""

    trials: Iterable[Predictions]  # for each partition's test rows; may be iterated more than once
    record: TrainingRecord
    external: Predictions | None = None  # for the external rows, from a fit on all of the study's rows


class _Means:
    def __init__(self) -> None:
        self._sums, self._counts = defaultdict[str, float](float), Counter[str]()

    def add(self, values: dict[str, float]) -> None:
        for key, value in values.items():
            self._sums[key] += value
        self._counts.update(values.keys())

    def means(self) -> dict[str, float | None]:
        return {key: significant(total / self._counts[key]) for key, total in self._sums.items()}
