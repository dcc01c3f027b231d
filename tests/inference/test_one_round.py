"""With one round of trials no row is tested twice, so a fit's instability shows only between the trials."""

import numpy as np
import scipy.stats

from heldout.core.config import Split, parse_score
from heldout.inference.evaluation import evaluate
from heldout.running.runs import ModelRun, TrainingRecord
from heldout.splitting import draw_trials
from tests.inference.helpers import evaluated, predictions_of, risky_rows, table_without_features, width


def test_fits_that_move_widen_the_interval_by_the_jackknifes_amount():
    target, log_odds = risky_rows(5000)
    table = table_without_features(target)
    splits = list(draw_trials(table, Split()))

    def intercept(shifts):
        trials = [predictions_of(log_odds[each.test] + shift) for each, shift in zip(splits, shifts, strict=True)]
        results = evaluate(table, splits, {"a": ModelRun(trials, TrainingRecord())}, parse_score({}, table.task))
        return results.results["a"].estimates["calibration_intercept"]

    shifts = np.array([-0.6, -0.3, 0, 0.3, 0.6])
    steady, moving = intercept(np.zeros(5)), intercept(shifts)
    jackknife_error = np.sqrt(4 * shifts.var())  # for leaving out a fifth of the rows
    assert steady.high - steady.low < 0.3
    assert 0.8 < (moving.high - moving.low) / (2 * scipy.stats.t.ppf(0.975, 3) * jackknife_error) < 1.2


def test_trials_that_differ_by_chance_never_blow_an_interval_up():
    widths = []
    for seed in range(40):
        target, log_odds = risky_rows(3000, seed)
        widths.append(width(evaluated(target, {"a": log_odds})[0].results["a"].estimates["roc_auc"]))
    assert max(widths) < 1.6 * np.median(widths)
