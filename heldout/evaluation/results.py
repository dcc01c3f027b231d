"""Score every classifier's held-out predictions, and compare the classifiers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from heldout.config import Score
from heldout.evaluation import caret
from heldout.evaluation.comparisons import ALPHA, Comparison, Estimate, compare_all, judge
from heldout.evaluation.curves import Curves, Points
from heldout.evaluation.metrics import METRICS, confusion_matrix, mean_of_defined, measure
from heldout.resampling.runs import Run
from heldout.resampling.splitters import Partitions
from heldout.table.typed import Table

COMMONEST = "the commonest class"


@dataclass(frozen=True)
class Spread:
    """A statistic over the trials that define it."""

    mean: float
    low: float
    median: float
    high: float
    below_alpha: int
    trials: int


@dataclass(frozen=True)
class Result:
    """One classifier over all trials. None stands for a figure that is undefined."""

    trials: dict[str, list[float | None]]
    means: dict[str, float | None]
    intervals: dict[str, tuple[float, float] | None]
    curves: dict[str, Points]
    confusion: list[list[float]]  # mean counts per trial, by true and predicted class
    overall: dict[str, Spread | None]
    by_class: dict[str, list[float | None]]
    only_class: int | None  # set if the classifier never predicted another

    def values(self, metric: str) -> np.ndarray:
        return np.array(self.trials[metric], dtype=float)


@dataclass(frozen=True)
class Results:
    classes: list[str]
    metric: str
    test_rows: float  # per trial, on average
    test_to_train: float
    untested: list[str]  # classes too small to have test rows
    commonest: dict[str, float | None]  # the metrics of always answering the commonest class
    results: dict[str, Result]
    comparisons: list[Comparison]
    against_commonest: list[Comparison]

    @property
    def trials(self) -> int:
        return len(next(iter(self.results.values())).trials["accuracy"])

    @property
    def ranking(self) -> list[str]:
        """Best first on the study's metric; classifiers that lack it come last."""
        means = {name: result.means[self.metric] for name, result in self.results.items()}
        return sorted(
            means, key=lambda name: (means[name] is None, -METRICS[self.metric].direction * (means[name] or 0))
        )


def evaluate(table: Table, splits: Partitions, runs: Mapping[str, Run], score: Score) -> Results:
    """Score every classifier's predictions and compare the classifiers. The table's values are not looked at."""
    labels, classes, metric, rope = table.labels, list(table.schema.classes), score.metric, score.rope
    tested = np.array([np.bincount(labels[partition.test], minlength=len(classes)) for partition in splits])
    test_rows = float(tested.sum(axis=1).mean())
    ratio = test_rows / (len(labels) - test_rows)
    commonest = [_commonest_metrics(np.bincount(labels) - counts, counts) for counts in tested]
    results = {name: _result(labels, splits, run, score.threshold, ratio) for name, run in runs.items()}

    comparisons = []
    for compared in METRICS:
        values = {name: result.values(compared) for name, result in results.items()}
        comparisons += compare_all(values, compared, ratio, rope)
    floor = np.array([trial[metric] for trial in commonest])
    gains = {(name, COMMONEST): result.values(metric) - floor for name, result in results.items()}
    return Results(
        classes,
        metric,
        test_rows,
        ratio,
        [name for name, seen in zip(classes, tested.sum(axis=0), strict=True) if not seen],
        {name: _defined(mean_of_defined(trial[name] for trial in commonest)) for name in METRICS},
        results,
        comparisons,
        judge(gains, metric, ratio, rope),
    )


def _commonest_metrics(train_counts: np.ndarray, test_counts: np.ndarray) -> dict[str, float]:
    """Ignore the features: answer the training rows' commonest class, with their shares as probabilities."""
    shares, actual = train_counts / train_counts.sum(), test_counts / test_counts.sum()
    present, answer = test_counts > 0, shares.argmax()
    brier = actual * (1 - shares) ** 2 + (1 - actual) * shares**2
    return {
        "accuracy": actual[answer],
        "balanced_accuracy": present[answer] / present.sum(),
        "roc_auc": 0.5 if present.sum() > 1 else np.nan,
        "brier": brier[present].mean(),
    }


def _result(labels: np.ndarray, splits: Partitions, run: Run, threshold: float | str, ratio: float) -> Result:
    curves, measured, overall, by_class = Curves(), [], [], []
    total = np.zeros((), dtype=int)
    for partition, own_predictions, train_accuracy in zip(splits, run.trials, run.record.train_accuracy, strict=True):
        truth, predictions = labels[partition.test], own_predictions.at_threshold(threshold)
        curves.add(truth, predictions)
        measured.append(measure(truth, predictions) | {"train_accuracy": train_accuracy})
        matrix = confusion_matrix(truth, predictions)
        overall.append(caret.overall_statistics(matrix))
        by_class.append(caret.class_statistics(matrix))
        total = total + matrix

    trials = {name: [trial[name] for trial in measured] for name in measured[0]}
    predicted = np.flatnonzero(total.sum(axis=0))
    return Result(
        trials={name: list(map(_defined, values)) for name, values in trials.items()},
        means={name: _defined(mean_of_defined(values)) for name, values in trials.items()},
        intervals={name: _interval(trials[name], ratio) for name in METRICS},
        curves=curves.points(),
        confusion=(total / len(measured)).tolist(),
        overall={name: _spread([trial[name] for trial in overall]) for name in overall[0]},
        by_class={
            name: [_defined(mean_of_defined(column)) for column in np.array([trial[name] for trial in by_class]).T]
            for name in by_class[0]
        },
        only_class=int(predicted[0]) if len(predicted) == 1 else None,
    )


def _interval(values: list[float], ratio: float) -> tuple[float, float] | None:
    low, high = Estimate.of(np.array(values), ratio).interval
    return None if np.isnan(low) else (max(low, 0.0), min(high, 1.0))


def _spread(values: list[float]) -> Spread | None:
    ordered = sorted(float(value) for value in values if value == value)
    if not ordered:
        return None
    count = len(ordered)
    median = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    return Spread(sum(ordered) / count, ordered[0], median, ordered[-1], sum(v < ALPHA for v in ordered), count)


def _defined(value: float) -> float | None:
    return float(value) if value == value else None
