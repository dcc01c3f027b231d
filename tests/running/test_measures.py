import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, learning_curve
from sklearn.naive_bayes import GaussianNB

import heldout
from heldout.core.config import Score, Split
from heldout.models.rows import Rows
from heldout.running.measures.learning_curve import learning_curve as our_learning_curve
from heldout.running.measures.trial import Trial
from tests.helpers import job_of, table_of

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


def test_a_category_is_one_column_and_wide_tables_take_turns():
    X, y = graded(500, [0] * 59 + [2])
    X["kind"] = np.where(y ^ (np.arange(500) % 4 == 0), np.resize(["a", "b"], 500), np.resize(["c", "d", "e"], 500))
    importance = heldout.compare(X.assign(y=y), "y", classifiers=LOGISTIC).importance
    assert len(importance) == 61
    assert set(importance.feature[:2]) == {"kind", "x59"}


def test_a_learning_curve_agrees_with_scikit_learn():
    X, y = graded(1000, [0.5] * 12)
    split = {"learning_curve": [0.05, 0.25], "trials": 40}
    study = heldout.compare(X.assign(y=y), "y", classifiers={"m": {"model": "naive_bayes"}}, split=split)
    splits = StratifiedShuffleSplit(40, test_size=0.2, random_state=0)
    expected = learning_curve(GaussianNB(), X, y, train_sizes=[0.05, 0.25, 1.0], cv=splits, scoring="roc_auc")[2]
    assert study.learning_curve.share.tolist() == [0.05, 0.25, 1]
    assert study.learning_curve.roc_auc.tolist() == pytest.approx(expected.mean(axis=1), abs=0.025)


def test_a_learning_curve_trains_on_whole_groups_of_the_training_rows():
    X, y = graded(400, [1, 1])
    table = table_of(X.to_numpy(), y.to_numpy(), np.arange(400) // 4)
    train, test, given = Rows.of(table).take(np.arange(320)), Rows.of(table).take(np.arange(320, 400)), []
    fitted = job_of({"model": "naive_bayes"}, table).fit_on_all_rows()[0]

    def refit(rows):
        given.append(rows.groups)
        return fitted

    our_learning_curve(Trial(0, train, test, fitted, refit, Split(learning_curve=(0.25, 0.5)), Score(metric="roc_auc")))
    assert [len(groups) for groups in given] == pytest.approx([80, 160], abs=12)
    assert set(given[0]) < set(given[1]) < set(range(80))
    assert all(set(np.unique(groups, return_counts=True)[1]) == {4} for groups in given)
