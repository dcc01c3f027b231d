"""A saved study opens as it was, with or without the user's own objects."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from pandas.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import heldout
from tests.studies import ROOT, make_frame

TABLES = ("leaderboard", "comparisons", "reference", "trials", "external", "subgroups", "thresholds", "importance")
BAYES = {"nb": {"model": "naive_bayes"}}


def clinic(rows=200, seed=0):
    frame = make_frame(rows, features=3, seed=seed).assign(ward=np.resize(["east", "west", "north"], rows))
    rng = np.random.default_rng(seed)
    return frame.assign(weight=rng.uniform(1, 3, rows), risk=0.3 + 0.1 * frame.label + rng.uniform(0, 0.4, rows))


def classification():
    coding = make_column_transformer((OneHotEncoder(), ["ward"]), ("passthrough", ["x1"]))
    models = {
        "logistic": {"model": "logistic"},
        "published": {"column": "risk"},
        "mine": make_pipeline(coding, LogisticRegression(class_weight={0: 1, 1: 2})),
    }
    score = {"metric": "cost", "costs": {"false_positive": 1, "false_negative": 2}, "reference": "published"}
    options = {"weight": "weight", "external": clinic(100, seed=1), "split": {"trials": 5}}
    return heldout.compare(clinic(), "label", classifiers=models, score=score | {"subgroups": ["ward"]}, **options)


def regression():
    return heldout.compare(clinic(), "x1", regressors={"linear": {"model": "linear"}}, split={"trials": 5})


@pytest.mark.parametrize(("make", "model"), [(classification, "mine"), (regression, "linear")])
def test_a_study_opens_as_it_was_saved(make, model, tmp_path):
    study = make()
    study.save(tmp_path / "study.heldout")
    opened = heldout.load(tmp_path / "study.heldout")
    assert (opened.verdict, opened.notes, opened.recommended) == (study.verdict, study.notes, study.recommended)
    for name in (*TABLES, "predictions", "coefficients"):
        assert_frame_equal(getattr(opened, name), getattr(study, name))
    new = clinic(20, seed=2)
    np.testing.assert_array_equal(opened.predictor(model).predict(new), study.predictor(model).predict(new))
    study.report(tmp_path / "before.html")
    opened.report(tmp_path / "after.html")
    assert (tmp_path / "after.html").read_bytes() == (tmp_path / "before.html").read_bytes()


def test_an_untrusted_estimator_costs_only_its_predictor(tmp_path):
    frame, path = make_frame(100), tmp_path / "study.heldout"
    study = heldout.compare(frame, "label", classifiers={"lgbm": LGBMClassifier(n_estimators=3)}, split={"trials": 2})
    study.save(path)
    opened = heldout.load(path)
    assert opened.verdict == study.verdict
    with pytest.raises(heldout.HeldoutError, match=r"trusted=\['lightgbm.sklearn.LGBMClassifier'\]"):
        opened.predictor()
    opened.save(path)  # which must not lose the estimator
    predictor = heldout.load(path, trusted=["lightgbm.sklearn.LGBMClassifier"]).predictor()
    np.testing.assert_array_equal(predictor.predict_proba(frame), study.predictor().predict_proba(frame))


def test_a_metric_that_cannot_be_saved_leaves_the_study_whole(tmp_path):
    def brier_of_labels(y_true, y_pred):
        return -brier_score_loss(y_true, y_pred)

    frame = make_frame(100)
    study = heldout.compare(frame, "label", classifiers=BAYES, score={"metric": brier_of_labels}, split={"trials": 2})
    study.save(tmp_path / "study.heldout")
    opened = heldout.load(tmp_path / "study.heldout")
    assert_frame_equal(opened.leaderboard, study.leaderboard)
    np.testing.assert_array_equal(opened.predictor().predict(frame), study.predictor().predict(frame))
    opened.report(tmp_path / "report.html")
    assert "brier_of_labels" in (tmp_path / "report.html").read_text()


def test_saving_overwrites_no_other_file_and_loading_names_the_cause(tmp_path):
    study = heldout.compare(make_frame(100), "label", classifiers=BAYES, split={"trials": 2})
    (tmp_path / "table.csv").write_text("a,b")
    with pytest.raises(heldout.HeldoutError, match="left alone"):
        study.save(tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == "a,b"
    with zipfile.ZipFile(tmp_path / "later", "w") as archive:
        archive.writestr("heldout_study.json", json.dumps({"format": 99}))
    for name, cause in [("table.csv", "not a whole file"), ("none", "no file"), ("later", "format 99")]:
        with pytest.raises(heldout.HeldoutError, match=cause):
            heldout.load(tmp_path / name)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_study_of_format_3_opens(task, tmp_path):
    """The files were written by `classification()` and `regression()` above, in release 0.3.0."""
    stored = ROOT / "tests/stored/3"
    study = heldout.load(stored / f"{task}.heldout")
    expected = pd.read_csv(stored / f"{task}_leaderboard.csv", index_col=0)
    assert_frame_equal(study.leaderboard[expected.columns], expected)
    assert len(study.predictions) == study.trials.rows.sum()
    assert len(study.predictor(study.coefficients.iloc[0, 0]).predict(clinic(20))) == 20
    study.report(tmp_path / "report.html")
