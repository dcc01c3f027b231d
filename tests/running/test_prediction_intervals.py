"""Simulations. `make bench ONLY=honesty` runs larger ones, with the default models."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from heldout import HeldoutError
from tests.running.helpers import predictor_of

LINEAR = {"m": {"model": LinearRegression()}}


def draw(kind, rows, rng, start=0):
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    signal, noise, order = X.a + X.b / 2, rng.normal(size=rows), start + np.arange(rows)
    if kind == "lognormal":
        return X.assign(y=np.exp(0.7 * signal + 0.5 * noise))
    if kind == "outliers":
        return X.assign(y=signal + noise * np.where(rng.random(rows) < 0.03, 30, 1))
    if kind == "noise that follows a column":
        return X.assign(y=signal + noise * np.where(X.c > 0, 3, 0.5))
    if kind == "groups":
        trait, effect = rng.normal(size=(2, rows // 10)).repeat(10, axis=1)
        return X.assign(c=trait, y=signal + 2 * effect + noise / 2, group=order // 10)
    if kind == "time":
        return X.assign(y=signal + noise + order / 1000, time=order)
    return X.assign(y=signal + noise)


def covered(kind, rows, model, studies, seed=0):
    """For the new rows of each study: the prediction's quarter, whether the interval held the label, and its width."""
    rng, found = np.random.default_rng(seed), []
    keys = {"groups": {"group": "group"}, "time": {"time": "time"}}.get(kind, {})
    for _ in range(studies):
        predictor = predictor_of(draw(kind, rows, rng), regressors=model, **keys)
        new = draw(kind, 200 if kind == "time" else 1000, rng, start=rows)
        low, high = predictor.predict_interval(new).T
        quarter = pd.qcut(pd.Series(predictor.predict(new)).rank(method="first"), 4, labels=False)
        found.append(new.assign(quarter=quarter, held=new.y.between(low, high), width=high - low))
    return pd.concat(found)


@pytest.mark.parametrize(
    ("kind", "rows", "studies"),
    [("lognormal", 400, 5), ("outliers", 400, 5), ("normal", 60, 12), ("groups", 600, 5), ("time", 400, 8)],
)
def test_intervals_hold_their_share_of_new_rows_in_every_quarter_of_the_predictions(kind, rows, studies):
    new = covered(kind, rows, LINEAR, studies)
    assert 0.87 <= new.held.mean() <= 0.93
    assert new.groupby("quarter").held.mean().min() >= 0.83


def test_intervals_are_about_as_wide_as_the_noise_where_a_column_decides_it():
    new = covered("noise that follows a column", 1500, LINEAR, studies=1)
    widths = new[new.c.abs() > 0.5].groupby(new.c > 0).width.median()
    assert widths.tolist() == pytest.approx(2 * 1.645 * np.array([0.5, 3]), rel=0.25)


def test_intervals_follow_the_labels_units_and_the_coverage():
    frame = draw("normal", 200, np.random.default_rng(0))
    plain, tiny = (predictor_of(frame.assign(y=frame.y * unit), regressors=LINEAR) for unit in (1, 2**-24))
    assert_allclose(tiny.predict_interval(frame) * 2**24, plain.predict_interval(frame), rtol=1e-5, atol=1e-5)
    assert (np.diff(plain.predict_interval(frame, 0.5)) < np.diff(plain.predict_interval(frame, 0.95))).all()
    for coverage, message in [(0.999, "allow a coverage of 0.99 at most"), (90, "such as 0.9")]:
        with pytest.raises(HeldoutError, match=message):
            plain.predict_interval(frame, coverage)
