import json
import re

import pandas as pd
import pytest

from heldout import compare
from heldout.commands.diff import compare as changes_between
from heldout.commands.revisions import Revision
from heldout.inference.pairing import pairing_of
from tests.helpers import edit_params, heldout
from tests.studies import make_frame, make_study, run


def diff(study, *revisions):
    return json.loads(heldout(study, "diff", *revisions, "--json"))


def verdicts(changes):
    return {name: entry["verdict"] for name, entry in changes["classifiers"].items()}


def test_the_empirical_prior_is_better_on_nhanes_at_a_cost(tmp_path):
    study = tmp_path / "study"
    make_study(study, classifiers=["gaussian_nb", "linear_svm"])
    run(study, "dvc", "repro", "score")
    assert "HEAD has no results" in heldout(study, "diff")
    run(study, "git", "add", "--all")
    run(study, "git", "commit", "--message", "Run the study")
    run(study, "dvc", "exp", "run", "-S", "classifiers.gaussian_nb.prior=empirical", "score")

    changes = diff(study)
    assert verdicts(changes) == {"gaussian_nb": "better", "linear_svm": "unchanged"}
    assert changes["params"] == {"classifiers.gaussian_nb.prior": {"old": "uniform", "new": "empirical"}}
    assert changes["warnings"] == []
    entry = changes["classifiers"]["gaussian_nb"]
    assert 0 < entry["low"] < entry["difference"] < entry["high"]
    assert entry["new"] == pytest.approx(
        json.loads((study / "metrics/gaussian_nb.json").read_text())["accuracy"], abs=2e-6
    )
    assert "| classifiers.gaussian_nb.prior | uniform | empirical |" in heldout(
        study / "plots", "diff", "--md", PYTHONPATH=str(study)
    )
    sensitivity = entry["other_metrics"]["sensitivity"]
    assert sensitivity["new"] < sensitivity["old"] - 0.1
    assert "better, but worse on balanced accuracy" in (text := heldout(study, "diff"))
    assert re.search(rf"\nsensitivity +{sensitivity['old']:.4f} +{sensitivity['new']:.4f} .* worse\n", text)
    assert verdicts(diff(study, "workspace", "HEAD"))["gaussian_nb"] == "worse"


def test_a_temporary_experiment_that_drops_a_column_is_paired_by_name(small_study):
    run(small_study, "dvc", "exp", "run", "--temp", "--name", "no-x2", "-S", "+datasets.table.drop=[x2]", "score")
    assert run(small_study, "git", "status", "--porcelain") == ""
    changes = diff(small_study, "HEAD", "no-x2")
    assert (changes["unpaired"], changes["warnings"]) == (None, [])
    entry = changes["classifiers"]["gaussian_nb"]
    assert entry["low"] < entry["difference"] < 0
    assert "'no-x3' is no commit or experiment" in heldout(small_study, "diff", "no-x3", check=False)


def revision(frame, **keys):
    study = compare(frame, "label", classifiers={"nb": {"model": "naive_bayes"}}, **{"split": {"trials": 3}} | keys)
    trials = {key: column.to_numpy(float) for key, column in study.trials.drop(columns="classifier").items()}
    return Revision(
        "side", lambda path: b"", {}, {"nb": trials}, pairing_of(study._table, study._splits, study._results)
    )


@pytest.mark.parametrize(
    ("what", "rows", "keys"),
    [("splits", 200, {"split": {"seed": 1}}), ("labels", 200, {"positive": 0}), ("rows", 199, {})],
)
def test_trials_that_cannot_be_paired_get_no_verdict(what, rows, keys):
    frame = make_frame(200)
    found = changes_between(revision(frame), revision(frame[:rows], **keys))
    assert f"different {what}" in found["unpaired"]
    assert verdicts(found) == {"nb": None}


def test_trials_are_paired_after_a_column_was_transformed(small_study):
    table = small_study / "data/input/table.csv"
    pd.read_csv(table).eval("x2 = x2 ** 2").to_csv(table, index=False)
    edit_params(small_study, {"classifiers.svm": {"model": "linear_svm"}})
    run(small_study, "dvc", "repro", "score")
    found = diff(small_study)
    assert (found["unpaired"], verdicts(found)) == (None, {"gaussian_nb": "cannot tell", "svm": "added"})


def test_results_that_are_out_of_date_are_said_to_be(study):
    edit_params(study, {"classifiers.linear_svm.C": 1})
    assert "The workspace's results are out of date" in heldout(study, "diff")
    assert set(verdicts(diff(study)).values()) == {None}
    run(study, "git", "commit", "--all", "--message", "Forget to run")
    assert [text[:35] for text in diff(study, "HEAD~1", "HEAD")["warnings"]] == ["The results in HEAD are out of date"]


def test_a_clone_without_a_remote_is_up_to_date(finished_study, tmp_path):
    run(tmp_path, "git", "clone", finished_study, "clone")
    changes = diff(tmp_path / "clone")
    assert (changes["warnings"], set(verdicts(changes).values())) == ([], {"unchanged"})
