"""Entries that hold predictions made elsewhere, and entries that see only some columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import heldout
from heldout import HeldoutError
from tests.running.helpers import runs_of
from tests.studies import make_frame


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    risk = np.append([0, 1], rng.random(198))
    sick = rng.random(200) < risk
    columns = {"x": rng.normal(size=200), "risk": risk, "points": (20 * risk).round()}
    return pd.DataFrame(columns | {"guess": np.where(risk > 0.3, "yes", "no"), "y": np.where(sick, "yes", "no")})


def test_supplied_predictions_are_held_out_as_they_are_beside_a_fitted_model(frame):
    models = {name: {"column": name} for name in ("risk", "points", "guess")} | {"nb": {"model": "naive_bayes"}}
    study = heldout.compare(frame, "y", classifiers=models, positive="yes", split={"trials": 5})
    risk, points, guess = (study.predictions.query("classifier == @name") for name in ("risk", "points", "guess"))
    assert_allclose(risk.probability, frame.risk[risk.row], atol=1e-9)
    assert_array_equal(risk.predicted == "yes", frame.risk[risk.row] > 0.5)
    assert_array_equal(guess.predicted, frame.guess[guess.row])
    assert points[["predicted", "probability"]].isna().all(axis=None)
    assert study.leaderboard.roc_auc["points"] == pytest.approx(study.leaderboard.roc_auc["risk"], abs=0.01)
    assert np.isnan(study.leaderboard.accuracy["points"])
    with pytest.raises(HeldoutError, match="Name a model that heldout fits: nb"):
        study.predictor("risk")


def test_a_supplied_probability_is_cut_where_the_costs_are_least_on_external_rows_too(frame):
    score = {"costs": {"false_positive": 1, "false_negative": 4}}
    options = {"classifiers": {"risk": {"column": "risk"}}, "score": score, "external": frame[120:], "positive": "yes"}
    run = runs_of(frame[:120], **options)["risk"]
    [predictions] = run.trials
    assert_array_equal(np.append(predictions.predicted, run.external.predicted), frame.risk > 0.2)


def test_a_study_of_supplied_predictions_says_that_time_splits_nothing(frame):
    study = heldout.compare(frame.assign(day=range(200)), "y", time="day", classifiers={"risk": {"column": "risk"}})
    assert len(study.predictions) == 200
    assert any("`time` does not split the rows" in note for note in study.notes)


def test_a_supplied_value_is_a_regressors_prediction(frame):
    frame = frame[["x", "risk"]].assign(y=frame.x + frame.risk)
    [predictions] = runs_of(frame, regressors={"theirs": {"column": "risk"}})["theirs"].trials
    assert_array_equal(predictions.predicted, frame.risk)


def test_only_is_the_opposite_of_without():
    def predictions(**columns):
        models = {"nb": {"model": "naive_bayes", **columns}}
        return heldout.compare(make_frame(100, features=3), "label", classifiers=models).predictions

    assert_frame_equal(predictions(only=["x1", "x3"]), predictions(without="x2"))
    assert not predictions(only=["x1", "x3"]).equals(predictions())
    with pytest.raises(HeldoutError, match="only names 'label', which is not a feature"):
        predictions(only=["x1", "label"])
