import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_classifier, is_regressor
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from heldout import HeldoutError
from heldout.predictor import load
from tests.running.helpers import predictor_of


def mixed(rows, seed=0):
    """Numbers with gaps, categories with few and many levels, a date and free text, with a numeric label."""
    rng = np.random.default_rng(seed)
    x, ward, mood = rng.normal(size=rows), rng.choice(["north", "south"], rows), rng.choice(["good", "bad"], rows)
    filler = rng.choice([f"word{i}" for i in range(40)], (rows, 6))
    columns = {
        "x": x,
        "gappy": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
        "ward": ward,
        "shop": rng.choice([f"shop {i}" for i in range(40)], rows),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(30, size=rows), "D"),
        "note": [f"a {word} visit {' '.join(rest)}" for word, rest in zip(mood, filler, strict=True)],
    }
    return pd.DataFrame(columns).assign(y=2 * x + (ward == "north") + 2 * (mood == "good") + rng.normal(size=rows))


def labelled(frame, section):
    return frame if section == "regressors" else frame.assign(y=np.where(frame.y > 2, "yes", "no"))


KEYS = {"text": ["note"], "keep": ["day"]}


@pytest.mark.parametrize(
    ("section", "estimator", "is_kind"),
    [("classifiers", LogisticRegression(), is_classifier), ("regressors", LinearRegression(), is_regressor)],
)
def test_scikit_learn_inspects_a_predictor_as_it_does_the_estimator_inside(section, estimator, is_kind):
    frame = labelled(mixed(200), section)[["x", "gappy", "y"]].fillna(0)
    X, y = frame.drop(columns="y"), frame.y
    predictor = predictor_of(frame, **{section: {"m": {"model": estimator}}})
    estimator.fit(X, y)
    assert is_kind(predictor)
    ours, theirs = (partial_dependence(one, X, ["x"], grid_resolution=5).average for one in (predictor, estimator))
    assert_allclose(ours, theirs, atol=1e-5)
    ours, theirs = (permutation_importance(one, X, y, random_state=0).importances for one in (predictor, estimator))
    assert_allclose(ours, theirs, atol=1e-5)
    with pytest.raises(HeldoutError, match="fitted already"):
        cross_val_score(predictor, X, y, error_score="raise")


def test_partial_dependence_on_a_category_is_its_effect():
    frame = mixed(1000)[["x", "ward", "y"]]
    predictor = predictor_of(frame, regressors={"m": {"model": "linear"}})
    found = partial_dependence(predictor, frame.drop(columns="y"), ["ward"], categorical_features=["ward"])
    assert found.grid_values[0].tolist() == ["north", "south"]
    assert -np.diff(found.average[0]) == pytest.approx(1, abs=0.25)


def test_a_model_that_gives_margins_has_no_predict_proba():
    predictor = predictor_of(
        labelled(mixed(100), "classifiers")[["x", "y"]], classifiers={"m": {"model": "linear_svm"}}
    )
    assert not hasattr(predictor, "predict_proba")


def test_an_array_as_shap_passes_it_holds_the_features_in_order():
    frame = labelled(mixed(100), "classifiers")
    predictor = predictor_of(frame, classifiers={"m": {"model": "logistic"}}, **KEYS)
    with pytest.warns(UserWarning, match="columns are taken to be x, gappy, ward"):
        found = predictor.predict_proba(frame[predictor.feature_names_in_].to_numpy())
    assert_allclose(found, predictor.predict_proba(frame))
    with pytest.raises(HeldoutError, match="pass a DataFrame"):
        predictor.predict(frame.to_numpy())


@pytest.mark.parametrize("model", ["boosting", "naive_bayes"])
def test_the_threshold_that_costs_chose_is_the_one_in_use(model):
    frame = labelled(mixed(200), "classifiers")[["x", "y"]]
    score = {"costs": {"false_positive": 1, "false_negative": 4}}
    predictor = predictor_of(frame, classifiers={"m": {"model": model}}, score=score, positive="yes")
    assert predictor.threshold_ < 0.4
    above = predictor.predict_proba(frame)[:, 1] > predictor.threshold_
    assert (above == (predictor.predict(frame) == "yes")).all()


def weekdays(frame):
    return frame.day.dt.day_of_week.to_frame()


def test_a_pipeline_gets_new_text_and_dates_as_given():
    frame, new = labelled(mixed(200), "classifiers"), mixed(50, seed=1)
    columns = make_column_transformer((TfidfVectorizer(), "note"), (FunctionTransformer(weekdays), ["day"]))
    pipeline = make_pipeline(columns, LogisticRegression())
    predictor = predictor_of(frame, classifiers={"m": {"model": pipeline}}, positive="yes", **KEYS)
    assert_allclose(predictor.predict_proba(new), pipeline.fit(frame, frame.y).predict_proba(new), atol=1e-5)
    assert "vocabulary of words from note" in predictor.export_notes[0]


@pytest.mark.parametrize(("section", "linear"), [("classifiers", "logistic"), ("regressors", "linear")])
def test_the_built_in_models_open_without_trusting_anything(section, linear, tmp_path):
    frame, new = labelled(mixed(150), section), mixed(20, seed=1)
    members = [linear, {"model": "boosting", "trees": 3}, {"model": "forest", "trees": 3}, "neural_net", "kernel_ridge"]
    for member in [*members, {"model": "stack", "of": members[:2]}, {"model": linear, "preprocess": ["splines"]}]:
        entry = member if isinstance(member, dict) else {"model": member}
        predictor = predictor_of(frame, **{section: {"m": entry}}, **KEYS)
        assert predictor.save(tmp_path / "model.skops") == []
        method = "predict_proba" if section == "classifiers" else "predict_interval"
        assert_allclose(getattr(load(tmp_path / "model.skops"), method)(new), getattr(predictor, method)(new))
