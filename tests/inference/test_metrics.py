"""The metrics and curves against scikit-learn, and each row's influence against a numerical derivative."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.calibration import calibration_curve

import heldout
from heldout.core.config import Costs, Score
from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.tasks.classification import CLASSIFICATION
from heldout.tasks.classification.scoring.metrics import F1_AND_MCC, METRICS, RATES
from heldout.tasks.regression import REGRESSION
from tests.inference.helpers import BAYES, evaluated, predictions_of, risky_rows, scored_once
from tests.studies import make_frame

ALL_METRICS = METRICS | RATES | F1_AND_MCC


def predictions_from(probabilities):
    log_odds = logit(probabilities).clip(-1e30, 1e30)
    return Predictions(probabilities.argmax(axis=1), log_odds[:, 1:] if log_odds.shape[1] == 2 else log_odds, True)


def oracle(truth, predicted, probabilities, weights=None):
    k = probabilities.shape[1]
    events = [1] if k == 2 else np.unique(truth)

    def macro(score, of, flip=False, **options):
        return np.nanmean([score((truth == c) ^ flip, of(c), sample_weight=weights, **options) for c in events])

    rate = {"zero_division": np.nan}
    with warnings.catch_warnings(action="ignore"):
        return {
            "accuracy": metrics.accuracy_score(truth, predicted, sample_weight=weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted, sample_weight=weights),
            "sensitivity": macro(metrics.recall_score, lambda c: predicted == c, **rate),
            "specificity": macro(metrics.recall_score, lambda c: predicted != c, flip=True, **rate),
            "positive_predictive_value": macro(metrics.precision_score, lambda c: predicted == c, **rate),
            "negative_predictive_value": macro(metrics.precision_score, lambda c: predicted != c, flip=True, **rate),
            "f1": macro(metrics.f1_score, lambda c: predicted == c, **rate),
            "mcc": metrics.matthews_corrcoef(truth, predicted, sample_weight=weights),
            "roc_auc": macro(metrics.roc_auc_score, lambda c: probabilities[:, c]),
            "average_precision": macro(metrics.average_precision_score, lambda c: probabilities[:, c])
            if np.ptp(truth)
            else np.nan,
            "brier": macro(metrics.brier_score_loss, lambda c: probabilities[:, c], pos_label=True),
            "log_loss": metrics.log_loss(truth, probabilities, labels=range(k), sample_weight=weights),
        }


def regression_oracle(truth, predicted, weights=None):
    functions = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error, "r2": metrics.r2_score}
    return {name: function(truth, predicted, sample_weight=weights) for name, function in functions.items()}


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32 - 1),
    rows=st.integers(1, 40),
    k=st.sampled_from([2, 2, 4]),
    one_class=st.booleans(),
    weighted=st.booleans(),
)
def test_every_metric_agrees_with_scikit_learn(seed, rows, k, one_class, weighted):
    rng = np.random.default_rng(seed)
    truth = np.resize(rng.integers(0, k, 1 if one_class else rows), rows)
    probabilities = rng.dirichlet(np.ones(k), 4)
    probabilities = np.vstack([probabilities, np.eye(k)[:1]])[rng.integers(0, 5, rows)]  # many ties, and certainties
    predictions, weights = predictions_from(probabilities), rng.integers(1, 9, rows) / 4 if weighted else None
    found = {name: metric.score(truth, predictions, weights) for name, metric in ALL_METRICS.items()}
    assert found == pytest.approx(oracle(truth, predictions.predicted, probabilities, weights), nan_ok=True)


@pytest.mark.parametrize("k", [2, 3])
def test_a_rows_influence_is_the_metrics_derivative_by_its_weight(k):
    rng = np.random.default_rng(0)
    truth, probabilities = rng.integers(0, k, 60), rng.dirichlet(np.ones(k), 25)[rng.integers(0, 25, 60)]
    predictions, weights = predictions_from(probabilities), rng.lognormal(size=60)
    rows = HeldOutRows.of_one_test_set(truth, weights)
    before = oracle(truth, predictions.predicted, probabilities, weights)
    for row in range(5):
        after = oracle(truth, predictions.predicted, probabilities, weights * (1 + 1e-6 * (np.arange(60) == row)))
        found = {name: metric.function(rows, predictions).influence[row] for name, metric in ALL_METRICS.items()}
        assert found == pytest.approx({name: (after[name] - before[name]) / 1e-6 for name in found}, abs=1e-7)


def test_regression_metrics_and_their_influence_agree_with_scikit_learn():
    truth, predicted, weights = np.random.default_rng(0).lognormal(size=(3, 60))
    rows, expected = HeldOutRows.of_one_test_set(truth, weights), regression_oracle(truth, predicted, weights)
    for name, value in expected.items():
        found = REGRESSION.scoring.metric(Score(), name).function(rows, predictions_of(predicted, REGRESSION))
        nudged = [regression_oracle(truth, predicted, weights * (1 + 1e-6 * row))[name] for row in np.eye(60)[:5]]
        assert found.by_trial == pytest.approx([value])
        assert_allclose(found.influence[:5], (np.array(nudged) - value) / 1e-6, atol=1e-7)


def test_r2_is_undefined_where_the_label_does_not_vary():
    predictions = predictions_of([0.1, 0.2, 0.3], REGRESSION)
    assert np.isnan(REGRESSION.scoring.metric(Score(), "r2").score(np.full(3, 0.1), predictions))


def test_cost_is_the_mean_cost_of_the_mistakes_and_supplied_risks_get_the_cheapest_threshold():
    labels, log_odds = risky_rows(2000)
    study = scored_once(labels, {"a": log_odds}, score={"costs": {"false_positive": 2, "false_negative": 8}})
    (_, alarms), (misses, _) = metrics.confusion_matrix(labels, expit(log_odds) > 0.2)
    assert study.results["a"].estimates["cost"].value == pytest.approx((2 * alarms + 8 * misses) / 2000)
    # The baseline flags every row, which is cheaper here than answering the commonest class.
    assert (study.threshold, study.baseline["cost"].value) == (0.2, pytest.approx(2 * np.mean(labels == 0)))


@pytest.mark.parametrize(
    ("task", "score", "message"),
    [
        (CLASSIFICATION, Score(metric="roc-auc"), "Did you mean 'roc_auc'"),
        (CLASSIFICATION, Score(metric="sensitivity"), "no metric that heldout judges on"),
        (CLASSIFICATION, Score(metric="cost"), "needs score.costs"),
        (REGRESSION, Score(metric="roc_auc"), "rmse"),
        (REGRESSION, Score(metric="rmse", costs=Costs(1, 2)), "score.costs is for a label of two classes"),
    ],
)
def test_a_metric_that_cannot_be_used_is_refused_with_the_fix(task, score, message):
    with pytest.raises(heldout.HeldoutError, match=message):
        task.scoring.metric(score)


def test_the_threshold_moves_probabilities_and_leaves_margins():
    predictions = predictions_of(logit([0.2, 0.3, 0.4]))
    assert predictions.at_threshold(0.3).predicted.tolist() == [0, 0, 1]
    margins = replace(predictions, are_log_odds=False).at_threshold(0.3)
    assert margins.predicted.tolist() == [0, 0, 0]
    assert np.isnan([METRICS[name].score(np.array([0, 1, 1]), margins) for name in ("brier", "log_loss")]).all()


@pytest.mark.parametrize(("decimals", "weighted"), [(0, False), (6, False), (6, True)])
def test_each_trials_figures_and_the_curves_agree_with_scikit_learn(decimals, weighted):
    labels, log_odds = risky_rows(4999)
    log_odds = log_odds.round(decimals) + 0.0123
    weights = np.random.default_rng(1).lognormal(size=4999) if weighted else None
    study, [partition] = evaluated(labels, {"a": log_odds}, split={"trials": 1}, weights=weights)
    result, truth, p = study.results["a"], labels[partition.test], expit(log_odds[partition.test])
    weights = weights[partition.test] if weighted else None
    expected = oracle(truth, p > 0.5, np.column_stack([1 - p, p]), weights)
    expected["kappa"] = metrics.cohen_kappa_score(truth, p > 0.5, sample_weight=weights)
    counts = ("true_negatives", "false_positives", "false_negatives", "true_positives")
    expected |= dict(zip(counts, metrics.confusion_matrix(truth, p > 0.5, sample_weight=weights).ravel(), strict=True))
    assert {key: result.trials[key][0] for key in expected} == pytest.approx(expected)

    points = {name: np.array(line).T for name, line in result.diagnostics.curves.items()}
    alarms, hits, _ = metrics.roc_curve(truth, p, drop_intermediate=False, sample_weight=weights)
    assert_allclose(points["roc"][1], np.interp(points["roc"][0], alarms, hits))
    precision, recall, _ = metrics.precision_recall_curve(truth, p, sample_weight=weights)
    assert_allclose(points["precision_recall"][1], [precision[:-1][recall[:-1] >= r][-1] for r in points["roc"][0]])
    gains = [(p > t) * np.where(truth, 1, -t / (1 - t)) for t in points["decision"][0]]
    assert_allclose(points["decision"][1], np.average(gains, axis=1, weights=weights), atol=1e-12)
    if not weighted:
        assert_allclose(points["calibration"][::-1], calibration_curve(truth, p, n_bins=10), rtol=1e-6)


def test_per_class_figures_agree_with_scikit_learn():
    study = heldout.compare(make_frame(400, classes=3), "label", classifiers={"nb": BAYES}, split={"trials": 1})
    [predictions], truth = study._study.runs["nb"].trials, study._study.table.target[study._study.splits[0].test]
    precision, recall, _, _ = metrics.precision_recall_fscore_support(truth, predictions.predicted)
    for label, found in enumerate(study._results.results["nb"].diagnostics.per_class):
        auc = metrics.roc_auc_score(truth == label, predictions.scores[:, label])
        values = [found[key].value for key in ("positive_predictive_value", "sensitivity", "roc_auc")]
        assert values == pytest.approx([precision[label], recall[label], auc])
        assert found["roc_auc"].low < auc < found["roc_auc"].high


def test_the_baseline_is_scikit_learns_dummy():
    labels, log_odds = risky_rows(500)
    weights = np.where(labels, 1.0, 4.0)
    study, [partition] = evaluated(labels, {"a": log_odds}, split={"trials": 1}, weights=weights)
    truth, share = labels[partition.test], np.average(labels[partition.train], weights=weights[partition.train])
    expected = oracle(
        truth, np.zeros_like(truth), np.tile([1 - share, share], (len(truth), 1)), weights[partition.test]
    )
    found = {name: np.nan if study.baseline[name].value is None else study.baseline[name].value for name in expected}
    assert found == pytest.approx(expected, nan_ok=True)
