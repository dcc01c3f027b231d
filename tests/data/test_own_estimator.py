"""Through `compare`: a user's Pipeline predicts in a study as it does on the user's own DataFrame."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import heldout
from tests.data.helpers import sentences


def weekend(frame):
    return (frame.sent.dt.day_of_week >= 5).to_frame()


def make_model():
    columns = make_column_transformer(
        (TfidfVectorizer(), "note"),
        (OneHotEncoder(handle_unknown="ignore"), ["channel"]),
        (FunctionTransformer(weekend), ["sent"]),
    )
    return make_pipeline(columns, LogisticRegression(tol=1e-10))


def messages(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "note": ["", *sentences(rows - 1, seed=seed)],
            "channel": rng.choice(["mail", "phone", "chat"], rows),
            "sent": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
        }
    )
    signal = frame.note.str.count("zorbel") + (frame.channel == "chat") + weekend(frame).sent
    return frame.assign(label=np.where(signal + rng.normal(size=rows) > 1, "02", "01"))


@pytest.mark.parametrize("from_file", [False, True])
def test_a_pipeline_on_text_categories_and_dates_predicts_as_it_does_alone(from_file, tmp_path):
    frame, new = messages(200, seed=0), messages(30, seed=1).drop(columns="label")
    frame.to_csv(tmp_path / "messages.csv", index=False)
    study = heldout.compare(
        tmp_path / "messages.csv" if from_file else frame,
        "label",
        classifiers={"mine": make_model()},
        split={"trials": 2},
        keep="sent",
        positive="02",
    )
    alone = make_model().fit(frame.drop(columns="label"), frame.label)
    assert_allclose(study.predictor().predict_proba(new), alone.predict_proba(new), atol=1e-5)
    assert study.predictor().predict(new).tolist() == alone.predict(new).tolist()
