"""The manual's commands and snippets run as written."""

import re
import sys

import pandas as pd
import yaml

import heldout
from tests.studies import ROOT, make_frame, run

FEWER_TRIALS = "sed -i 's/trials: auto/trials: 2/' params.yaml\n"


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())


def test_the_guide_leads_from_a_file_to_predictions_for_both_tasks(tmp_path):
    # Fewer trials than a reader gets, and otherwise the same.
    script = re.sub(r"cd \w+-study\n", lambda cd: cd[0] + FEWER_TRIALS, "".join(blocks("docs/your-table.md", "sh")))
    output = run(tmp_path, "sh", "-ec", script)
    assert re.search(r"Zeros look like .* in glucose", output)
    assert re.search(r"(?s)Use \w+: ROC AUC.*Use \w+: RMSE", output)
    predictions = pd.read_csv(tmp_path / "my-study/predictions.csv")
    assert list(predictions) == ["patient_id", "predicted", "probability"]
    assert predictions.patient_id.tolist() == pd.read_csv(tmp_path / "new.csv").patient_id.tolist()
    assert "predictions.csv" not in run(tmp_path / "my-study", "git", "ls-files")

    rents, flats = pd.read_csv(tmp_path / "rent-study/predictions.csv"), pd.read_csv(tmp_path / "new_flats.csv")
    true_means = 12 * flats.area + 200 * flats.description.str.contains("garden")
    assert true_means.between(rents.low, rents.high).all()
    assert (rents.predicted - true_means).abs().mean() < 40  # the area alone would leave about 90


def test_the_paper_guide_gives_external_results_by_sex(tmp_path):
    script = "".join(blocks("docs/paper.md", "sh")).replace("cd paper\n", "cd paper\n" + FEWER_TRIALS)
    assert "external rows" in run(tmp_path, "sh", "-ec", script)
    assert {"sex", "external sex"} < set(pd.read_csv(tmp_path / "paper/plots/subgroups.csv").column)
    joined = pd.read_csv(tmp_path / "paper/held_out.csv").merge(pd.read_csv(tmp_path / "early.csv"), on="patient_id")
    assert len(joined) > 1000
    assert (joined.truth == joined.died).all()


def test_the_entries_in_the_manual_run():
    entries = {}
    for page in ("docs/params.md", "docs/paper.md"):
        for block in blocks(page, "yaml"):
            entries |= yaml.safe_load(block)["classifiers"]
    entries["forest"]["n_estimators"] = 5
    study = heldout.compare(
        make_frame(100).rename(columns={"x1": "risk_score"}), "label", classifiers=entries, split={"trials": 2}
    )
    assert sorted(study.leaderboard.index) == ["forest", "published", "tuned_threshold"]


def test_the_python_pages_run(tmp_path):
    script = "".join(
        blocks("docs/python.md", "python")
        + blocks("docs/predictions.md", "python")
        + blocks("docs/report.md", "python")
    )
    output = run(tmp_path, sys.executable, "-c", script, MPLBACKEND="agg")
    assert re.search(r"(?s)Use \w+: ROC AUC.*Use \w+: cost", output)
    assert {"report.html", "calibration.pdf", "model.skops", "study.heldout"} <= {f.name for f in tmp_path.iterdir()}


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
