"""Permutation importance (Breiman 2001): how much worse the test score gets when one column is shuffled."""

from dataclasses import dataclass, field

import numpy as np

from heldout.core.config import Score
from heldout.core.rounding import significant
from heldout.core.table import Table
from heldout.running.measures.trial import Measured, Trial

# The model predicts the test rows once for each column. By default that must cost less than the fit, so a trial asks
# for about as many predictions as it has training rows, within these bounds, and samples its test rows to keep to it.
_PREDICTIONS = (4_000, 40_000)
_FEWEST_ROWS = 100  # in a sample, below which a score is mostly noise
_MOST_COLUMNS = 300  # past which even the smallest sample costs more than the fit
_LIFT = "Set `importance: true` under `score` to"


@dataclass(frozen=True)
class Importance:
    """One trial's importances."""

    by_column: Measured = field(default_factory=dict)
    metric: str = ""
    rows: int = 0
    note: str = ""


def is_measured(table: Table, score: Score) -> bool:
    return len(table.schema.features) <= _MOST_COLUMNS if score.importance == "auto" else bool(score.importance)


def importance(trial: Trial) -> Importance:
    """For each column, the loss of score. A category, a date or a text is one column, however a model codes it."""
    table, score, test = trial.table, trial.params.score, trial.partition.test
    features = table.schema.features
    if not is_measured(table, score):
        note = f"Importance was not measured, because {len(features):,} columns would take long. {_LIFT} measure it."
        return Importance(note=note if score.importance == "auto" else "")

    budget = int(np.clip(len(trial.partition.train), *_PREDICTIONS))
    size = max(budget // len(features), _FEWEST_ROWS) if score.importance == "auto" else len(test)
    rng = trial.random(2)
    sample, weights = _stratified_sample(table.strata[test], size, rng)
    rows = test[sample]
    if table.weights is not None:
        weights = table.weights[rows] * (1 if weights is None else weights)
    shuffles = [(j, rng.choice(test, len(rows), replace=False)) for j in range(len(features))]
    altered = trial.predict_altered(rows, shuffles)
    copies = [altered.take(slice(j * len(rows), (j + 1) * len(rows))) for j in range(len(features))]

    metric = next(one for one in table.task.scoring.importance_metrics(score) if one.applies_to(trial.predictions))
    intact, *shuffled = (
        significant(metric.score(table.target[rows], predictions, weights))
        for predictions in [trial.predictions.take(sample), *copies]
    )
    losses = {
        feature.name: None if intact is None or after is None else significant(metric.direction * (intact - after))
        for feature, after in zip(features, shuffled, strict=True)
    }
    note = f"Importance was measured on a sample of the test rows, in which rare labels are kept. {_LIFT} use them all."
    return Importance(losses, metric.title, len(rows), note if len(rows) < len(test) else "")


def _stratified_sample(strata: np.ndarray, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray | None]:
    """The positions of about `size` rows, and weights that undo the oversampling of a rare stratum."""
    if len(strata) <= size:
        return np.arange(len(strata)), None
    present, weights = np.unique(strata), np.zeros(len(strata))
    for stratum in present:
        rows = np.flatnonzero(strata == stratum)
        # Its share of the sample, but at least half of an equal share, so that a rare class can be ranked.
        count = min(len(rows), max(len(rows) * size // len(strata), size // (2 * len(present)), 1))
        weights[rng.choice(rows, count, replace=False)] = len(rows) / count
    sample = np.flatnonzero(weights)
    return sample, weights[sample] / weights[sample].mean()
