"""The manual's commands and snippets run as written."""

import re
import shutil
import sys

import pandas as pd
import yaml

import heldout
from tests.studies import ROOT, make_frame, run

FEWER_TRIALS = "sed -i 's/trials: 20/trials: 3/' params.yaml\n"


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())


def test_the_guide_leads_from_a_file_to_predictions_and_a_clone(tmp_path):
    # Fewer trials than a reader gets, and otherwise the same.
    script = "".join(blocks("docs/your-table.md", "sh")).replace("cd my-study\n", "cd my-study\n" + FEWER_TRIALS)
    output = run(tmp_path, "sh", "-ec", script)
    for said in ["Zeros look like gaps in glucose", "leads on ROC AUC", "['negative' 'positive']", "train@rule"]:
        assert said in output
    predictions = pd.read_csv(tmp_path / "my-study/predictions.csv")
    assert list(predictions) == ["patient_id", "predicted", "probability"]
    assert predictions.patient_id.tolist() == pd.read_csv(tmp_path / "new.csv").patient_id.tolist()
    assert "predictions.csv" not in run(tmp_path / "my-study", "git", "ls-files")

    run(tmp_path, "git", "clone", "my-study", "far/away")
    run(tmp_path / "far/away", "dvc", "pull", "--allow-missing")
    assert (tmp_path / "far/away/data/input/clinic.csv").read_bytes() == (tmp_path / "clinic.csv").read_bytes()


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
    study = heldout.compare(make_frame(100), "label", classifiers=entries, split={"trials": 2})
    assert sorted(study.leaderboard.index) == ["forest", "tuned_threshold"]


def test_the_python_page_runs(tmp_path):
    assert "leads on ROC AUC" in run(tmp_path, sys.executable, "-c", "".join(blocks("docs/python.md", "python")))
    assert (tmp_path / "report.html").exists()


def test_the_one_line_metric_reaches_params_tuning_and_every_table(tmp_path):
    [line] = blocks("docs/architecture.md", "python")
    shutil.copytree(ROOT / "heldout", tmp_path / "heldout")
    metrics = tmp_path / "heldout/evaluation/metrics.py"
    metrics.write_text(re.sub(r"(?m)^METRICS\b.*\{\n", lambda start: start[0] + line, metrics.read_text()))
    make_frame(200).to_csv(tmp_path / "t.csv", index=False)
    script = """
import heldout
tuned = {"model": "naive_bayes", "tune": {"prior": ["uniform", "empirical"]}}
study = heldout.compare("t.csv", "label", classifiers={"nb": tuned}, score={"metric": "error_rate"})
study.report()
assert abs(study.leaderboard.error_rate_low + study.leaderboard.accuracy_high - 1).max() < 1e-3
assert "error_rate" in study.trials and "error_rate" in set(study.comparisons.metric)
print(study.verdict)
"""
    assert run(tmp_path, sys.executable, "-c", script).startswith("nb has error rate")
