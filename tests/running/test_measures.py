from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, learning_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import heldout
from tests.running.helpers import runs_of

LOGISTIC = {"logistic": {"model": "logistic"}}


def graded(rows, weights, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, len(weights)))).add_prefix("x")
    return X, (X @ weights + rng.logistic(size=rows) > 0).astype(int)


def test_importance_agrees_with_scikit_learn_on_the_same_test_rows():
    X, y = graded(1500, [2, 1, 0.4, 0])
    study = heldout.compare(X.assign(y=y), "y", classifiers={"m": LogisticRegression()}, split={"trials": 10})
    falls = []
    for _, test in study.predictions.groupby("trial").row:
        model = LogisticRegression().fit(X.drop(test), y.drop(test))
        found = permutation_importance(model, X.iloc[test], y[test], scoring="roc_auc", n_repeats=2, random_state=0)
        falls.append(found.importances_mean)
    ours = study.importance.set_index("feature")
    assert ours.importance[X.columns].tolist() == pytest.approx(np.mean(falls, axis=0), abs=0.02)
    assert ours.index.tolist() == list(X.columns)
    assert ours.low["x1"] > 0 > ours.low["x3"]


def mean_importance(run):
    return pd.DataFrame(run.record.measured["importance"]).mean()


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_the_importance_for_a_number_is_the_rise_in_rmse_in_the_labels_units(unit):
    X, _ = graded(1000, [0, 0])
    y = unit * (2 * X.x0 + np.random.default_rng(1).normal(size=1000))
    found = mean_importance(runs_of(X.assign(y=y), regressors={"m": {"model": LinearRegression()}})["m"])
    # Shuffling x0 adds 2 * 2**2 to a mean squared error of 1.
    assert (found / unit).tolist() == pytest.approx([3 - 1, 0], abs=0.15)


def test_importance_follows_the_row_weights():
    X, _ = graded(2000, [0, 0])
    heavy = np.arange(2000) % 2 == 0
    frame = X.assign(y=np.where(heavy, X.x0, X.x1), w=np.where(heavy, 1000, 1))
    run = runs_of(frame, regressors={"m": {"model": LinearRegression()}}, weight="w")["m"]
    assert mean_importance(run).tolist() == pytest.approx([np.sqrt(2), 0], abs=0.1)


def test_a_category_is_one_column_and_every_column_is_measured_in_every_trial():
    X, y = graded(700, [0] * 59 + [2])
    X["kind"] = np.where(y ^ (np.arange(700) % 4 == 0), np.resize(["a", "b"], 700), np.resize(["c", "d", "e"], 700))
    run = runs_of(X.assign(y=y), classifiers=LOGISTIC)["logistic"]
    assert [len(figures) for figures in run.record.measured["importance"]] == [61] * 5
    assert set(mean_importance(run).nlargest(2).index) == {"kind", "x59"}
    assert "a sample of the test rows" in run.record.importance_note


def test_the_sample_keeps_enough_of_a_rare_class_to_agree_with_all_test_rows():
    X, _ = graded(10_000, [0] * 40)
    frame = X.assign(y=(2 * X.x0 + X.x1 + np.random.default_rng(1).logistic(size=10_000) > 6).astype(int))
    options = {"classifiers": {"nb": {"model": "naive_bayes"}}}
    sampled, whole = (runs_of(frame, score={"importance": asked}, **options)["nb"] for asked in ("auto", True))
    assert frame.y.mean() < 0.025
    assert sampled.record.importance_rows < 300
    assert mean_importance(sampled).tolist() == pytest.approx(mean_importance(whole).tolist(), abs=0.04)


def test_a_text_is_one_column_and_has_no_curve():
    X, y = graded(300, [0])
    X["note"] = [f"the visit number {i} went {'well' if good else 'badly'} all in all" for i, good in enumerate(y)]
    words = make_column_transformer((CountVectorizer(), "note"), remainder="passthrough")
    models = {"m": {"model": make_pipeline(words, LogisticRegression())}}
    run = runs_of(X.assign(y=y), classifiers=models, text=["note"])["m"]
    assert mean_importance(run).to_dict() == pytest.approx({"x0": 0, "note": 0.5}, abs=0.1)
    assert list(run.record.dependence) == ["x0"]


def test_a_wide_table_says_that_importance_was_left_out_and_a_key_asks_for_it():
    X, y = graded(150, [0] * 300 + [5])
    options = {"classifiers": {"nb": {"model": "naive_bayes"}}, "split": {"trials": 2}}
    record = runs_of(X.assign(y=y), **options)["nb"].record
    assert not record.measured
    assert "301 columns" in record.importance_note
    asked = runs_of(X.assign(y=y), score={"importance": True}, **options)["nb"]
    assert mean_importance(asked).idxmax() == "x300"
    assert not asked.record.importance_note


def test_dependence_agrees_with_scikit_learn():
    X, y = graded(1000, [0.5, 2])
    record = runs_of(X.assign(y=y), classifiers={"m": {"model": LogisticRegression()}})["m"].record
    assert list(record.dependence) == ["x1", "x0"]
    assert record.dependence_of == "probability of 1"
    curve = record.dependence["x1"]
    expected = partial_dependence(LogisticRegression().fit(X, y), X, ["x1"], custom_values={"x1": curve.x})
    assert curve.y == pytest.approx(expected.average[0], abs=0.03)


def test_dependence_shows_no_rare_level_and_no_rows_own_value():
    X, y = graded(200, [2])
    X["ward"] = ["rare"] * 9 + ["north", "south"] * 95 + ["north"]
    curves = runs_of(X.assign(y=y), classifiers=LOGISTIC)["logistic"].record.dependence
    assert curves["ward"].x == ["north", "south"]
    assert not set(curves["x0"].x) & set(X.x0)
    assert X.x0.nsmallest(5).max() < curves["x0"].x[0] < curves["x0"].x[-1] < X.x0.nlargest(5).min()


def test_a_learning_curve_agrees_with_scikit_learn():
    X, y = graded(1000, [0.5] * 12)
    split = {"learning_curve": [0.05, 0.25], "trials": 40}
    study = heldout.compare(X.assign(y=y), "y", classifiers={"m": {"model": "naive_bayes"}}, split=split)
    splits = StratifiedShuffleSplit(40, test_size=0.2, random_state=0)
    expected = learning_curve(GaussianNB(), X, y, train_sizes=[0.05, 0.25, 1.0], cv=splits, scoring="roc_auc")[2]
    assert study.learning_curve.share.tolist() == [0.05, 0.25, 1]
    assert study.learning_curve.roc_auc.tolist() == pytest.approx(expected.mean(axis=1), abs=0.025)


class Remembering(GaussianNB):
    trained_on: ClassVar = []

    def fit(self, X, y):
        self.trained_on.append(X.index_of_group.to_numpy())
        return super().fit(X, y)


def test_a_learning_curve_trains_on_whole_groups_of_the_training_rows():
    X, y = graded(400, [1, 1])
    frame = X.assign(y=y, group=np.arange(400) // 4, index_of_group=np.arange(400) // 4 + 0.5)
    split = {"trials": 1, "learning_curve": [0.25, 0.5]}
    runs_of(frame, classifiers={"m": {"model": Remembering()}}, split=split, group="group", keep=["index_of_group"])
    whole, quarter, half = Remembering.trained_on
    assert [len(quarter), len(half)] == pytest.approx([80, 160], abs=16)
    assert set(quarter) < set(half) < set(whole)
    assert all(set(np.unique(groups, return_counts=True)[1]) == {4} for groups in (quarter, half))
