import numpy as np
import pytest
from numpy.testing import assert_allclose

import heldout
from heldout.models.learned import INTERCEPT


def learned_by(frame, entry, **options):
    study = heldout.compare(frame, "label", classifiers={"c": entry}, split={"trials": 2}, **options)
    return study._runs["c"].record.learned


def test_odds_ratios_and_their_intervals_agree_with_statsmodels(clinic):
    import statsmodels.formula.api as smf

    frame = clinic.dropna()
    ours = learned_by(frame, {"model": "logistic"})
    theirs = smf.logit("event ~ age + dose + ward", frame.assign(event=1 * (frame.label == "yes"))).fit(disp=False)
    terms = ["age", "dose", "ward[T.north]", "ward[T.south]"]
    names = ["age, per unit", "dose, per unit", "ward = north, against east", "ward = south, against east"]
    expected = [theirs.params, theirs.conf_int()[0], theirs.conf_int()[1]]
    assert list(ours) == ["odds ratio of yes", "95% low", "95% high", INTERCEPT]
    for figures, logs in zip(list(ours.values())[:3], expected, strict=True):
        assert list(figures) == names
        assert_allclose(np.log(list(figures.values())), logs[terms], rtol=5e-3, atol=1e-3 * abs(logs[terms]).min())


@pytest.mark.parametrize("model", ["logistic", "sklearn.linear_model.LogisticRegression"])
def test_penalised_odds_ratios_say_so_and_have_no_interval(model, clinic):
    assert list(learned_by(clinic, {"model": model, "C": 0.1})) == ["odds ratio of yes, shrunk by a penalty", INTERCEPT]


def test_rows_in_groups_get_no_interval(clinic):
    frame = clinic.assign(patient=np.arange(400) // 2)
    assert list(learned_by(frame, {"model": "logistic"}, group="patient")) == ["odds ratio of yes", INTERCEPT]


def test_a_forest_shows_no_impurity_importance(clinic):
    assert not learned_by(clinic, {"model": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 3})


@pytest.mark.parametrize(
    "entry",
    [
        {"model": "logistic"},
        {"model": "logistic", "preprocess": ["splines"]},
        {"model": "linear_svm"},
        {"model": "naive_bayes"},
        {"model": "naive_bayes", "density": "kernel"},
        {"model": "sklearn.linear_model.RidgeClassifier"},
    ],
)
def test_nothing_rests_on_fewer_than_ten_rows(entry, clinic):
    frame = clinic.assign(seldom=np.where(np.arange(400) < 9, np.arange(400.0) ** 2, np.nan))
    frame.loc[100:108, "ward"] = "annex"
    frame["flag"] = 1 * ((frame.label == "no") & (frame.index % 2 == 0))
    frame.loc[frame.query("label == 'no'").index[-60:], "ward"] = "hospice"
    frame.loc[frame.query("label == 'yes'").index[-9:], ["flag", "ward"]] = 1, "hospice"
    frame.loc[5:13, "label"] = "unsure"
    shown = str(learned_by(frame, entry))
    assert "age" in shown
    assert not [word for word in ("annex", "unsure", "seldom", "flag", "hospice") if word in shown]
