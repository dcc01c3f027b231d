"""Score every classifier's held-out predictions, and compare the classifiers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from heldout.core.config import Score, baseline_name
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.inference import measures
from heldout.inference.baseline import baseline_predictions
from heldout.inference.caret import Spread
from heldout.inference.classifier import ModelResult, score_classifier
from heldout.inference.comparisons import Comparison, allows_verdicts
from heldout.inference.intervals import Estimate, defined
from heldout.inference.leader import corrected_best
from heldout.inference.metrics import ALL_METRICS, METRICS
from heldout.inference.parts import SITES, Period, Subgroup, fixed_sample, period_parts, subgroup_parts, with_sites
from heldout.inference.sample import Sample
from heldout.inference.scoring import ByMetric, batches, compare_all
from heldout.inference.tally import Tally
from heldout.running.runs import ModelRun, TrainingRecord
from heldout.splitting import Design, Partition, Partitions, count_groups, design_of

__all__ = ["SITES", "ModelResult", "Spread", "StudyResults", "evaluate"]


@dataclass(frozen=True)
class StudyResults:
    """All of a study's figures. They are aggregates: nothing here tells of one row."""

    classes: list[str]
    metric: str
    rope: float
    design: Design
    rows: int
    groups: int | None
    test_sizes: list[int]  # by trial
    test_to_train: float
    untested: list[str]  # classes too small to have test rows
    baseline: dict[str, Estimate]  # of always giving the training rows' commonest class and class shares
    results: dict[str, ModelResult]
    comparisons: list[Comparison]  # every pair, on every metric
    against_baseline: list[Comparison]  # every classifier, on every metric
    corrected: float | None  # the leader's score, corrected for being the best of several
    steps: dict[str, float]  # by metric: how far one badly predicted row would move it
    subgroups: list[Subgroup]
    suppressed: dict[str, int]  # by subgroup column: its levels that were left out for having too few rows
    periods: list[Period]
    external: "StudyResults | None" = None  # the same on the external table, as one trial; it has no say in the ranking

    @property
    def trials(self) -> int:
        """With few groups or with `time`, this is not `split.trials`."""
        return len(self.test_sizes)

    @property
    def test_rows(self) -> float:
        """Per trial, on average."""
        return sum(self.test_sizes) / self.trials

    @property
    def ranking(self) -> list[str]:
        """Best first on the study's metric; classifiers that lack it come last."""
        return self.ranking_on(self.metric)

    def ranking_on(self, metric: str) -> list[str]:
        """Best first on any of METRICS."""
        means = {name: result.estimates[metric].value for name, result in self.results.items()}
        return sorted(means, key=lambda name: (means[name] is None, -METRICS[metric].direction * (means[name] or 0)))


def evaluate(table: Table, splits: Partitions, runs: Mapping[str, ModelRun], score: Score) -> StudyResults:
    """Score every classifier's predictions and compare the classifiers. The table's values are not looked at."""
    labels, n_classes = table.target, len(table.schema.classes)
    tested, test_rows = np.zeros(len(labels), dtype=bool), 0
    for partition in splits:
        tested[partition.test] = True
        test_rows += len(partition.test)
    sample = Sample(labels, table.groups, tested, design_of(table), test_rows / len(splits) / len(labels))
    baseline = (baseline_predictions(labels[each.train], n_classes, len(each.test)) for each in splits)
    results = _evaluate(with_sites(table, sample.design), splits, tested, sample, runs, baseline, score)
    return results if table.external is None else replace(results, external=_external(table, runs, score))


def _external(table: Table, runs: Mapping[str, ModelRun], score: Score) -> StudyResults:
    assert table.external is not None
    external, rows = replace(table.external, times=None), len(table.external.target)
    every_row = np.ones(rows, dtype=bool)
    # Where the study's groups are a few sites, so are the external ones, and the question is how it does there.
    sample = fixed_sample(external.target, None if design_of(table) == "groups" else external.groups, every_row)
    fitted_once = {
        name: ModelRun([run.external], TrainingRecord()) for name, run in runs.items() if run.external is not None
    }
    baseline = baseline_predictions(table.target, len(table.schema.classes), rows)
    results = _evaluate(external, [Partition(rows, np.arange(rows))], every_row, sample, fitted_once, [baseline], score)
    return replace(results, test_to_train=rows / len(table.target), corrected=None)


def _evaluate(
    table: Table,
    splits: Partitions,
    tested: np.ndarray,
    sample: Sample,
    runs: Mapping[str, ModelRun],
    baseline: Iterable[Predictions],
    score: Score,
) -> StudyResults:
    labels, classes, trials = table.target, list(table.schema.classes), len(splits)
    subgroups, suppressed = subgroup_parts(table, tested, sample)
    parts = subgroups + period_parts(table, splits)

    results: dict[str, ModelResult] = {}
    scores: dict[str, ByMetric] = {}
    for name, run in runs.items():
        decided = (predictions.at_threshold(score.threshold) for predictions in run.trials)
        trial_batches = batches(labels, splits, decided)
        result, scores[name], tally = score_classifier(name, trial_batches, sample, trials, len(classes), parts)
        results[name] = _with_record(result, run.record, tally, score.metric)
    floor = Tally(ALL_METRICS, sample, trials)
    for batch in batches(labels, splits, baseline):
        floor.add(batch)
    scores[baseline_name(runs)] = floor_scores = {metric: floor.evidence(metric) for metric in floor.metrics}

    allowed = allows_verdicts(sample.design, trials)
    comparisons, against_baseline = compare_all(scores, baseline_name(runs), score.rope, allowed)
    rivals = [own for name in runs if (own := scores[name][score.metric])]
    seen = np.bincount(labels[tested], minlength=len(classes))
    return StudyResults(
        classes=classes,
        metric=score.metric,
        rope=score.rope,
        design=sample.design,
        rows=len(labels),
        groups=None if table.groups is None else count_groups(table.groups),
        test_sizes=floor.rows.tolist(),
        test_to_train=sample.test_share / max(1 - sample.test_share, 1e-9),
        untested=[name for name, rows in zip(classes, seen, strict=True) if not rows],
        baseline={metric: floor.estimate(metric, own) for metric, own in floor_scores.items()},
        results=results,
        comparisons=comparisons,
        against_baseline=against_baseline,
        corrected=corrected_best(rivals, METRICS[score.metric]) if len(rivals) > 1 else None,
        steps={metric: float(own.step) for metric in METRICS if (own := floor_scores[metric])},
        subgroups=[part.record for part in parts if isinstance(part.record, Subgroup)],
        suppressed=suppressed,
        periods=[part.record for part in parts if isinstance(part.record, Period)],
    )


def _with_record(result: ModelResult, record: TrainingRecord, tally: Tally, metric: str) -> ModelResult:
    """Add what was measured while the classifier was trained."""
    train_accuracy = np.array(record.train_accuracy or [np.nan])
    return replace(
        result,
        trials=result.trials | {"train_accuracy": list(map(defined, train_accuracy))},
        means=result.means | {"train_accuracy": defined(train_accuracy.mean())},
        importance=measures.importance(record, tally),
        learning_curve=measures.learning_curve(record, tally, METRICS[metric], result.estimates[metric]),
    )
