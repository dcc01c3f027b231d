"""Classifiers that users bring: by import path, nested, from other libraries, and as objects."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import heldout
from heldout import HeldoutError
from heldout.core.config import Score, parse_entry
from heldout.core.yaml_text import parse_yaml
from heldout.models.catalog import import_paths
from heldout.predictor import load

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


def study_of(frame, entry, trials=2, **options):
    return heldout.compare(frame, "label", classifiers={"mine": entry}, split={"trials": trials}, **options)


@pytest.mark.parametrize("name", ENTRIES)
def test_it_runs_quietly_repeats_itself_predicts_and_exports(name, clinic, tmp_path, monkeypatch, capfd):
    pytest.importorskip(ENTRIES[name]["model"].partition(".")[0])
    monkeypatch.chdir(tmp_path)
    first, second = study_of(clinic, ENTRIES[name]), study_of(clinic, ENTRIES[name])
    pd.testing.assert_frame_equal(first.predictions, second.predictions)
    assert first._runs["mine"].record == second._runs["mine"].record
    assert first.leaderboard.roc_auc["mine"] > 0.7
    assert not capfd.readouterr().out
    assert not list(tmp_path.iterdir())

    predictor = first.predictor()
    assert (predictor.predict(clinic) == clinic.label).mean() > 0.7
    trusted = predictor.save(tmp_path / "model.skops")
    assert_allclose(load(tmp_path / "model.skops", trusted).predict_proba(clinic), predictor.predict_proba(clinic))


def test_nested_and_tuned_models_are_among_the_import_paths():
    nested = {"model": "a.Outer", "inner": [{"model": "b.Inner"}], "tune": {"other": [{"model": "c.Tuned"}, None]}}
    stack = parse_entry({"model": "stack", "of": ["forest", "d.Plain", nested]}, "stack", Score())
    assert import_paths(stack) == ["d.Plain", "a.Outer", "b.Inner", "c.Tuned"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"model": "sklearn.pipeline.Pipeline", "steps": [{"model": "subprocess.Popen"}]}, "not a scikit-learn estim"),
        ({"model": "sklearn.ensemble.BaggingClassifier", "estimator": {"model": "forest"}}, "must be an import path"),
        (ENTRIES["calibrated"] | {"estimator__alpah": 1}, "Did you mean 'estimator__alpha'"),
        (make_pipeline(StandardScaler(), LinearRegression()), "not a scikit-learn classifier"),
        (LogisticRegression, r"such as LogisticRegression\(\)"),
        (LogisticRegression(), "put it in a Pipeline"),
    ],
)
def test_a_wrong_classifier_is_told_its_fix(entry, message, clinic):
    with pytest.raises(HeldoutError, match=message):
        study_of(clinic, entry)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_an_object_gets_the_named_columns_and_is_left_unfitted(dtype, clinic):
    def pipeline(categories):
        numbers = make_pipeline(SimpleImputer(), StandardScaler()), ["age", "dose"]
        return make_pipeline(make_column_transformer(numbers, (OneHotEncoder(), categories)), LogisticRegression())

    mine = pipeline(make_column_selector(dtype_include=dtype))
    ours = study_of(clinic, mine).predictor().predict_proba(clinic)
    assert_allclose(ours, pipeline(["ward"]).fit(clinic, clinic.label).predict_proba(clinic), atol=1e-6)
    assert not hasattr(mine[-1], "coef_")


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
    assert "terminated early" in "".join(study._runs["mine"].record.warnings)


class Older(BaseEstimator, ClassifierMixin):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return (X["age"] > 60).astype(int)


def test_a_model_that_gives_only_labels_has_no_roc_auc(clinic):
    figures = study_of(clinic, Older(), score={"metric": "accuracy"}).leaderboard.loc["mine"]
    assert figures.accuracy > 0.65
    assert np.isnan(figures.roc_auc)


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
