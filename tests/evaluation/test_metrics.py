import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn import metrics
from sklearn.calibration import calibration_curve

from heldout.evaluation.curves import Curves
from heldout.evaluation.metrics import measure
from heldout.models.base import event_scores
from heldout.models.predictions import Predictions


def answers_from(probabilities):
    with np.errstate(divide="ignore"):
        return Predictions(probabilities.argmax(axis=1), event_scores(np.log(probabilities), True), True)


def oracle(truth, predicted, probabilities):
    k = probabilities.shape[1]
    events = [1] if k == 2 else np.unique(truth)

    def macro(score, of, flip=False, **options):
        return np.nanmean([score((truth == c) ^ flip, of(c), **options) for c in events])

    rate = {"zero_division": np.nan}
    return {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "kappa": metrics.cohen_kappa_score(truth, predicted),
        "sensitivity": macro(metrics.recall_score, lambda c: predicted == c, **rate),
        "specificity": macro(metrics.recall_score, lambda c: predicted != c, flip=True, **rate),
        "positive_predictive_value": macro(metrics.precision_score, lambda c: predicted == c, **rate),
        "negative_predictive_value": macro(metrics.precision_score, lambda c: predicted != c, flip=True, **rate),
        "f1": macro(metrics.f1_score, lambda c: predicted == c, **rate),
        "roc_auc": macro(metrics.roc_auc_score, lambda c: probabilities[:, c]),
        "brier": macro(metrics.brier_score_loss, lambda c: probabilities[:, c], pos_label=True),
    }


@given(seed=st.integers(0, 2**32 - 1), rows=st.integers(1, 40), k=st.sampled_from([2, 2, 4]), one_class=st.booleans())
def test_every_metric_agrees_with_scikit_learn(seed, rows, k, one_class):
    rng = np.random.default_rng(seed)
    truth = np.resize(rng.integers(0, k, 1 if one_class else rows), rows)
    probabilities = rng.dirichlet(np.ones(k), 4)
    probabilities = np.vstack([probabilities, np.eye(k)[:1]])[rng.integers(0, 5, rows)]  # many ties, and certainties
    predictions = answers_from(probabilities)
    with warnings.catch_warnings(action="ignore"):
        expected = oracle(truth, predictions.predicted, probabilities)
    found = measure(truth, predictions)
    assert {key: found[key] for key in expected} == pytest.approx(expected, nan_ok=True)
    if k == 2:
        counts = [found[key] for key in ("true_negatives", "false_positives", "false_negatives", "true_positives")]
        assert counts == metrics.confusion_matrix(truth, predictions.predicted, labels=[0, 1]).ravel().tolist()


def test_sensitivity_is_that_of_the_event():
    found = measure(np.array([0, 0, 0, 0, 1, 1]), answers_from(np.eye(2)[[0, 0, 0, 0, 1, 0]]))
    assert (found["sensitivity"], found["specificity"]) == (0.5, 1)


def test_the_threshold_moves_probabilities_and_leaves_margins():
    scores = logit([[0.2], [0.3], [0.4]]).astype(np.float32)
    assert Predictions(np.zeros(3, int), scores, True).at_threshold(0.3).predicted.tolist() == [0, 0, 1]
    margins = Predictions(np.zeros(3, int), scores, False).at_threshold(0.3)
    assert margins.predicted.tolist() == [0, 0, 0]
    assert np.isnan(measure(np.array([0, 1, 1]), margins)["brier"])


def test_curves_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    p = rng.random(997)
    truth = (rng.random(997) < p).astype(int)
    curves = Curves()
    curves.add(truth, answers_from(np.column_stack([1 - p, p])))
    points = {name: np.array(line).T for name, line in curves.points().items()}

    alarms, hits, _ = metrics.roc_curve(truth, p, drop_intermediate=False)
    assert_allclose(points["roc"][1], np.interp(points["roc"][0], alarms, hits))
    precision, recall, _ = metrics.precision_recall_curve(truth, p)
    assert_allclose(points["precision_recall"][1], [precision[:-1][recall[:-1] >= r][-1] for r in points["roc"][0]])
    assert_allclose(points["calibration"][::-1], calibration_curve(truth, p, n_bins=10))
    benefit = [np.mean((p > t) * np.where(truth, 1, -t / (1 - t))) for t in points["decision"][0]]
    assert_allclose(points["decision"][1], benefit)
