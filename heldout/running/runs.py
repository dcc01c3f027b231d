"""What one model's fits leave behind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from heldout.core.predictions import Predictions
from heldout.core.rounding import significant
from heldout.models.base import Learned
from heldout.models.equation import Equation
from heldout.running.measures.dependence import Dependence, DependenceCurve, mean_curves
from heldout.running.measures.importance import Importance
from heldout.running.measures.trial import Measured

_MOST_WARNINGS = 3


@dataclass(frozen=True)
class TrialOutcome:
    """One model in one trial: its predictions for the test rows, and what the fit showed."""

    predictions: Predictions
    train_score: float | None
    chosen: str  # the tuning candidate that won
    inner_scores: dict[str, float]  # by tuning candidate
    learned: Learned
    importance: Importance
    dependence: Dependence
    learning_curve: Measured
    warnings: list[str]
    notes: list[str]


@dataclass(frozen=True)
class AllRowsOutcome:
    """What takes a fit on all of the study's rows."""

    external: Predictions | None = None
    equation: Equation | None = None


@dataclass
class TrainingRecord:
    """A summary of one model's fits. It holds aggregates only, so the report may show any of it."""

    trials: int = 0
    train_scores: list[float | None] = field(default_factory=list)  # by trial, in `task.scoring.training_metric()`
    chosen: dict[str, int] = field(default_factory=dict)  # in how many trials each tuning candidate won
    inner_scores: dict[str, float | None] = field(default_factory=dict)  # each candidate's mean over the trials
    learned: dict[str, dict[str, float | None]] = field(default_factory=dict)  # means over the trials
    equation: Equation | None = None  # of a linear model that was fitted on all rows
    # "importance" by column and "learning_curve" by share, each with one entry per trial.
    measured: dict[str, list[Measured]] = field(default_factory=dict)
    importance_metric: str = ""  # the title of the metric that importance is measured in
    importance_rows: int = 0  # test rows in each trial on which it was measured, on average
    importance_note: str = ""  # says that those are a sample, or why importance was not measured
    dependence: dict[str, DependenceCurve] = field(default_factory=dict)  # the most important column first
    dependence_of: str = ""  # what the curves show, such as "probability of yes"
    warnings: dict[str, int] = field(default_factory=dict)  # the commonest, and in how many trials each was given
    notes: list[str] = field(default_factory=list)  # what the study must say of the fits, as when one took a sample

    @classmethod
    def of(cls, outcomes: list[TrialOutcome], equation: Equation | None) -> Self:
        quantities = dict.fromkeys(quantity for outcome in outcomes for quantity in outcome.learned)
        learned = {name: _means(outcome.learned.get(name, {}) for outcome in outcomes) for name in quantities}
        measured = {
            "importance": [outcome.importance.by_column for outcome in outcomes],
            "learning_curve": [outcome.learning_curve for outcome in outcomes],
        }
        importance = _means(measured["importance"])
        ranking = sorted(importance, key=lambda column: -(importance[column] or 0))
        return cls(
            trials=len(outcomes),
            train_scores=[outcome.train_score for outcome in outcomes],
            chosen=dict(Counter(outcome.chosen for outcome in outcomes)),
            inner_scores=_means(outcome.inner_scores for outcome in outcomes),
            learned={name: means for name, means in learned.items() if means},
            equation=equation and equation.shareable(),
            measured={name: by_trial for name, by_trial in measured.items() if any(by_trial)},
            importance_metric=outcomes[0].importance.metric,
            importance_rows=sum(outcome.importance.rows for outcome in outcomes) // len(outcomes),
            importance_note=max(outcome.importance.note for outcome in outcomes),
            dependence=mean_curves([outcome.dependence for outcome in outcomes], ranking),
            dependence_of=outcomes[0].dependence.title,
            warnings=dict(Counter(text for one in outcomes for text in one.warnings).most_common(_MOST_WARNINGS)),
            notes=list(dict.fromkeys(note for outcome in outcomes for note in outcome.notes)),
        )


@dataclass(frozen=True)
class ModelRun:
    """One model's part of a study."""

    trials: Iterable[Predictions]  # for each partition's test rows; may be iterated more than once
    record: TrainingRecord
    external: Predictions | None = None  # for the external rows, from a fit on all of the study's rows


def _means(by_trial: Iterable[Mapping[str, float | None]]) -> dict[str, float | None]:
    """Each key's mean over the trials that have a value for it."""
    values = defaultdict(list)
    for figures in by_trial:
        for key, value in figures.items():
            if value is not None:
                values[key].append(value)
    return {key: significant(sum(found) / len(found)) for key, found in values.items()}
