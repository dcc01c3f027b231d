"""The page, its methods paragraph, and what a notebook shows."""

import html
import re

import numpy as np
import pytest
import statsmodels.api
from sklearn.metrics import accuracy_score, make_scorer

import heldout
from tests.report.helpers import (
    BAYES,
    judged,
    methods_of,
    page_of,
    prices,
    risks,
    section_of,
    svg_texts,
    svgs_in,
    text_of,
    with_predictions,
)
from tests.studies import make_frame

FEW = {"trials": 3}


def test_the_page_is_offline_and_opens_with_the_verdict_and_the_gaps(finished_study):
    page = (finished_study / "plots/report.html").read_text(encoding="utf-8")
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)', page))
    assert not re.search(r"<script|url\(|@import", page)
    order = ["<p>Use ", "Chart: gaps", "Leaderboard", "Calibration and thresholds", "Which columns matter", "<details>"]
    assert [page.index(part) for part in order] == sorted(page.index(part) for part in order)
    for part in ["McNemar", "density = kernel", "Participants", "same 20 stratified random splits", "are stricter"]:
        assert part in page


def test_a_notebook_shows_the_recommendation_and_the_chart_of_gaps():
    study = judged(with_predictions(risks(500), {"poor": 2, "good": 0}))
    shown = study._repr_html_()
    assert all(line in text_of(shown) for line in study.verdict.splitlines())
    [chart] = svgs_in(shown)
    assert {"good", "best", "poor", "ruled out"} <= set(svg_texts(chart))


def test_users_text_stays_text_with_three_classes(tmp_path):
    names, classes = ["<script>x</script>", "a$b$\\frac", "{{ 1 + 1 }}"], ["=1+1", "<blink>", "$x^$"]
    frame = make_frame(150, features=3, classes=3).set_axis([*names, "label"], axis=1)
    frame["label"] = np.array(classes)[frame.label]
    frame['"kind"'] = np.resize(["<marquee>", "=2+2"], 150)
    frame["id"] = range(150)
    models = {"nb": BAYES, "svm": {"model": "linear_svm"}}
    study = heldout.compare(frame, "label", classifiers=models, split=FEW, score={"subgroups": ['"kind"']})
    page = page_of(study, tmp_path)
    assert not re.search("<script|<blink|<marquee", page + study._repr_html_())
    assert all(html.escape(name) in page for name in names + classes)
    assert set(names + classes) <= {text for svg in svgs_in(page) for text in svg_texts(svg)}
    assert page.index("Left out id") < page.index("<table")
    assert "by class</h2>" in page


def test_the_methods_say_what_ran(tmp_path):
    frame = make_frame(900, features=3).assign(year=np.arange(900) // 100 + 2000, sex=np.resize(["f", "m", "m"], 900))
    tuned = {"model": "naive_bayes", "tune": {"density": ["normal", "kernel"]}, "folds": 3, "without": "x1"}
    options = {"time": "year", "external": frame[800:], "score": {"subgroups": "sex", "metric": "brier"}}
    models = {"tuned": tuned, "logistic": {"model": "logistic"}}
    methods = methods_of(heldout.compare(frame[:800], "label", classifiers=models, split=FEW, **options), tmp_path)
    said = [
        "in 800 rows",
        "periods of year",
        "without x1",
        "by Brier score in an inner 3-fold",
        "100 external",
        "by sex",
    ]
    for part in [*said, "LogisticRegression", "scikit-learn 1.", "heldout's own"]:
        assert part in methods
    assert not re.search("random|bootstrap|weighted|cost", methods)


def test_the_methods_cover_weights_costs_and_the_users_folds_and_metric(tmp_path):
    frame = risks(300).assign(share=np.resize([1, 4], 300), fold=np.resize([*"abc"], 300))
    score = {"costs": {"false_positive": 1, "false_negative": 4}, "metric": make_scorer(accuracy_score)}
    options = {"weight": "share", "split": {"column": "fold"}, "score": score}
    methods = methods_of(
        heldout.compare(frame, "label", classifiers={"lr": {"model": "logistic"}}, **options), tmp_path
    )
    for part in ["weighted by share", "3 folds in the column fold", "false negative one of 4", "above 0.2", "our own"]:
        assert part in methods


def test_a_model_that_took_a_sample_says_so_at_the_top_and_in_the_methods(tmp_path):
    forest = {"model": "forest", "trees": 5, "rows": 50}
    study = heldout.compare(risks(200), "label", classifiers={"forest": forest}, split={"trials": 1})
    page = page_of(study, tmp_path)
    assert page.index("a sample of 50 rows") < page.index("Leaderboard")
    assert re.search("ExtraTreesClassifier.*a sample of 50 rows", section_of(page, "Methods"))


def test_a_study_of_supplied_predictions_describes_no_training(tmp_path):
    study = judged(with_predictions(risks(300), {"published": 1, "ours": 0}), score={"reference": "published"})
    page = page_of(study, tmp_path)
    assert "made elsewhere, from the column published" in page
    assert not re.search("train|fitt|split|cross-validation|tuning", text_of(section_of(page, "Methods")))
    assert "cross-validation" not in text_of(page)
    assert "Does any model beat published?" in page


def test_the_methods_of_supplied_predictions_name_the_groups(tmp_path):
    frame = with_predictions(risks(300), {"ours": 0}).assign(ward=np.arange(300) // 5)
    study = heldout.compare(frame, "label", classifiers={"ours": {"column": "ours"}}, group="ward")
    methods = methods_of(study, tmp_path)
    assert "Rows of one ward counted as one group (60 groups)" in methods
    assert not re.search("train|fitt|split", methods)


def test_the_methods_state_each_caution_and_only_the_verdict_gives_advice(tmp_path):
    frame = risks(400).assign(leak=lambda frame: frame.label)
    external = frame[300:].assign(noise=frame.noise * 1000)
    study = heldout.compare(frame[:300], "label", classifiers={"nb": BAYES}, split=FEW, external=external)
    methods = methods_of(study, tmp_path)
    for fact in "leak alone predicts the label almost perfectly.", "times larger than in the study.":
        assert fact in methods
        assert fact in study.verdict
    for advice in "list it under `drop`", "Check its unit":
        assert advice not in methods
        assert advice in study.verdict


def test_the_methods_say_how_text_was_encoded(tmp_path):
    frame, rng = risks(100), np.random.default_rng(0)
    frame["notes"] = [" ".join(rng.choice(["we", "will", "call", "you", "back", "soon"], 12)) for _ in range(100)]
    study = heldout.compare(frame[["notes", "label"]], "label", classifiers={"lr": {"model": "logistic"}}, split=FEW)
    assert re.search("from 1 variable. notes held free text.*TF-IDF", methods_of(study, tmp_path))


def coefficients_in(page, name):
    return [
        float(cell.replace(",", ""))
        for cell in re.findall(r"</th><td>([^ <]+)", section_of(page, f"The equation of {name}"))
    ]


def test_the_equation_of_a_logistic_regression_is_statsmodels(tmp_path):
    frame = make_frame(600, features=2).assign(sex=np.resize(["f", "m", "m"], 600))
    page = page_of(heldout.compare(frame, "label", classifiers={"lr": {"model": "logistic"}}, split=FEW), tmp_path)
    X = frame.drop(columns="label").assign(sex=frame.sex == "m").astype(float)
    oracle = statsmodels.api.Logit(frame.label, statsmodels.api.add_constant(X)).fit(disp=0).params
    assert coefficients_in(page, "lr") == pytest.approx(oracle.tolist(), rel=0.005, abs=1e-3)
    assert f"{np.exp(oracle.sex):.3f}"[:4] in section_of(page, "The equation")


def test_a_regression_page_has_its_errors_and_its_equation_in_the_labels_units(tmp_path):
    frame = prices(400, scale=1e4).round({"label": 0})
    written = frame.assign(label=frame.label.map("${:,.0f}".format))
    page = page_of(heldout.compare(written, "label", regressors={"linear": {"model": "linear"}}, split=FEW), tmp_path)
    X = frame.drop(columns="label").assign(region=frame.region == "south").astype(float)
    oracle = statsmodels.api.OLS(frame.label, statsmodels.api.add_constant(X)).fit().params
    assert coefficients_in(page, "linear") == pytest.approx(oracle.tolist(), rel=0.005)
    assert {"Predicted label ($)", "Observed minus predicted"} <= {
        text for svg in svgs_in(page) for text in svg_texts(svg)
    }
    assert not re.search("classif|ROC|positive", text_of(page))
