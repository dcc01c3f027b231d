import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import heldout
from tests.models.helpers import record_of, study_of

WORDS = [f"{start}{end}" for start in ("ba", "ke", "lo", "mu", "ri", "so") for end in ("ndle", "tter", "ssom", "rvik")]


def messages(rows, words):
    """Text alone. Half of the messages hold the word that tells the label."""
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=rows)
    cells = [" ".join([*rng.choice(WORDS, words), "refund" * flag]) for flag in label]
    return pd.DataFrame({"message": cells, "label": label})


@pytest.mark.parametrize("words", [4, 30])
@pytest.mark.parametrize("model", ["logistic", "forest", "naive_bayes", "linear_svm", "sklearn.svm.LinearSVC"])
def test_a_table_of_text_alone_is_learned_and_none_of_its_words_are_recorded(model, words):
    study = study_of(messages(200, words), {"model": model}, trials=1, text=["message"])
    assert study.leaderboard.roc_auc["mine"] > 0.9
    assert not [word for word in ("refund", "efun", *WORDS) if word in repr(record_of(study))]


def test_a_regressor_reads_text_and_new_rows_may_be_blank_or_unheard_of():
    frame = messages(200, 30).assign(label=lambda frame: 10 * frame.label + np.linspace(0, 1, 200))
    predictor = study_of(frame, {"model": "linear"}, 1, "regressors", text=["message"]).predictor()
    new = pd.DataFrame(
        {"message": [frame.message[frame.label.idxmax()], frame.message[frame.label.idxmin()], "zzz", None]}
    )
    with pytest.warns(UserWarning, match="in doubt"):
        high, low, unheard_of, blank = predictor.predict(new)
    assert high > 8 > 2 > low
    assert unheard_of == blank


def test_no_test_rows_text_reaches_a_vectoriser(monkeypatch):
    frame, seen, fit = messages(150, 30), [], TfidfVectorizer.fit_transform
    monkeypatch.setattr(TfidfVectorizer, "fit_transform", lambda self, X: seen.extend(X) or fit(self, X))
    entries = {
        "tuned": {"model": "logistic", "tune": {"C": [1, 10]}, "folds": 2},
        "stack": {"model": "stack", "of": ["tuned", {"model": "boosting", "trees": 5}]},
    }
    split = {"trials": 1, "learning_curve": [0.5]}
    study = heldout.compare(frame, "label", classifiers=entries, split=split, text=["message"], independent=True)
    tested = set(frame.message[study.predictions.row])
    assert len(tested) >= 29
    assert set(seen) == set(frame.message) - tested


def test_a_column_in_which_no_term_occurs_twice_is_silent():
    frame = messages(100, 4).assign(blank=[chr(0x4E00 + i) for i in range(100)])
    assert study_of(frame, {"model": "logistic"}, text=["message", "blank"]).leaderboard.roc_auc["mine"] > 0.9
