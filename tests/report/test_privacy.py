"""What people share tells of no single row."""

import re
import zipfile

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from heldout.report.distributions import pooled_bars
from tests.helpers import commit
from tests.studies import make_frame, make_study, run, write_params


@given(seed=st.integers(0, 2**32 - 1), rows=st.integers(0, 200))
def test_bars_cover_the_axis_and_none_rests_on_under_ten_rows(seed, rows):
    bars = pooled_bars(np.random.default_rng(seed).standard_cauchy(rows), np.arange(-8.0, 9))
    assert all(count >= 10 for *_, count in bars)
    assert sum(count for *_, count in bars) == (rows if rows >= 10 else 0)
    assert rows < 10 or (bars[0][0], bars[-1][1]) == (-8, 8)


def test_planted_strings_and_numbers_are_in_no_tracked_file_and_not_in_the_report(tmp_path):
    frame = make_frame(400, features=3).assign(
        id=[f"Quillon{i}" for i in range(400)],
        doctor=np.resize(["ash", "elm", "oak"], 400),
        dose=0.0,
        born=np.resize(np.arange(1940.0, 1990), 400),
    )
    frame.loc[[3, 50, 90], "doctor"] = "Zyxwhistle"
    frame.loc[7, "doctor"] = "Vorpalitis"
    frame.loc[11, "dose"] = 7391.0
    frame.loc[12, "x1"] = 8642.0
    frame.loc[13, "x2"] = -5813.0
    classifiers = {
        "nb": {"model": "naive_bayes"},
        "kernel": {"model": "naive_bayes", "density": "kernel"},
        "svm": {"model": "linear_svm", "preprocess": ["scale"]},
        "logistic": {"model": "logistic"},
        "ridge": {"model": "sklearn.linear_model.RidgeClassifier"},
    }
    study = tmp_path / "study"
    params = make_study(study, frame, classifiers, trials=5)
    params["score"]["subgroups"] = ["doctor", "dose", "x1"]
    write_params(study, params)
    run(study, "dvc", "repro")
    commit(study)

    shared = [*run(study, "git", "ls-files").split(), "plots/report.html"]
    texts = {
        name: (study / name).read_bytes().decode("latin-1") for name in shared if not zipfile.is_zipfile(study / name)
    }
    assert "ash" in texts["plots/subgroups.csv"]
    planted = r"Quillon|Zyxwhistle|Vorpalitis|(?<![\w.])(?<!size: )(7,?391|8,?642|5,?813)(?!\w)"
    assert {name: found[0] for name, text in texts.items() if (found := re.search(planted, text))} == {}
    assert "dose" not in texts["plots/fingerprint.json"]
