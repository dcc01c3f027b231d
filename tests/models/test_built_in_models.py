"""The built-in settings of scikit-learn's estimators, for both tasks."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy.special import expit, log_softmax, softmax
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, r2_score, roc_auc_score
from sklearn.preprocessing import scale

import heldout
from heldout import HeldoutError
from heldout.models.folds import inner_folds
from heldout.predictor import load
from heldout.tasks.classification.learning.calibration import TemperatureScaling
from tests.models.helpers import FOLD_MODELS, fit, predict, record_of, study_of, table_of
from tests.studies import make_table

QUICK_MEMBERS = [
    {"model": "boosting", "trees": 10},
    {"model": "forest", "trees": 10},
    {"model": "neural_net", "steps": 10},
    {"model": "kernel_ridge", "waves": 16},
]


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("shape", [{"rows": 300}, {"rows": 300, "classes": 4}, {"rows": 40, "features": 300}])
def test_logistic_regression_reaches_the_optimum(shape, C):
    X, y = make_table(**shape)
    theirs = LogisticRegression(C=C, tol=1e-10, solver="newton-cg", max_iter=1000).fit(scale(X), y)
    table = table_of(X, y)
    ours = softmax(fit("logistic", table, C=C).scores(table.inputs), axis=1)
    assert_allclose(ours, theirs.predict_proba(scale(X)), atol=1e-3)


def test_linear_regression_is_penalised_only_where_the_rows_are_few():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 40))
    y = X[:, 0] + rng.normal(size=400)
    least_squares = np.column_stack([X, np.ones(400)])
    exact = least_squares @ np.linalg.lstsq(least_squares, y)[0]
    assert_allclose(predict("linear", table_of(X, y), X).predicted, exact, atol=1e-6)
    tuned = RidgeCV(np.logspace(-2, 5, 15)).fit(scale(X[:42]), y[:42])
    assert_allclose(predict("linear", table_of(X[:42], y[:42]), X[:42]).predicted, tuned.predict(scale(X[:42])))


@pytest.mark.parametrize("model", [*FOLD_MODELS, "stack"])
def test_an_interaction_is_learned_and_its_probabilities_are_near_the_truth(model):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 3))
    truth = expit(6 * X[:, 0] * X[:, 1] - 1)
    y, X = (rng.random(3000) < truth).astype(int), X * [1e-6, 1, 1e6]
    p = predict(model, table_of(X[:800], y[:800]), X[800:]).probabilities[:, 0]
    best, guess = log_loss(y[800:], truth[800:]), log_loss(y[800:], np.full(2200, y.mean()))
    assert log_loss(y[800:], p) < best + 0.3 * (guess - best)
    assert p.mean() == pytest.approx(truth.mean(), abs=0.04)


@pytest.mark.parametrize("model", FOLD_MODELS)
def test_a_regressor_learns_an_interaction_in_any_units_of_the_label(model):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1000, 3))
    truth = X[:, 0] * X[:, 1] + X[:, 2] ** 2
    y = truth + rng.normal(0, 0.1, 1000)
    small, large = (predict(model, table_of(X[:400], y[:400] * u), X[400:]).predicted / u for u in (2.0**-23, 2.0**23))
    assert r2_score(truth[400:], small) > 0.85
    assert_allclose(small, large, atol=1e-7)  # predictions are rounded at 1e-8 of the spread


@pytest.mark.parametrize("model", [*FOLD_MODELS, "stack"])
def test_groups_that_can_only_be_memorised_give_no_confidence(model):
    rng = np.random.default_rng(0)
    groups = np.arange(600) // 6
    X, y = rng.normal(size=(100, 5))[groups] + rng.normal(0, 0.01, (600, 5)), groups % 2
    p = predict(model, table_of(X, y, groups=groups), rng.normal(size=(500, 5))).probabilities
    assert np.abs(p - 0.5).mean() < 0.1


@pytest.mark.parametrize("model", ["boosting", "forest"])
def test_a_u_shaped_column_is_found_among_a_thousand(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 1000))
    y = (np.abs(X[:, 617]) + rng.normal(0, 0.2, 700) > 0.67).astype(int)
    scores = predict(model, table_of(X[:400], y[:400]), X[400:], trees=10 if model == "boosting" else "auto").scores
    assert roc_auc_score(y[400:], scores[:, 0]) > 0.85


@pytest.mark.parametrize("model", ["logistic", "boosting", "linear_svm", "sklearn.svm.LinearSVC"])
def test_a_code_with_over_a_thousand_levels_is_ordinary(model):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(1100, size=20_000), rng.normal(size=20_000)])
    y = (rng.random(20_000) < 0.2 + 0.6 * (X[:, 0] % 2)).astype(int)
    table = table_of(X, y, levels=[1100])
    fitted = fit(model, table.take(np.arange(16_000)))
    scores = fitted.predictions(table.inputs).scores[16_000:, 0]
    assert roc_auc_score(y[16_000:], scores) > 0.75
    assert fitted.preprocessor.is_sparse == (model != "boosting")
    assert any("x0 has more levels" in note for note in fitted.notes) == (model == "linear_svm")


def test_a_category_that_only_names_the_groups_gives_no_confidence():
    rng = np.random.default_rng(0)
    groups = np.arange(600) // 6
    X = np.column_stack([groups, rng.normal(size=600)])
    p = predict("boosting", table_of(X, groups % 2, levels=[100], groups=groups), X).probabilities
    assert np.abs(p - 0.5).mean() < 0.1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("is_numeric", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_tiny_and_degenerate_tables_give_finite_predictions(seed, is_numeric):
    rng = np.random.default_rng(seed)
    pool, rows = rng.choice([0, 1, 1 + 1e-15, np.nan, 1e-200, 1e9, 1e100, -1e100], 1 + seed % 4), 3 + 2 * seed
    y = np.append(rng.integers(0, 1 + seed % 3, rows - 1), 2).astype(float if is_numeric else int)
    table = table_of(rng.choice(pool, (rows, 2)), y, groups=np.zeros(rows, dtype=int) if seed % 2 else None)
    members = ["linear" if is_numeric else "logistic", *QUICK_MEMBERS]
    found = predict("stack", table, rng.choice([*pool, 1e100], (9, 2)), of=members)
    assert np.isfinite(found.predicted).all()
    assert is_numeric or np.allclose(found.probabilities.sum(axis=1), 1)


def test_calibration_recovers_a_known_distortion():
    rng = np.random.default_rng(0)
    log_p = log_softmax(rng.normal(size=(20_000, 3)), axis=1)
    y = (log_p + rng.gumbel(size=log_p.shape)).argmax(axis=1)
    distorted = 3 * log_p + [1, 0, -2]
    calibration = TemperatureScaling.fit(distorted, y, None, np.log(np.full(3, 1 / 3)))
    assert_allclose(np.exp(calibration.apply(distorted)), np.exp(log_p), atol=0.02)


@pytest.mark.parametrize("model", FOLD_MODELS)
def test_inner_folds_in_time_order_never_train_on_later_rows_but_the_model_does(model):
    x, times = np.random.default_rng(0).normal(size=(600, 1)), np.arange(600.0)
    y = (x[:, 0] > 0).astype(int) | (times >= 560)
    table = table_of(np.column_stack([x, times >= 560]), y, times=times)
    assert all(fold.train.max() < min(fold.test.min(), 560) for fold in inner_folds(table, 0))
    earlier, later = predict(model, table, np.array([[-1.0, 0], [-1.0, 1]])).probabilities[:, 0]
    assert earlier < 0.5 < later


def test_a_large_table_gets_fewer_folds_unless_its_events_are_rare():
    X = np.zeros((40_000, 1))
    common, rare = (inner_folds(table_of(X, (np.arange(40_000) % step == 0) * 1), 0) for step in (3, 1000))
    assert [len(fold.train) for fold in common] == [36_000]
    assert sum(len(fold.test) for fold in rare) == 40_000


@pytest.mark.parametrize("model", ["forest", "kernel_ridge"])
def test_a_sample_is_announced_and_a_key_lifts_it(model, clinic, monkeypatch):
    monkeypatch.setattr("heldout.models.learners.forest._TREE_ROWS", 100)
    monkeypatch.setattr("heldout.models.learners.kernel_ridge._FITTED_ROWS", 100)
    for entry in {"model": model}, {"model": "stack", "of": [model]}:
        assert "a sample of 100 rows. `rows: all`" in record_of(study_of(clinic, entry, trials=1)).notes[0]
    assert not record_of(study_of(clinic, {"model": model, "rows": "all"}, trials=1)).notes


def test_leaves_that_memory_forces_are_announced_and_the_same_key_lifts_that(clinic, monkeypatch):
    monkeypatch.setattr("heldout.models.learners.forest._MEMORY", 50_000)
    assert "To save memory" in record_of(study_of(clinic, {"model": "forest", "trees": 10}, trials=1)).notes[0]
    assert not record_of(study_of(clinic, {"model": "forest", "trees": 10, "rows": "all"}, trials=1)).notes


def test_a_learning_rate_that_cannot_run_is_refused(clinic):
    with pytest.raises(HeldoutError, match=r"learning_rate is 50, but must be .* up to 1"):
        study_of(clinic, {"model": "boosting", "learning_rate": 50})


def test_the_users_configuration_of_scikit_learn_does_not_reach_the_built_in_models():
    X, y = make_table(100, gaps=0.1)
    table, members = table_of(X, y, weights=np.linspace(0.5, 1.5, 100)), ["logistic", *QUICK_MEMBERS]
    with sklearn.config_context(transform_output="pandas", enable_metadata_routing=True):
        configured = predict("stack", table, X, of=members)
    assert_allclose(configured.scores, predict("stack", table, X, of=members).scores)


@pytest.mark.parametrize(("label", "linear"), [("label", "logistic"), ("age", "linear")])
def test_every_built_in_model_exports_with_nothing_to_trust(label, linear, clinic, tmp_path):
    rng = np.random.default_rng(0)
    frame = clinic.assign(
        clinic=[f"c{code}" for code in rng.integers(40, size=400)],
        note=[" ".join(rng.choice(["pain", "fever", "cough", "rash", "tired", "dizzy"], 6)) for _ in range(400)],
    )
    entries = {entry["model"]: entry for entry in [{"model": linear}, *QUICK_MEMBERS]}
    entries["stack"] = {"model": "stack", "of": [linear, "boosting"]}
    options = {"classifiers" if label == "label" else "regressors": entries, "score": {"importance": False}}
    study = heldout.compare(frame, label, split={"trials": 1}, text=["note"], independent=True, **options)
    for name in entries:
        predictor = study.predictor(name)
        assert predictor.save(tmp_path / "model.skops") == []
        assert (load(tmp_path / "model.skops").predict(frame) == predictor.predict(frame)).all()


def test_the_defaults_go_from_the_simplest_to_the_stack():
    narrow, wide = table_of(*make_table(50)), table_of(np.zeros((5, 9)), np.arange(5.0))
    assert [*narrow.task.learning.default_entries(narrow)] == ["logistic", "boosting", "forest", "neural_net", "stack"]
    assert [*wide.task.learning.default_entries(wide)] == ["linear", "boosting", "forest", "kernel_ridge", "stack"]
