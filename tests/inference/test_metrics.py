import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.calibration import calibration_curve

import heldout
from heldout.core.predictions import Predictions
from heldout.inference.metrics import ALL_METRICS, METRICS
from heldout.inference.tested import Tested
from heldout.tasks.classification.learning.objective import event_scores
from tests.inference.helpers import BAYES, evaluated, risky_rows, said
from tests.studies import make_frame


def predictions_from(probabilities):
    with np.errstate(divide="ignore"):
        return Predictions(probabilities.argmax(axis=1), event_scores(np.log(probabilities), True), True)


def oracle(truth, predicted, probabilities, weights=None):
    k = probabilities.shape[1]
    events = [1] if k == 2 else np.unique(truth)

    def macro(score, of, flip=False, **options):
        return np.nanmean([score((truth == c) ^ flip, of(c), sample_weight=weights, **options) for c in events])

    rate = {"zero_division": np.nan}
    return {
        "accuracy": metrics.accuracy_score(truth, predicted, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted, sample_weight=weights),
        "sensitivity": macro(metrics.recall_score, lambda c: predicted == c, **rate),
        "specificity": macro(metrics.recall_score, lambda c: predicted != c, flip=True, **rate),
        "positive_predictive_value": macro(metrics.precision_score, lambda c: predicted == c, **rate),
        "negative_predictive_value": macro(metrics.precision_score, lambda c: predicted != c, flip=True, **rate),
        "roc_auc": macro(metrics.roc_auc_score, lambda c: probabilities[:, c]),
        "average_precision": macro(metrics.average_precision_score, lambda c: probabilities[:, c])
        if np.ptp(truth)
        else np.nan,
        "brier": macro(metrics.brier_score_loss, lambda c: probabilities[:, c], pos_label=True),
        "log_loss": metrics.log_loss(truth, probabilities, labels=range(k), sample_weight=weights),
    }


@given(seed=st.integers(0, 2**32 - 1), rows=st.integers(1, 40), k=st.sampled_from([2, 2, 4]), one_class=st.booleans())
def test_every_metric_agrees_with_scikit_learn(seed, rows, k, one_class):
    rng = np.random.default_rng(seed)
    truth = np.resize(rng.integers(0, k, 1 if one_class else rows), rows)
    probabilities = rng.dirichlet(np.ones(k), 4)
    probabilities = np.vstack([probabilities, np.eye(k)[:1]])[rng.integers(0, 5, rows)]  # many ties, and certainties
    predictions = predictions_from(probabilities)
    with warnings.catch_warnings(action="ignore"):
        expected = oracle(truth, predictions.predicted, probabilities)
    found = {name: metric.score(truth, predictions) for name, metric in ALL_METRICS.items()}
    assert found == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("k", [2, 3])
def test_a_rows_influence_is_the_metrics_derivative_by_its_weight(k):
    rng = np.random.default_rng(0)
    truth, probabilities = rng.integers(0, k, 60), rng.dirichlet(np.ones(k), 25)[rng.integers(0, 25, 60)]
    predictions = predictions_from(probabilities)
    tested = Tested(np.zeros(60, int), np.arange(60), truth, predictions)
    before = oracle(truth, predictions.predicted, probabilities)
    for row in range(5):
        after = oracle(truth, predictions.predicted, probabilities, 1 + 1e-6 * (np.arange(60) == row))
        found = {name: metric.function(tested).influence()[0][row] for name, metric in ALL_METRICS.items()}
        assert found == pytest.approx({name: (after[name] - before[name]) / 1e-6 for name in found}, abs=1e-7)


def test_the_threshold_moves_probabilities_and_leaves_margins():
    predictions = said(logit([0.2, 0.3, 0.4]))
    assert predictions.at_threshold(0.3).predicted.tolist() == [0, 0, 1]
    margins = replace(predictions, are_log_odds=False).at_threshold(0.3)
    assert margins.predicted.tolist() == [0, 0, 0]
    assert np.isnan([METRICS[name].score(np.array([0, 1, 1]), margins) for name in ("brier", "log_loss")]).all()


@pytest.mark.parametrize("decimals", [0, 6])
def test_each_trials_figures_and_the_curves_agree_with_scikit_learn(decimals):
    labels, log_odds = risky_rows(4999)
    log_odds = log_odds.round(decimals) + 0.0123
    study, [partition] = evaluated(labels, {"a": log_odds}, split={"trials": 1})
    result, truth, p = study.results["a"], labels[partition.test], expit(log_odds[partition.test])
    expected = oracle(truth, p > 0.5, np.column_stack([1 - p, p]))
    expected |= {"kappa": metrics.cohen_kappa_score(truth, p > 0.5), "f1": metrics.f1_score(truth, p > 0.5)}
    counts = ("true_negatives", "false_positives", "false_negatives", "true_positives")
    expected |= dict(zip(counts, metrics.confusion_matrix(truth, p > 0.5).ravel(), strict=True))
    assert {key: result.trials[key][0] for key in expected} == pytest.approx(expected)

    points = {name: np.array(line).T for name, line in result.curves.items()}
    alarms, hits, _ = metrics.roc_curve(truth, p, drop_intermediate=False)
    assert_allclose(points["roc"][1], np.interp(points["roc"][0], alarms, hits))
    precision, recall, _ = metrics.precision_recall_curve(truth, p)
    assert_allclose(points["precision_recall"][1], [precision[:-1][recall[:-1] >= r][-1] for r in points["roc"][0]])
    assert_allclose(points["calibration"][::-1], calibration_curve(truth, p, n_bins=10), rtol=1e-6)
    benefit = [np.mean((p > t) * np.where(truth, 1, -t / (1 - t))) for t in points["decision"][0]]
    assert_allclose(points["decision"][1], benefit, atol=1e-12)


def test_per_class_figures_agree_with_scikit_learn():
    study = heldout.compare(make_frame(400, classes=3), "label", classifiers={"nb": BAYES}, split={"trials": 1})
    [predictions], truth = study._runs["nb"].trials, study._table.target[study._splits[0].test]
    precision, recall, _, _ = metrics.precision_recall_fscore_support(truth, predictions.predicted)
    for label, found in enumerate(study._results.results["nb"].per_class):
        auc = metrics.roc_auc_score(truth == label, predictions.scores[:, label])
        values = [found[key].value for key in ("positive_predictive_value", "sensitivity", "roc_auc")]
        assert values == pytest.approx([precision[label], recall[label], auc])
        assert found["roc_auc"].low < auc < found["roc_auc"].high


def test_the_baseline_is_scikit_learns_dummy():
    labels, log_odds = risky_rows(500)
    study, [partition] = evaluated(labels, {"a": log_odds}, split={"trials": 1})
    truth, share = labels[partition.test], labels[partition.train].mean()
    with warnings.catch_warnings(action="ignore"):
        expected = oracle(truth, np.zeros_like(truth), np.tile([1 - share, share], (len(truth), 1)))
    found = {name: np.nan if own.value is None else own.value for name, own in study.baseline.items()}
    assert found == pytest.approx(expected, nan_ok=True)
