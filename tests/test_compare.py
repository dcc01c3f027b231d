"""`heldout.compare`, and the study that it returns."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import heldout
from tests.studies import make_frame

BAYES = {"nb": {"model": "naive_bayes"}}


def clinic(rows=200):
    frame = make_frame(rows, features=3).assign(ward=np.resize(["east", "west", "north"], rows))
    return frame.assign(label=frame.label.map({0: "no", 1: "yes"}), patient_id=[f"P{i}" for i in range(rows)])


def test_importing_it_loads_nothing_heavy():
    check = "import sys, heldout; assert heldout.HeldoutError and not {'numpy', 'yaml'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_file_and_a_frame_give_one_study_and_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clinic().to_csv("t.csv", index=False)
    by_path, by_frame = (
        heldout.compare(data, label="label", classifiers=BAYES) for data in (tmp_path / "t.csv", clinic())
    )
    assert_frame_equal(by_path.trials, by_frame.trials)
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
    assert by_frame.verdict.startswith("nb has ROC AUC")
    assert by_frame.verdict in repr(by_frame)
    assert "data:image/svg+xml" in by_frame._repr_html_()
    assert any("patient_id" in finding for finding in by_frame.findings)


def test_a_pipeline_gets_named_columns_and_predictions_join_to_the_table():
    frame = clinic()
    frame.loc[[0, 17], "label"] = None
    columns = make_column_transformer((StandardScaler(), ["x1", "x2"]), (OneHotEncoder(), ["ward"]))
    pipeline = make_pipeline(columns, LogisticRegression())
    study = heldout.compare(frame, "label", classifiers={"mine": pipeline} | BAYES, split={"trials": np.int64(5)})

    first = study.predictions.query("classifier == 'mine' and trial == 0")
    test = frame.iloc[first.row]
    assert first[["patient_id", "truth"]].to_numpy().tolist() == test[["patient_id", "label"]].to_numpy().tolist()
    train = frame.drop(test.index).dropna(subset="label")
    assert_allclose(first.probability, pipeline.fit(train, train.label).predict_proba(test)[:, 1], atol=1e-6)
    assert study.trials.roc_auc[0] == pytest.approx(roc_auc_score(first.truth, first.probability), abs=1e-6)
    assert study.leader == study.leaderboard.roc_auc.idxmax()
    assert set(study.predictor().predict(frame)) == {"no", "yes"}


def test_without_hides_a_column_from_one_classifier():
    frame = make_frame(400, features=2)
    frame["marker"] = frame.label + np.random.default_rng(0).normal(0, 0.6, 400)
    study = heldout.compare(
        frame, "label", classifiers=BAYES | {"blind": {"model": "naive_bayes", "without": "marker"}}
    )
    dropped = heldout.compare(frame, "label", classifiers=BAYES, drop="marker")
    assert study.leaderboard.roc_auc["blind"] == dropped.leaderboard.roc_auc["nb"]
    assert study.leaderboard.standing.to_dict() == {"nb": "best", "blind": "ruled out"}
    assert study.recommended == "nb"
    assert len(study.predictor("blind").predict(frame.drop(columns="marker"))) == 400


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "lable"}, "^label is 'lable', but the DataFrame has no such column. Did you mean 'label'"),
        ({"gruop": "ward"}, "^gruop is not a key.*Did you mean 'group'"),
        ({"split": {"trials": 0}}, "split.trials is 0"),
        ({"trials": 5}, "trials is a key of split"),
        ({"split": 5}, "split is 5"),
        ({"score": {"metric": "auc"}}, "Did you mean 'roc_auc'"),
        ({"classifiers": [LogisticRegression()]}, "must be a dict by name"),
        ({"classifiers": {"a": StandardScaler()}}, "classifier"),
        ({"classifiers": {"a": {"model": "naive_bayes", "without": "x9"}}}, "classifiers.a.without is 'x9'"),
        ({"data": "nowhere.csv"}, "nowhere.csv: No such file"),
        ({"data": np.zeros((9, 2))}, "DataFrame"),
        ({"data": pd.DataFrame()}, "DataFrame"),
    ],
)
def test_bad_input_raises_our_own_error(options, message):
    with pytest.raises(heldout.HeldoutError, match=message):
        heldout.compare(**{"data": clinic(), "label": "label", "classifiers": BAYES} | options)


def test_a_number_names_a_column_of_a_frame_that_has_such_names():
    named = make_frame(200, features=3)
    expected = heldout.compare(named, "label", classifiers=BAYES, drop="x1")
    found = heldout.compare(named.set_axis(range(4), axis=1), 3, classifiers=BAYES, drop=[0])
    assert_frame_equal(found.trials, expected.trials)
