import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from heldout import HeldoutError
from heldout.core.config import Costs, Score
from tests.models.helpers import FOLD_MODELS, fit, predict, study_of, table_of

COSTS = Score(metric="cost", costs=Costs(false_positive=1, false_negative=8))


def population(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    risk = expit(1.5 * X[:, 0] - 1.5)
    return X, (rng.random(rows) < risk).astype(int), risk


@pytest.mark.parametrize("is_numeric", [False, True])
@pytest.mark.parametrize("model", ["linear model", *FOLD_MODELS, "stack"])
def test_weights_undo_a_sample_of_one_in_four_of_the_non_events(model, is_numeric):
    X, y, risk = population(2000)
    kept = (y == 1) | (np.arange(2000) % 4 == 0)
    weights = np.where(y == 1, 1.0, 4.0)[kept]
    table = table_of(X[kept], y[kept].astype(float if is_numeric else int), weights=weights / weights.mean())
    name = table.task.learning.linear_model.name if model == "linear model" else model
    found = predict(name, table, population(2000, seed=1)[0])
    assert y[kept].mean() > risk.mean() + 0.25
    assert (found.predicted if is_numeric else found.probabilities).mean() == pytest.approx(risk.mean(), abs=0.05)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        make_pipeline(StandardScaler(with_mean=False, with_std=False), make_pipeline(LogisticRegression())),
        GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2),
        VotingClassifier([("only", LogisticRegression())], voting="soft"),
    ],
)
def test_weights_reach_the_estimator_within_a_pipeline_or_wrapper(estimator):
    X, y, _ = population(300)
    weights = np.where(y == 1, 0.2, 1.3)
    expected = LogisticRegression().fit(X, y, sample_weight=weights).predict_proba(X)[:, 1:]
    assert_allclose(predict(estimator, table_of(X, y, weights=weights), X).probabilities, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ({"model": "naive_bayes"}, "naive_bayes"),
        ({"model": "stack", "of": ["logistic", "linear_svm"]}, "of.linear_svm: linear_svm"),
        ({"model": "sklearn.neighbors.KNeighborsClassifier"}, "sklearn.neighbors.KNeighborsClassifier"),
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), "Pipeline"),
        (CalibratedClassifierCV(KNeighborsClassifier()), "CalibratedClassifierCV"),
    ],
)
def test_a_model_that_cannot_take_weights_is_refused_by_name(entry, name, clinic):
    with pytest.raises(HeldoutError, match=f"classifiers.mine: {name} cannot take row weights"):
        study_of(clinic.assign(w=np.linspace(1, 2, 400)), entry, weight="w")


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        ("logistic", {}),
        ("logistic", {"C": 1e-4}),
        ("boosting", {}),
        ("naive_bayes", {"prior": "uniform"}),
        ("sklearn.svm.LinearSVC", {}),
        ("sklearn.linear_model.LogisticRegression", {"class_weight": {1: 30}}),
        ("sklearn.linear_model.LogisticRegression", {"tune": {"C": [1e-4, 1]}, "tune_metric": "cost", "folds": 3}),
    ],
)
def test_under_costs_a_model_decides_nearly_as_cheaply_as_the_true_risk_allows(model, keys):
    (X, y, _), (new, _, risk) = population(3000), population(20_000, seed=1)
    predicted = predict(model, table_of(X, y), new, COSTS, **keys).predicted
    least = np.minimum(1 - risk, 8 * risk).mean()
    assert np.where(predicted == 1, 1 - risk, 8 * risk).mean() < 1.05 * least


def test_tuning_on_cost_judges_each_candidate_at_its_own_threshold():
    X, y, risk = population(3000)
    keys = {"tune": {"C": [1e-4, 1]}, "tune_metric": "cost", "folds": 3}
    fitted = fit("sklearn.linear_model.LogisticRegression", table_of(X, y), COSTS, **keys)
    assert_allclose([cost for _, cost in fitted.candidates], np.minimum(1 - risk, 8 * risk).mean(), rtol=0.1)
