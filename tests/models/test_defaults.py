"""The models that a study starts with, and their stack."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import scale

import heldout
from heldout import HeldoutError
from heldout.models import forest
from heldout.models.base import log_probabilities
from heldout.models.boosting import BoostingModel
from heldout.models.calibration import Calibration
from heldout.models.ensemble import Part, shared_folds
from heldout.models.logistic import LogisticModel
from heldout.models.rows import Rows
from heldout.models.stack import DEFAULT_MEMBERS
from heldout.predictor import load
from tests.helpers import fitted, job_of, read, table_of
from tests.studies import make_table

NON_LINEAR = ["boosting", "forest", "neural_net", "kernel_ridge", "stack"]


def probabilities(model, table, new, **settings):
    fit = job_of({"model": model, **settings}, table).fit_on_all_rows()[0]
    return np.exp(log_probabilities(fit.scores(new)))


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("shape", [{"rows": 300}, {"rows": 300, "classes": 4}, {"rows": 40, "features": 200}])
def test_logistic_regression_agrees_with_scikit_learn(shape, C):
    X, y = make_table(**shape)
    X = scale(X) + 3
    theirs = LogisticRegression(C=C, tol=1e-10, solver="newton-cg", max_iter=1000).fit(X, y)
    assert_allclose(
        np.exp(log_probabilities(fitted(LogisticModel(C), X, y).scores(X))), theirs.predict_proba(X), atol=1e-4
    )


@pytest.mark.parametrize("model", NON_LINEAR)
def test_an_interaction_is_learned_and_its_probabilities_are_near_the_truth(model):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 3))
    truth = expit(6 * X[:, 0] * X[:, 1] - 1)
    y = (rng.random(3000) < truth).astype(int)
    p = probabilities(model, table_of(X[:800] * [1e-6, 1, 1e6], y[:800]), X[800:] * [1e-6, 1, 1e6])[:, 1]
    best, guess = log_loss(y[800:], truth[800:]), log_loss(y[800:], np.full(2200, y.mean()))
    assert log_loss(y[800:], p) < best + 0.3 * (guess - best)
    assert p.mean() == pytest.approx(truth.mean(), abs=0.04)


@pytest.mark.parametrize("model", NON_LINEAR)
def test_groups_that_can_only_be_memorised_give_no_confidence(model):
    rng = np.random.default_rng(0)
    groups = np.arange(600) // 6
    X, y = rng.normal(size=(100, 5))[groups] + rng.normal(0, 0.01, (600, 5)), groups % 2
    p = probabilities(model, table_of(X, y, groups), rng.normal(size=(500, 5)))[:, 1]
    assert np.abs(p - 0.5).mean() < 0.1


def test_a_few_telling_columns_are_found_among_thousands_and_noise_gives_no_confidence():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 2000)), np.arange(300) % 2
    assert np.abs(probabilities("boosting", table_of(X[:100], y[:100]), X[100:])[:, 1] - 0.5).mean() < 0.15
    X[:, -3:] += 1.5 * y[:, None]
    assert roc_auc_score(y[100:], probabilities("boosting", table_of(X[:100], y[:100]), X[100:])[:, 1]) > 0.85


@pytest.mark.parametrize("model", ["logistic", "boosting", "linear_svm", "sklearn.svm.LinearSVC"])
def test_a_code_with_over_a_thousand_levels_is_ordinary(model):
    rng = np.random.default_rng(0)
    codes = rng.integers(1100, size=20_000)
    frame = pd.DataFrame({"zip": [f"z{code}" for code in codes], "label": rng.random(20_000) < 0.2 + 0.6 * (codes % 2)})
    table = read(frame.assign(x=rng.normal(size=20_000)), independent=True)[0]
    job = job_of({"model": model}, table_of_rows(table, slice(16_000)))
    fit = job.fit_on_all_rows()[0]
    assert roc_auc_score(table.target[16_000:], fit.predictions(table.values[16_000:]).scores[:, 0]) > 0.75
    assert fit.preprocessor.sparse == (model != "boosting")


def table_of_rows(table, rows):
    return type(table)(table.schema, table.values[rows], table.target[rows])


@pytest.mark.parametrize("seed", range(6))
def test_tiny_and_degenerate_tables_give_probabilities(seed):
    rng = np.random.default_rng(seed)
    pool, rows = rng.choice([0, 1, 1 + 1e-15, np.nan, 1e-200, 1e9, 1e100, -1e100], 1 + seed % 4), 3 + 2 * seed
    y = np.append(rng.integers(0, 1 + seed % 3, rows - 1), 2)
    groups = np.zeros(rows, dtype=int) if seed % 2 else None
    members = [*DEFAULT_MEMBERS[:3], {"model": "neural_net", "steps": 40}, "kernel_ridge"]
    p = probabilities(
        "stack", table_of(rng.choice(pool, (rows, 2)), y, groups), rng.choice([*pool, 1e100], (9, 2)), of=members
    )
    assert np.isfinite(p).all()
    assert_allclose(p.sum(axis=1), 1)


def test_the_forests_arrays_give_what_scikit_learns_trees_give():
    from sklearn.tree import ExtraTreeClassifier

    X, y = make_table(400, features=9, classes=3)
    X = X.astype(np.float32)
    trees, _ = forest._grow(Part(X[:200], y[:200], X[200:], y[200:], 9), 3, 3, np.random.default_rng(0))
    state = np.random.RandomState(np.random.default_rng(0).integers(2**31))
    theirs = [ExtraTreeClassifier(max_features=3, random_state=state).fit(X[:200], y[:200]) for _ in range(3)]
    expected = np.mean([tree.predict_proba(X[200:]) for tree in theirs], axis=0)
    assert_allclose(np.exp(trees.scores(X[200:])) - trees.floor, expected, atol=1e-6)


def test_calibration_recovers_a_known_distortion():
    rng = np.random.default_rng(0)
    log_p = log_probabilities(rng.normal(size=(20_000, 3)))
    y = (log_p + rng.gumbel(size=log_p.shape)).argmax(axis=1)
    distorted = 3 * log_p + [1, 0, -2]
    assert_allclose(np.exp(Calibration.fit(distorted, y).apply(distorted)), np.exp(log_p), atol=0.02)


def test_inner_folds_in_time_order_never_train_on_later_rows_but_the_model_does():
    x, times = np.random.default_rng(0).normal(size=(600, 1)), np.arange(600.0)
    table = table_of(np.column_stack([x, times >= 560]), (x[:, 0] > 0).astype(int) | (times >= 560))
    table = type(table)(table.schema, table.values, table.target, times=times)
    assert all(fold.train.max() < fold.test.min() for fold in shared_folds(Rows.of(table), 0))
    assert probabilities("boosting", table, np.array([[-1.0, 1]]))[0, 1] > 0.5


def test_the_stack_weighs_its_members_by_merit(clinic):
    members = ["logistic", {"model": "sklearn.dummy.DummyClassifier", "strategy": "stratified"}, "linear_svm"]
    study = heldout.compare(clinic, "label", classifiers={"s": {"model": "stack", "of": members}}, split={"trials": 2})
    weights = study._runs["s"].record.learned["weight in the blend"]
    assert list(weights) == ["logistic", "DummyClassifier", "linear_svm"]
    assert sum(weights.values()) == pytest.approx(1, abs=1e-4)
    assert weights["DummyClassifier"] < 0.1


def test_members_of_the_study_are_fitted_once_and_the_stack_is_the_same_without_them(clinic, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    fits, train = [], BoostingModel.train
    monkeypatch.setattr(BoostingModel, "train", lambda *arguments: fits.append(1) or train(*arguments))
    trees, linear = {"model": "boosting", "trees": 10}, LogisticRegression()
    entries = {"trees": trees, "linear": {"model": linear, "preprocess": ["scale"]}}
    options = {"split": {"trials": 2, "learning_curve": [0.5]}, "external": clinic.assign(age=clinic.age + 0.01)}
    stack = {"model": "stack", "of": list(entries)}
    shared = heldout.compare(clinic, "label", classifiers={"stack": stack} | entries, **options)
    assert len(fits) == 2 * 2 + 1
    alone = heldout.compare(clinic, "label", classifiers={"stack": stack | {"of": [*entries.values()]}}, **options)
    assert (
        shared.predictions.query("classifier == 'stack'").probability.tolist() == alone.predictions.probability.tolist()
    )
    assert shared._runs["stack"].record.measured == alone._runs["stack"].record.measured


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"of": []}, "a list of up to 50"),
        ({"of": ["forrest"]}, "of.forrest.model is 'forrest'"),
        ({"of": [{"model": "forest", "tree": 3}]}, "Did you mean 'trees'"),
        ({"of": [{"model": "forest", "without": ["age"]}]}, "gets the columns that its stack gets"),
        ({"preprocess": ["scale"]}, "Give it to the members"),
    ],
)
def test_a_wrong_stack_is_told_its_fix(settings, message, clinic):
    with pytest.raises(HeldoutError, match=message):
        heldout.compare(clinic, "label", classifiers={"s": {"model": "stack", **settings}})


def test_every_default_exports_with_nothing_to_trust(clinic, tmp_path):
    study = heldout.compare(clinic, "label", split={"trials": 1})
    assert set(study.leaderboard.index) == {"logistic", "boosting", "forest", "neural_net", "stack"}
    for name in study.leaderboard.index:
        predictor = study.predictor(name)
        assert predictor.save(tmp_path / "model.skops") == []
        assert_allclose(load(tmp_path / "model.skops").predict_proba(clinic), predictor.predict_proba(clinic))
