"""Score every model's held-out predictions, and compare the models."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout.core.config import Score
from heldout.core.partition import Partition, Partitions
from heldout.core.predictions import Predictions
from heldout.core.privacy import FEWEST_ROWS
from heldout.core.table import Table
from heldout.inference import measures
from heldout.inference.comparisons import allows_verdicts
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.influence import Influence, influence_of
from heldout.inference.intervals import Estimate, defined
from heldout.inference.judging import Judge
from heldout.inference.parts import period_subsets, subgroup_subsets
from heldout.inference.results import ModelResult, Period, StudyResults, Subgroup
from heldout.inference.standings import Standing
from heldout.inference.task_scoring import Metrics, Scoring
from heldout.inference.variance import variance_of
from heldout.running.runs import ModelRun, TrainingRecord
from heldout.splitting import count_groups, design_of


# An absurd prediction, such as 1e100, overflows when it is squared twice. Its intervals are then left undefined.
@np.errstate(over="ignore", invalid="ignore")
def evaluate(table: Table, splits: Partitions, runs: Mapping[str, ModelRun], score: Score) -> StudyResults[Any]:
    """Score every model's predictions and compare the models. The table's features are not looked at."""
    rows = HeldOutRows.of_trials(table, splits, design_of(table))
    # If nothing is trained, the baseline learns from the rows that it is tested on.
    baseline = (
        table.task.scoring.baseline(table, each.test if rows.design == "fixed" else each.train, len(each.test), score)
        for each in splits
    )
    results = _evaluate(table, rows, runs, Predictions.joined(list(baseline)), score)
    if table.external is None:
        return results
    return replace(results, external=_evaluate_external(table, table.external, runs, score))


def _evaluate_external(table: Table, external: Table, runs: Mapping[str, ModelRun], score: Score) -> StudyResults[Any]:
    count = len(external.target)
    rows = HeldOutRows.of_trials(external, [Partition(count, np.arange(count))], "fixed")
    if design_of(table) == "groups":
        # The study's groups are a few sites, so the external ones are too, and the question is how it does at those.
        rows = replace(rows, groups=None)
    fitted_once = {
        name: ModelRun([run.external], TrainingRecord()) for name, run in runs.items() if run.external is not None
    }
    baseline = table.task.scoring.baseline(table, np.arange(len(table.target)), count, score)
    return replace(_evaluate(external, rows, fitted_once, baseline, score), corrected=None)


def _evaluate(
    table: Table, rows: HeldOutRows, runs: Mapping[str, ModelRun], baseline: Predictions, score: Score
) -> StudyResults[Any]:
    scoring = table.task.scoring
    metric, metrics = scoring.study_metrics(score)
    subgroups, suppressed = subgroup_subsets(table, rows)
    subsets = subgroups + period_subsets(table, rows)

    results, influences = {}, {}
    for name, run in runs.items():
        fitted = name not in table.supplied
        predictions = Predictions.joined(list(run.trials)).at_threshold(scoring.threshold(score, fitted))
        scores = score_model(scoring, metrics, rows, predictions, fitted)
        influences[name] = scores.influences
        results[name] = _model_result(scoring, metrics, metric, rows, predictions, fitted, scores, run.record)
        for subset in subsets:
            part = predictions.take(subset.entries)
            subset.keep(name, score_model(scoring, metrics, subset.rows, part, fitted, FEWEST_ROWS).estimates)
    baseline_scores = score_model(scoring, metrics, rows, baseline, fitted=True)

    judge = Judge(
        influences, baseline_scores.influences, metrics, score.rope, allows_verdicts(rows.design, len(rows.sizes))
    )
    contest = judge.contest(metric)
    groups = None if table.groups is None else count_groups(table.groups)
    threshold = scoring.threshold(score, fitted=False)
    return StudyResults(
        model_noun=table.task.model_noun,
        classes=list(table.schema.classes),
        metric=metric,
        metrics={name: definition.info for name, definition in metrics.items()},
        rope=judge.rope(metric),
        threshold=None if isinstance(threshold, str) else threshold,
        design=rows.design,
        rows=rows.table_rows,
        groups=groups,
        weighted=table.weights is not None,
        test_sizes=rows.sizes.tolist(),
        trial_weights=(rows.trial_weights / rows.trial_weights.sum()).tolist(),
        test_share=rows.test_share,
        untested=[name for label, name in enumerate(table.schema.classes) if label not in rows.target],
        baseline=baseline_scores.estimates,
        results={
            name: replace(result, standing=contest.standings.get(name, Standing())) if contest else result
            for name, result in results.items()
        },
        recommended=judge.recommendation(contest, metric, rows.table_rows, groups) if contest else None,
        corrected=contest.corrected_score() if contest else None,
        comparisons=judge.on_every_metric(list(itertools.combinations(runs, 2))),
        against_baseline=judge.against_baseline(),
        reference=score.reference,
        against_reference=judge.against(score.reference),
        row_effects=judge.row_effects(),
        subgroups=[subset.record for subset in subsets if isinstance(subset.record, Subgroup)],
        suppressed=suppressed,
        periods=[subset.record for subset in subsets if isinstance(subset.record, Period)],
    )


@dataclass(frozen=True)
class ModelScores:
    """One model on one set of rows, by metric."""

    estimates: dict[str, Estimate]
    influences: dict[str, Influence]  # lacks a metric that is undefined
    by_trial: dict[str, np.ndarray]


def score_model(
    scoring: Scoring, metrics: Metrics, rows: HeldOutRows, predictions: Predictions, fitted: bool, fewest_rows: int = 0
) -> ModelScores:
    """A figure that would rest on fewer than `fewest_rows` is left empty."""
    scores = ModelScores(dict.fromkeys(metrics, Estimate()), {}, {})
    for name, values in scoring.measure(metrics, rows, predictions, fitted):
        if fewest_rows and any(rows.count_rows(flags) < fewest_rows for flags in values.denominators):
            continue
        scores.by_trial[name] = values.by_trial
        if influence := influence_of(rows, values, metrics[name].blocks):
            scores.influences[name] = influence
            scores.estimates[name] = variance_of(influence).estimate(metrics[name].limits)
    return scores


def _model_result(
    scoring: Scoring,
    metrics: Metrics,
    metric: str,
    rows: HeldOutRows,
    predictions: Predictions,
    fitted: bool,
    scores: ModelScores,
    record: TrainingRecord,
) -> ModelResult[Any]:
    known = scores.by_trial | scoring.other_trial_figures(rows, predictions)
    by_title = {metrics[name].title: name for name in reversed(list(metrics))}  # a built-in name wins a tie
    if record.train_scores:
        known[f"train_{by_title[scoring.training_metric().title]}"] = np.array(record.train_scores, dtype=float)
    columns = [*scoring.trial_columns, *(name for name in metrics if metrics[name].compared)]
    by_trial = {column: known.get(column, np.full(len(rows.sizes), np.nan)) for column in columns}

    importance = {}
    if shuffled_on := by_title.get(record.importance_metric):
        importance = measures.importance(record, rows, metrics[shuffled_on], scores.estimates[shuffled_on])
    return ModelResult(
        estimates=scores.estimates,
        standing=Standing(),
        trials={column: list(map(defined, values)) for column, values in by_trial.items()},
        means={column: defined(rows.mean_over_trials(values)) for column, values in by_trial.items()},
        diagnostics=scoring.diagnostics(rows, predictions, fitted),
        stratum_effects={
            name: [defined(effect) or 0.0 for effect in influence.stratum_effects]
            for name, influence in scores.influences.items()
            if name in by_trial
        },
        fitted=fitted,
        importance=importance,
        importance_metric=shuffled_on if importance else None,
        learning_curve=measures.learning_curve(record, rows, metrics[metric], scores.estimates[metric]),
    )
