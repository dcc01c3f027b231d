"""Estimators that users bring: by import path, nested, from other libraries, and as objects."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import heldout
from heldout import HeldoutError
from heldout.core.config import Score
from heldout.core.yaml_text import parse_yaml
from heldout.models.fitter import Fitter
from heldout.predictor import load
from tests.models.helpers import entry_of, fit, predict, record_of, study_of, table_of
from tests.studies import make_table

ENTRIES = parse_yaml("""
lightgbm: {model: lightgbm.LGBMClassifier, n_estimators: 20, subsample: 0.5, subsample_freq: 1}
xgboost: {model: xgboost.XGBClassifier, n_estimators: 20, subsample: 0.5, unheard_of: 1}
catboost: {model: catboost.CatBoostClassifier, iterations: 20}
imblearn:
  model: imblearn.pipeline.Pipeline
  steps: [[smote, {model: imblearn.over_sampling.SMOTE}], [fit, {model: sklearn.linear_model.LogisticRegression}]]
pipeline:
  model: sklearn.pipeline.Pipeline
  steps:
    - {model: sklearn.preprocessing.MinMaxScaler, feature_range: [-1, 1]}
    - [tree, {model: sklearn.tree.DecisionTreeClassifier, max_features: 4}]
  tree__min_samples_leaf: 20
  tune: {tree__max_depth: [1, 8]}
  folds: 3
voting:
  model: sklearn.ensemble.VotingClassifier
  voting: soft
  estimators:
    - [trees, {model: sklearn.ensemble.RandomForestClassifier, n_estimators: 5, n_jobs: -1}]
    - [bayes, {model: heldout.estimators.NaiveBayes}]
stacking:
  model: sklearn.ensemble.StackingClassifier
  estimators: [{model: sklearn.svm.SVC}, {model: sklearn.tree.ExtraTreeClassifier}]
  cv: {model: sklearn.model_selection.StratifiedKFold, n_splits: 2, shuffle: true}
calibrated:
  model: sklearn.calibration.CalibratedClassifierCV
  estimator: {model: sklearn.linear_model.SGDClassifier}
  cv: 2
threshold:
  model: sklearn.model_selection.TunedThresholdClassifierCV
  estimator: {model: sklearn.linear_model.LogisticRegression}
  cv: 0.3
  thresholds: 10
histograms: {model: sklearn.ensemble.HistGradientBoostingClassifier, max_iter: 10}
""")


@pytest.mark.parametrize("name", ENTRIES)
def test_it_runs_quietly_repeats_itself_predicts_and_exports(name, clinic, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    first, second = study_of(clinic, ENTRIES[name]), study_of(clinic, ENTRIES[name])
    pd.testing.assert_frame_equal(first.predictions, second.predictions)
    assert record_of(first) == record_of(second)
    assert first.leaderboard.roc_auc["mine"] > 0.7
    assert not capfd.readouterr().out
    assert not list(tmp_path.iterdir())

    predictor = first.predictor()
    assert (predictor.predict(clinic) == clinic.label).mean() > 0.7
    trusted = predictor.save(tmp_path / "model.skops")
    assert_allclose(load(tmp_path / "model.skops", trusted).predict_proba(clinic), predictor.predict_proba(clinic))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"model": "sklearn.pipeline.Pipeline", "steps": [{"model": "subprocess.Popen"}]}, "not a scikit-learn estim"),
        ({"model": "sklearn.ensemble.BaggingClassifier", "estimator": {"model": "forest"}}, "must be an import path"),
        (ENTRIES["calibrated"] | {"estimator__alpah": 1}, "Did you mean 'estimator__alpha'"),
        (make_pipeline(StandardScaler(), LinearRegression()), "not a scikit-learn classifier"),
        (LogisticRegression, r"such as LogisticRegression\(\)"),
        (LogisticRegression(), "put it in a Pipeline"),
        ({"model": "nowhere.Model"}, "cannot import nowhere"),
        ({"model": "sklearn.tree.DecisionTreeClassifier", "max_dept": 2}, "Did you mean 'max_depth'"),
        ({"model": "sklearn.tree.DecisionTreeClassifier", "max_depth": "None"}, "written null"),
        ({"model": "sklearn.tree.DecisionTreeClassifier", "max_depth": [2, 3]}, "under `tune`"),
        ({"model": "sklearn.svm.SVC", "C": -1}, r"SVC failed: .*'C' parameter"),
    ],
)
def test_a_wrong_classifier_is_told_its_fix(entry, message, clinic):
    with pytest.raises(HeldoutError, match=message):
        study_of(clinic, entry)


def test_an_object_may_be_tuned_and_ask_for_preprocessing(clinic):
    entry = {"model": RandomForestClassifier(5), "preprocess": ["impute"], "tune": {"max_samples": [1, 99]}, "folds": 2}
    assert study_of(clinic, entry).predictor().fitted.chosen == {"max_samples": 99}


@pytest.mark.parametrize("entry", [ENTRIES["histograms"], HistGradientBoostingClassifier(max_iter=10)])
def test_a_model_that_takes_categories_gets_them_as_such(entry, clinic):
    estimator = study_of(clinic, entry).predictor().fitted.model.estimator
    assert estimator.is_categorical_.tolist() == [False, False, True]


def test_margins_per_pair_of_classes_are_not_taken_for_those_per_class():
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "label"})
    study = study_of(iris, {"model": "sklearn.svm.SVC", "decision_function_shape": "ovo"})
    assert study.leaderboard.roc_auc["mine"] > 0.95


def test_a_hard_margin_on_classes_that_overlap_comes_to_an_end():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=30), "label": np.arange(30) % 2})
    entry = {"model": "sklearn.svm.SVC", "kernel": "linear", "C": float("inf")}
    study = heldout.compare(frame, "label", classifiers={"mine": entry}, split={"trials": 1})
    assert "terminated early" in "".join(record_of(study).warnings)


@pytest.mark.parametrize("path", ["subprocess.Popen", "os.system", "sklearn.svm.SVR", "sklearn.svm.Nothing"])
def test_what_is_no_classifier_is_refused_before_it_is_called(path, tmp_path):
    command = f"touch {tmp_path / 'called'}"
    settings = {"os.system": {"command": command}, "subprocess.Popen": {"args": command, "shell": True}}
    with pytest.raises(HeldoutError, match="not a scikit-learn classifier class"):
        fit(path, table_of(*make_table(20)), **settings.get(path, {}))
    assert not list(tmp_path.iterdir())


def test_random_state_comes_from_the_seed_unless_it_is_set():
    def predictions(seed, **settings):
        table, entry = table_of(*make_table(50)), entry_of("sklearn.tree.ExtraTreeClassifier", max_depth=2, **settings)
        return Fitter(table, seed, Score()).fit(entry).predictions(table.inputs).scores.tolist()

    assert predictions(7) == predictions(7) != predictions(8)
    assert predictions(7, random_state=0) == predictions(8, random_state=0)


@pytest.mark.parametrize(("path", "expected"), [("svm.SVC", False), ("naive_bayes.GaussianNB", True)])
def test_margins_are_not_probabilities(path, expected):
    assert fit(f"sklearn.{path}", table_of(*make_table(50))).gives_probabilities == expected


@pytest.mark.parametrize("model", ["sklearn.naive_bayes.GaussianNB", "logistic"])
def test_a_class_absent_from_training_is_never_predicted(model):
    X, y = make_table(60)
    found = predict(model, table_of(X, 2 * y), X)
    assert set(found.predicted) == {0, 2}
    assert not found.probabilities[:, 1].any()


def test_a_regressor_gets_the_label_in_its_own_units():
    X, y = make_table(200)
    y = np.exp(y + X[:, 1] / 50)
    theirs = PoissonRegressor().fit(scale(X), y).predict(scale(X))
    assert_allclose(predict("sklearn.linear_model.PoissonRegressor", table_of(X, y), X).predicted, theirs, rtol=1e-6)


@pytest.mark.parametrize("path", ["lightgbm.LGBMRegressor", "xgboost.XGBRegressor", "catboost.CatBoostRegressor"])
def test_the_boosting_libraries_regressors_run_with_weights(path, clinic):
    frame = clinic.assign(label=clinic.age + 20 * (clinic.ward == "north"), w=np.linspace(1, 2, 400))
    study = study_of(frame, {"model": path, "n_estimators": 30}, section="regressors", weight="w")
    assert study.leaderboard.r2["mine"] > 0.9


def test_a_classifier_is_no_regressor(clinic):
    with pytest.raises(HeldoutError, match="not a scikit-learn regressor class"):
        study_of(clinic.assign(label=clinic.age**2), {"model": "sklearn.svm.SVC"}, section="regressors")


@pytest.mark.parametrize(
    ("name", "last_line", "place"),
    [
        ("fails_in_fit", "        return {}['weight']", r"KeyError: 'weight' \(fails_in_fit.py, line 4\)"),
        ("fails_at_import", "        pass\n1 / 0", r"division by zero \(fails_at_import.py, line 5\)"),
        ("misspelled", "        retrun self", r"misspelled.py, line 4"),
    ],
)
def test_an_error_in_the_users_module_shows_its_file_and_line(name, last_line, place, clinic, tmp_path, monkeypatch):
    lines = ["from sklearn.naive_bayes import GaussianNB", "class Mine(GaussianNB):", "    def fit(self, X, y):"]
    (tmp_path / f"{name}.py").write_text("\n".join([*lines, last_line]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(HeldoutError, match=place):
        study_of(clinic, {"model": f"{name}.Mine"})
