from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from heldout.core.config import Score, Split
from heldout.core.predictions import Predictions
from heldout.inference.results import evaluate
from heldout.running.runs import ModelRun, TrainingRecord
from heldout.splitting import draw_trials
from tests.helpers import table_of

BAYES = {"model": "naive_bayes"}


def said(log_odds):
    scores = np.asarray(log_odds, dtype=np.float32)[:, None]
    return Predictions((scores[:, 0] > 0).astype(np.int16), scores, True)


def risky_rows(rows, seed=0, centre=-0.7, spread=1.5):
    """Labels, and the log odds that they were drawn from."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(centre, spread, rows).astype(np.float32).astype(float)
    return (rng.random(rows) < expit(log_odds)).astype(int), log_odds


def evaluated(labels, log_odds, *, external=None, split=None, score=None, record=None, **fields):
    """The results, and the splits, of classifiers that give each row fixed log odds. `external` is a like pair."""
    table = replace(table_of(np.zeros((len(labels), 1)), labels), **fields)
    if external:
        table = replace(table, external=table_of(np.zeros((len(external[0]), 1)), external[0]))
    splits = list(draw_trials(table, Split(**split or {})))
    runs = {
        name: ModelRun(
            [said(own[each.test]) for each in splits], record or TrainingRecord(), external and said(external[1][name])
        )
        for name, own in log_odds.items()
    }
    return evaluate(table, splits, runs, Score(**score or {})), splits


def frame_with_signal(rows, signals, share=0.35, seed=0):
    """Column xJ sets the classes `signals[J]` standard deviations apart."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < share).astype(int)
    values = rng.normal(size=(rows, len(signals))) + np.outer(labels, signals)
    return pd.DataFrame(values).add_prefix("x").assign(label=labels)
