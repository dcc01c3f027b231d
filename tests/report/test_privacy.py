"""What people share tells of no single row."""

import re
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import heldout
from heldout.tasks.classification.reporting.distributions import pooled_bins
from tests.helpers import commit
from tests.report.helpers import BAYES, page_of, prices, risks, section_of, text_of
from tests.studies import make_frame, make_study, run, write_params


@given(seed=st.integers(0, 2**32 - 1), rows=st.integers(0, 200))
def test_bars_cover_the_axis_and_none_rests_on_under_ten_rows(seed, rows):
    edges, counts = pooled_bins(
        *np.histogram(np.random.default_rng(seed).standard_cauchy(rows).clip(-8, 8), np.arange(-8, 9))
    )
    assert all(counts >= 10)
    assert counts.sum() == (rows if rows >= 10 else 0)
    assert rows < 10 or (edges[0], edges[-1]) == (-8, 8)


def test_a_rare_class_is_neither_named_nor_counted(tmp_path):
    frame = risks(300).assign(label=lambda frame: frame.label.map({0: "well", 1: "ill"}))
    frame.loc[:6, "label"] = "syphilis"
    models = {"nb": BAYES, "logistic": {"model": "logistic"}}
    text = text_of(page_of(heldout.compare(frame, "label", classifiers=models, split={"trials": 5}), tmp_path))
    assert not re.search(r"syphilis|\(7\)|\b7 rows", text)


def test_a_few_events_have_no_line_in_a_confusion_matrix_and_no_histogram(tmp_path):
    frame = risks(300).assign(label=np.where(np.arange(300) % 43 == 0, "died", "lived"))
    study = heldout.compare(frame, "label", classifiers={"nb": BAYES}, split={"trials": 5}, positive="died")
    page = page_of(study, tmp_path)
    assert "<th>died" not in section_of(page, "Confusion matrices")
    assert "died" not in text_of(section_of(page, "Numbers by class"))
    assert not re.search("Prevalence|Chart: risks|Chart: decision", page)


def test_no_word_of_a_text_column_and_no_extreme_label_is_on_a_regression_page(tmp_path):
    frame, rng = prices(300), np.random.default_rng(0)
    words = ["quillon", "zyxwhistle", "vorpal", "frumious", "manxome", "tulgey", "uffish", "beamish"]
    frame["notes"] = [" ".join(rng.choice(words, 12)) for _ in range(300)]
    frame.loc[5, "label"] = 7391
    study = heldout.compare(
        frame, "label", regressors={"linear": {"model": "linear"}}, split={"trials": 5}, text="notes"
    )
    assert not re.search("|".join([*words, "7,?39[01]"]), text_of(page_of(study, tmp_path)))
    assert study.plot("residuals").axes[0].get_ylim()[1] < 1000


@pytest.mark.parametrize("kind", ["predicted", "residuals"])
def test_no_band_ends_at_the_most_extreme_row_of_a_small_bin(kind):
    frame = prices(40).assign(guess=lambda frame: 40 + 3 * frame["size"])
    frame.loc[5, "label"] = 7391
    figure = heldout.compare(frame, "label", regressors={"guess": {"column": "guess"}}).plot(kind)
    assert figure.axes[0].get_ylim()[1] < 5000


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
    texts["plots/report.html"] = text_of((study / "plots/report.html").read_text(encoding="utf-8"))
    assert "ash" in texts["plots/subgroups.csv"]
    planted = r"Quillon|Zyxwhistle|Vorpalitis|(?<![\w.])(?<!size: )(7,?391|8,?642|5,?813)(?!\w)"
    assert {name: found[0] for name, text in texts.items() if (found := re.search(planted, text))} == {}
    assert "dose" not in texts["plots/fingerprint.json"]
