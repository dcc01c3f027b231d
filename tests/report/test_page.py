import html
import io
import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
import statsmodels.api
from PIL import Image

import heldout
from heldout.report.figures import colours
from tests.studies import make_frame

BAYES = {"model": "naive_bayes"}


def page_of(frame, folder, classifiers, **options):
    heldout.compare(frame, "label", classifiers=classifiers, split={"trials": 5}, **options).report(folder / "r.html")
    return (folder / "r.html").read_text()


def test_the_page_is_offline_and_opens_with_the_verdict(finished_study):
    page = (finished_study / "plots/report.html").read_text()
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)', page))
    assert not re.search(r"<script|url\(|@import", page)
    order = ["leads on accuracy", "Leaderboard", "Calibration and thresholds", "Which columns matter", "<details"]
    assert [page.index(part) for part in order] == sorted(page.index(part) for part in order)
    for part in ["McNemar", "density = kernel", "Participants by outcome", "the same 20 stratified random splits"]:
        assert part in page


def test_figures_are_fit_for_print_and_show_their_scores(finished_study):
    pictures = [Image.open(io.BytesIO(path.read_bytes())) for path in finished_study.glob("plots/*.png")]
    assert [round(picture.info["dpi"][0]) for picture in pictures] == [300] * 6
    texts = {
        path.stem: " ".join(ET.parse(path).getroot().itertext()) for path in finished_study.glob("plots/figures/*")
    }
    assert re.search(r"linear_svm \(0\.\d{3}\)", texts["roc"])
    assert re.search(r"intercept -?\d\.\d\d, slope \d\.\d\d", texts["leader_calibration"])


def test_a_curve_that_lies_on_another_is_dashed(tmp_path):
    page = page_of(make_frame(200), tmp_path, {"first": BAYES, "twin": BAYES})
    first, twin = (
        re.findall(f'<polyline[^>]*stroke="{colour}" stroke-width="2"[^>]*>', page) for colour in colours("ab").values()
    )
    assert twin
    assert all("dasharray" in line for line in twin)
    assert not any("dasharray" in line for line in first)


def test_twelve_classifiers_have_twelve_colours():
    assert len(set(colours(map(str, range(12))).values())) == 12


def test_users_text_stays_text_with_three_classes(tmp_path):
    names = ["<script>x</script>", "a$b$\\frac", "{{ 1 + 1 }}"]
    frame = make_frame(150, features=3, classes=3).set_axis([*names, "label"], axis=1)
    frame["label"] = np.array(["=1+1", "<blink>", "$x^$"])[frame.label]
    frame['"kind"'] = np.resize(["<marquee>", "=2+2"], 150)
    frame["id"] = range(150)
    page = page_of(frame, tmp_path, {"nb": BAYES, "svm": {"model": "linear_svm"}}, score={"subgroups": ['"kind"']})
    assert not re.search("<script|<blink|<marquee", page)
    assert all(f"<h3>{html.escape(name)}</h3>" in page for name in names)
    assert page.index("Left out id") < page.index("<table")
    assert "by class</h2>" in page


def test_the_methods_say_what_ran(tmp_path):
    frame = make_frame(900).assign(year=np.arange(900) // 100 + 2000, sex=np.resize(["f", "m", "m"], 900))
    tuned = {"model": "naive_bayes", "tune": {"density": ["normal", "kernel"]}, "folds": 3, "without": "x1"}
    options = {"time": "year", "external": frame[800:], "score": {"subgroups": "sex", "metric": "brier"}}
    page = page_of(frame[:800], tmp_path, {"tuned": tuned}, **options)
    methods = re.search(r"(?s)Methods, to paste.*?<p>(.*?)</p>", page)[1]
    for part in ["in 800 rows", "periods of year", "without x1", "by Brier score on 3 inner", "100 external", "by sex"]:
        assert part in methods
    assert "random" not in methods


def test_the_odds_ratios_and_intercept_are_the_models_equation(tmp_path):
    frame = make_frame(600, features=2).assign(sex=np.resize(["f", "m", "m"], 600))
    page = page_of(frame, tmp_path, {"logistic": {"model": "logistic"}})
    rows = ["intercept:", "x1, per unit", "x2, per unit", "sex = m, against f"]
    intercept, *ratios = (float(re.search(f"<th>{row}[^<]*</th><td>([^<]*)", page)[1]) for row in rows)
    X = frame.drop(columns="label").assign(sex=frame.sex == "m").astype(float)
    oracle = statsmodels.api.Logit(frame.label, statsmodels.api.add_constant(X)).fit(disp=0).params
    assert [intercept, *np.log(ratios)] == pytest.approx(oracle.tolist(), rel=0.005, abs=1e-3)
