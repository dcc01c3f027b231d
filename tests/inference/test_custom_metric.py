"""A user's function or scorer as the study's metric."""

import numpy as np
import pytest
from sklearn import metrics

import heldout
from tests.inference.helpers import BAYES, evaluated, frame_with_signal, pair_on, risky_rows, scored_once, width

LABELS, LOG_ODDS = risky_rows(1000)
MODELS = {"a": LOG_ODDS, "b": LOG_ODDS + 1.5 * np.random.default_rng(1).normal(size=1000)}


def errors(y_true, y_pred):
    return np.mean(y_true != y_pred)


@pytest.mark.parametrize(
    ("given", "name", "built_in", "sign"),
    [
        (metrics.f1_score, "f1_score", "f1", 1),
        ("sklearn.metrics.roc_auc_score", "roc_auc_score", "roc_auc", 1),
        (metrics.log_loss, "custom_log_loss", "log_loss", 1),
        (metrics.get_scorer("neg_brier_score"), "neg_brier_score_loss", "brier", -1),
        (metrics.get_scorer("roc_auc"), "roc_auc_score", "roc_auc", 1),
    ],
)
def test_a_users_metric_gets_the_figures_and_standings_of_the_same_built_in_one(given, name, built_in, sign):
    weights = np.random.default_rng(2).lognormal(0, 0.5, 1000)
    study = scored_once(LABELS, MODELS, score={"metric": given}, weights=weights)
    found, expected = (study.results["a"].estimates[key] for key in (name, built_in))
    assert (study.metric, found.value) == (name, pytest.approx(sign * expected.value))
    # Forty blocks give a standard error to about 11%.
    assert width(found) == pytest.approx(width(expected), rel=0.3)
    assert width(pair_on(study, name)) == pytest.approx(width(pair_on(study, built_in)), rel=0.3)
    assert [result.standing.verdict for result in study.results.values()] == ["best", "ruled out"]


def test_a_loss_is_known_to_be_one_in_both_tasks():
    assert evaluated(LABELS, MODELS, score={"metric": errors})[0].ranking == ["a", "b"]
    target = LOG_ODDS + np.random.default_rng(2).normal(size=1000)
    assert evaluated(target, MODELS, score={"metric": metrics.mean_squared_error})[0].ranking == ["a", "b"]


def test_groups_widen_a_users_metric_as_they_do_a_built_in_one():
    copies = np.arange(200).repeat(5)
    study, _ = evaluated(LABELS[copies], {"a": LOG_ODDS[copies]}, score={"metric": errors}, groups=copies)
    found = study.results["a"].estimates
    assert width(found["errors"]) == pytest.approx(width(found["accuracy"]), rel=0.3)


def test_a_users_metric_heads_its_own_columns_and_tunes():
    entries = {"nb": BAYES, "lr": {"model": "logistic", "tune": {"C": [1e-6, 1]}, "folds": 2}}
    frame = frame_with_signal(200, [1.5, 1], share=0.25)
    study = heldout.compare(frame, "label", classifiers=entries, score={"metric": errors}, split={"trials": 3})
    assert study.leaderboard.errors.to_numpy() == pytest.approx(1 - study.leaderboard.accuracy.to_numpy(), abs=2e-6)
    assert study.leaderboard.errors["lr"] < 0.2
    assert "errors" in study.trials


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("no_such_module.profit", "could not be imported"),
        ("math.pi", "no function of two arguments"),
        (lambda y_true, y_pred: np.mean(y_pred == "yes"), "gives 0 for good predictions and 0 for poor ones"),
        (lambda y_true, y_pred: y_true - y_pred, "failed with"),
        (metrics.make_scorer(metrics.f1_score, pos_label="yes"), "the positive one of two is 1"),
    ],
)
def test_a_function_that_cannot_serve_is_refused_with_the_fix(given, message):
    with pytest.raises(heldout.HeldoutError, match=message):
        scored_once(LABELS, MODELS, score={"metric": given})


def test_a_function_that_takes_no_weights_is_refused_for_weighted_rows():
    with pytest.raises(heldout.HeldoutError, match="takes no `sample_weight`"):
        scored_once(LABELS, MODELS, score={"metric": errors}, weights=1.0 + LABELS)
