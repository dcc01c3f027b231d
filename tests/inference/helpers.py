from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from heldout.core.config import Split, parse_score
from heldout.core.predictions import Predictions
from heldout.core.schema import Schema
from heldout.core.table import Table
from heldout.inference.evaluation import evaluate
from heldout.running.runs import ModelRun, TrainingRecord
from heldout.splitting import draw_trials
from heldout.tasks.classification import CLASSIFICATION
from heldout.tasks.regression import REGRESSION

BAYES = {"model": "naive_bayes"}


def predictions_of(values, task=CLASSIFICATION):
    """From log odds of two classes, or from predicted values."""
    if task is REGRESSION:
        return Predictions(np.asarray(values, dtype=float), np.empty((len(values), 0)), False, has_scores=False)
    scores = np.asarray(values, dtype=np.float32)[:, None]
    return Predictions((scores[:, 0] > 0).astype(np.int16), scores, True)


def risky_rows(rows, seed=0, centre=-0.7, spread=1.5):
    """Labels, and the log odds that they were drawn from."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(centre, spread, rows).astype(np.float32).astype(float)
    return (rng.random(rows) < expit(log_odds)).astype(int), log_odds


def table_without_features(target):
    """Floats make it a regression."""
    task, classes = (REGRESSION, ()) if target.dtype == float else (CLASSIFICATION, ("0", "1"))
    return Table(task, Schema((), 0, (), (), classes, (), None), np.empty((len(target), 0)), target)


def evaluated(target, models, *, external=None, split=None, score=None, record=None, **fields):
    """The results, and the splits, of models that give each row fixed log odds or values. `external` is a like pair."""
    table = replace(table_without_features(target), **fields)
    if external:
        table = replace(table, external=table_without_features(external[0]))
    splits = list(draw_trials(table, Split(**split or {})))
    runs = {
        name: ModelRun(
            [predictions_of(values[each.test], table.task) for each in splits],
            record or TrainingRecord(),
            external and predictions_of(external[1][name], table.task),
        )
        for name, values in models.items()
    }
    return evaluate(table, splits, runs, parse_score(score or {}, table.task)), splits


def scored_once(target, models, **options):
    """The results of predictions that the table supplies."""
    return evaluated(target, models, folds=np.zeros(len(target), dtype=int), supplied=models, **options)[0]


def pair_on(study, metric):
    return next(pair for pair in study.comparisons if pair.metric == metric)


def width(estimate):
    return estimate.high - estimate.low


def frame_with_signal(rows, signals, share=0.35, seed=0):
    """Column xJ sets the classes `signals[J]` standard deviations apart."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < share).astype(int)
    values = rng.normal(size=(rows, len(signals))) + np.outer(labels, signals)
    return pd.DataFrame(values).add_prefix("x").assign(label=labels)
