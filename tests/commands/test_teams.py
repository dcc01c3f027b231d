"""docs/teams.md runs as written, and what it promises holds."""

import re
import shutil

import pandas as pd
import pytest
import yaml

from tests.helpers import assert_up_to_date, commit, edit_params, heldout
from tests.studies import ROOT, changes, run, verdicts

# One quick model and few trials, and otherwise what a reader gets.
LIGHTER = """python - <<'END'
import re
params = open("params.yaml").read().replace("trials: auto", "trials: 5")
params = re.sub(r"(?s)(classifiers:\\n).*?\\n\\n", r"\\1  nb:\\n    model: naive_bayes\\n\\n", params)
open("params.yaml", "w").write(params)
END
"""


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The study that the page leaves, and all that its commands printed."""
    folder = tmp_path_factory.mktemp("teams")
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/teams.md").read_text()))
    script = re.sub("dvc (repro|exp run)", r"\g<0> score", script)  # the report is drawn only at the end
    said = run(folder, "sh", "-ec", script.replace("cd team-study\n", "cd team-study\n" + LIGHTER))
    return folder / "team-study", said


def test_the_page_leads_through_a_feature_stage_and_a_merge_without_conflicts(followed, tmp_path):
    study, said = followed
    assert "CONFLICT" not in said
    assert re.search(r"\nnb .* (better|cannot tell|equivalent)", said)
    assert len(pd.read_csv(study / "predictions.csv")) == 20
    assert run(study, "git", "status", "--porcelain") == ""
    assert_up_to_date(study)
    assert verdicts(changes(study, "HEAD^2", "HEAD")) == {"nb": "unchanged", "rule": "worse"}
    assert verdicts(changes(study, "HEAD^1", "HEAD"))["rule"] == "unchanged"

    refusal = heldout(study, "predict", "../new.csv", check=False)
    assert "has no column 'bmi'" in refusal
    assert "made by the stage `features`" in refusal
    assert "empty" not in refusal

    # The workflow's command, in a clone that has no data.
    step = yaml.safe_load((study / ".github/workflows/results.yml").read_text())["jobs"]["diff"]["steps"][-1]
    assert step["env"]["BASE"] == "${{ github.event.pull_request.base.sha }}"
    run(tmp_path, "git", "clone", study, "clone")
    summary = tmp_path / "summary.md"
    run(tmp_path / "clone", "sh", "-ec", step["run"], BASE="HEAD^2", BRANCH="HEAD", GITHUB_STEP_SUMMARY=str(summary))
    assert "| classifiers.rule.feature | - | height |" in summary.read_text()
    assert "out of date" not in summary.read_text()

    # An edit to the stage's script, or to its command, that was committed without a run.
    for name, before, after, named in [
        ("src/features.py", "round(1)", "round(0)", "src/features.py"),
        ("dvc.yaml", "python src/features.py", "python -O src/features.py", "the stage features"),
    ]:
        edited = shutil.copytree(study, tmp_path / named.replace("/", " "))
        (edited / name).write_text((edited / name).read_text().replace(before, after))
        commit(edited, "Forget to run")
        assert f"{named} was committed without" in changes(edited, "HEAD~1", "HEAD")["warnings"][0]
    assert "the stage features has changed" in heldout(edited, "predict", "nb", "new_features.csv", check=False)

    # The stage alone was run, and the study was not.
    pipeline = edited / "dvc.yaml"
    pipeline.write_text(pipeline.read_text().replace("python -O src/features.py", "cp"))
    run(edited, "dvc", "repro", "features")
    commit(edited, "Run only the features")
    assert "data/input/features.csv was committed without" in changes(edited, "HEAD", "HEAD")["warnings"][0]


def test_a_clone_that_lacks_the_merge_setting_gets_through_its_conflicts_with_one_run(small_study):
    study = small_study
    run(study, "git", "config", "--unset", "merge.heldout.driver")
    for branch, change in [("one", {"score.threshold": 0.3}), ("two", {"classifiers.gaussian_nb.prior": "empirical"})]:
        run(study, "git", "checkout", "-b", branch, *(["HEAD~1"] if branch == "two" else []))
        edit_params(study, change)
        run(study, "dvc", "repro", "score")
        commit(study)
    assert "Merge conflict in dvc.lock" in run(study, "git", "merge", "one", check=False)
    heldout(study, "run", "score")
    commit(study, "Merge")
    assert run(study, "git", "grep", "<<<<<<<", check=False) == ""
    assert changes(study)["warnings"] == []
