import html
import json
import re

import numpy as np

from heldout.report.figures import colours
from tests.studies import make_frame, make_study, run


def test_the_page_is_offline_and_opens_with_the_verdict(finished_study):
    page = (finished_study / "plots/report.html").read_text()
    assert all(target.startswith(("data:", "#")) for target in re.findall(r'(?:src|href)="([^"]*)', page))
    assert not re.search(r"<script|url\(|@import", page)
    assert page.index("leads on accuracy") < page.index("<table")
    assert page.count("<img") == len(list((finished_study / "plots").glob("*.png"))) == 6
    assert page.count('class="kernel"') == 8 * 2
    assert "McNemar" in page
    assert "density = kernel" in page
    assert b"Matplotlib" not in (finished_study / "plots/roc.png").read_bytes()


def test_twelve_classifiers_have_twelve_colours():
    assert len(set(colours(map(str, range(12))).values())) == 12


def test_users_text_stays_text_and_out_of_git_with_three_classes(tmp_path):
    names = ["<script>x</script>", "a$b$\\frac", "{{ 1 + 1 }}"]
    frame = make_frame(90, features=3, classes=3).set_axis([*names, "label"], axis=1)
    frame["label"] = np.array(["=1+1", "<b>", "$x^$"])[frame.label]
    frame['"kind"'] = np.resize(["</td>", "=2+2"], 90)
    frame["id"] = range(90)
    study = tmp_path / "study"
    make_study(study, frame, ["gaussian_nb", "linear_svm"], trials=3)
    run(study, "dvc", "repro")

    page = (study / "plots/report.html").read_text()
    assert "<script" not in page
    assert all(f"<h3>{html.escape(name)}</h3>" in page for name in names)
    assert page.index("Left out id: it is a row counter") < page.index("<table")
    assert page.count("<img") == 5
    assert not any("=1+1" in path.read_text() for path in study.glob("plots/**/*.csv"))
    assert "errors" not in json.loads(run(study, "dvc", "plots", "show", "--json"))
