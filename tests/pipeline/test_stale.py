"""No result outlives what it was made from, under real `dvc` commands."""

import json
import shutil

import pandas as pd
import pytest

from tests.helpers import assert_up_to_date, commit, edit_params, heldout, metrics_of, stages_run
from tests.studies import run

OWN = """
from sklearn.base import BaseEstimator, ClassifierMixin
import numpy as np

class Cut(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        from {module} import COLUMN
        {meanwhile}
        self.classes_, self.column_ = np.unique(y), COLUMN
        return self

    def decision_function(self, X):
        return X[:, self.column_]

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)
"""


def score(study, **options):
    return run(study, "dvc", "repro", "score", **options)


def diff(study, *revisions):
    return json.loads(heldout(study, "diff", *revisions, "--json"))


def assert_out_of_date(changes, cause):
    assert any("out of date" in warning and cause in warning for warning in changes["warnings"]), changes["warnings"]
    assert "unchanged" not in {entry["verdict"] for entry in changes["classifiers"].values()}


def add_own_classifier(study, module="settings", meanwhile=""):
    (study / "mine.py").write_text(OWN.format(module=module, meanwhile=meanwhile))
    (study / "settings.py").write_text("COLUMN = 0\n")
    edit_params(study, {"classifiers.own": {"model": "mine.Cut"}})


def shorten_table(study):
    table = study / "data/input/table.csv"
    pd.read_csv(table)[:500].to_csv(table, index=False)


def install(folder, package, version, source=""):
    """A stand-in for an installed package, in a folder that goes on PYTHONPATH."""
    shutil.rmtree(folder, ignore_errors=True)
    info = folder / f"{package.replace('-', '_')}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n")
    if source:
        (folder / f"{package}.py").write_text(source)
        (info / "top_level.txt").write_text(package)
    return {"PYTHONPATH": str(folder)}


def test_1_edited_to_1_point_0_is_a_change(small_study):
    tree = {"model": "sklearn.tree.DecisionTreeClassifier", "max_depth": 2, "max_features": 1}
    edit_params(small_study, {"classifiers.tree": tree})
    score(small_study)
    commit(small_study)
    one_feature = metrics_of(small_study, "tree")

    edit_params(small_study, {"classifiers.tree.max_features": 1.0})
    changes = diff(small_study)
    assert list(changes["params"]) == ["classifiers.tree.max_features"]
    assert_out_of_date(changes, "params.yaml")
    assert stages_run(score(small_study)) == ["configure", "train@tree", "score"]
    assert metrics_of(small_study, "tree")["roc_auc"] > one_feature["roc_auc"]


def test_another_scikit_learn_is_refused_with_both_ways_out(small_study, tmp_path):
    other = install(tmp_path / "site", "scikit-learn", "0.1")
    for refusal in (
        run(small_study, "dvc", "repro", check=False, **other),
        heldout(small_study, "run", "score", check=False, **other),
        heldout(small_study, "predict", "data/input/table.csv", check=False, **other),
    ):
        assert "has 0.1. Run `pip install -r requirements.txt`" in refusal
        assert "`heldout upgrade`" in refusal
    assert not (small_study / "plots/report.html").exists()


def test_a_classifiers_own_package_is_pinned_and_its_upgrade_retrains(small_study, tmp_path):
    def version(number, column):
        return install(
            tmp_path / "site", "cutter", number, f"COLUMN = {column}" + OWN.format(module="cutter", meanwhile="")
        )

    edit_params(small_study, {"classifiers.cut": {"model": "cutter.Cut"}})
    first = version("1.0", 0)
    run(small_study, "dvc", "repro", **first)
    assert "cutter==1.0" in (small_study / "requirements.txt").read_text().split()
    assert_up_to_date(small_study)
    before = metrics_of(small_study, "cut")

    second = version("2.0", 1)
    assert "pinned to cutter 1.0" in heldout(small_study, "run", check=False, **second)
    heldout(small_study, "upgrade", **second)
    assert_out_of_date(diff(small_study), "cutter")
    assert stages_run(score(small_study, **second)) == ["configure", "train@cut", "score"]
    assert metrics_of(small_study, "cut")["roc_auc"] > before["roc_auc"]


def test_a_module_that_a_users_classifier_imports_is_watched_until_it_is_gone(small_study):
    add_own_classifier(small_study)
    run(small_study, "dvc", "repro")
    assert_up_to_date(small_study)
    commit(small_study)
    before = metrics_of(small_study, "own")

    (small_study / "settings.py").write_text("COLUMN = 1  # edited\n")
    assert_out_of_date(diff(small_study), "settings.py")
    assert [name for name in stages_run(score(small_study)) if "@" in name] == ["train@own"]
    assert metrics_of(small_study, "own")["roc_auc"] > before["roc_auc"]

    edit_params(small_study, {"classifiers.own": None})
    for name in ("mine.py", "settings.py"):
        (small_study / name).unlink()
    assert "use heldout run" in run(small_study, "dvc", "repro", check=False)
    heldout(small_study, "run")
    assert_up_to_date(small_study)
    assert "modules" not in (small_study / "dvc.yaml").read_text() + (small_study / "dvc.lock").read_text()


@pytest.mark.parametrize(
    "edit",
    [
        "open('settings.py', 'a').write('# edited')",
        "import pathlib; p = pathlib.Path('params.yaml'); p.write_text(p.read_text().replace('seed: 0', 'seed: 1'))",
    ],
    ids=["module", "params"],
)
def test_an_edit_during_a_stage_fails_it(small_study, edit):
    add_own_classifier(small_study, meanwhile=edit)
    assert "train@own changed after this run began" in score(small_study, check=False, LOKY_MAX_CPU_COUNT="1")
    assert "train@own" not in (small_study / "dvc.lock").read_text()


def test_a_table_committed_without_a_run_or_replaced_in_a_clone_is_not_unchanged(small_study, tmp_path):
    clone = tmp_path / "clone"
    run(tmp_path, "git", "clone", small_study, clone)
    assert diff(clone)["warnings"] == []
    shorten_table(small_study)
    shutil.copy(small_study / "data/input/table.csv", clone / "data/input")
    assert_out_of_date(diff(clone), "table.csv")

    run(small_study, "dvc", "add", "data/input/table.csv")
    commit(small_study, "Forget to run")
    assert_out_of_date(diff(small_study, "HEAD~1", "HEAD"), "table.csv")


def test_a_checkout_never_leaves_another_commits_table_in_use(small_study):
    table, hook = small_study / "data/input/table.csv", small_study / ".git/hooks/post-checkout"
    whole = table.read_bytes()
    run(small_study, "git", "branch", "whole")
    run(small_study, "git", "checkout", "-b", "short")
    shorten_table(small_study)
    score(small_study)
    commit(small_study)
    run(small_study, "git", "checkout", "whole")
    assert table.read_bytes() == whole

    run(small_study, "git", "checkout", "short")
    hook.unlink()  # as in a clone
    run(small_study, "git", "checkout", "whole")
    assert "another commit's version" in heldout(small_study, "predict", "gaussian_nb", table, check=False)
    assert "another commit's version" in score(small_study, check=False)
    assert run(small_study, "git", "status", "--porcelain") == ""
    run(small_study, "dvc", "checkout", "data/input/table.csv.dvc")
    score(small_study)
    assert run(small_study, "git", "status", "--porcelain") == ""


def test_a_comment_or_a_merge_key_changes_nothing(small_study):
    params = small_study / "params.yaml"
    params.write_text(params.read_text().replace("    density: normal\n", "    <<: {density: normal}  # merged\n"))
    changes = diff(small_study)
    assert (changes["params"], changes["warnings"]) == ({}, [])
    assert stages_run(score(small_study)) == ["configure"]


def test_a_file_that_the_user_added_to_the_deps_counts_too(small_study):
    pipeline, weights = small_study / "dvc.yaml", small_study / "weights.cfg"
    weights.write_text("1")
    pipeline.write_text(pipeline.read_text().replace("      deps:\n", "      deps:\n        - weights.cfg\n"))
    score(small_study)
    commit(small_study)
    weights.write_text("2")
    assert_out_of_date(diff(small_study), "weights.cfg")


def test_an_edit_that_was_never_added_does_not_cross_branches(small_study):
    table = small_study / "data/input/table.csv"
    run(small_study, "git", "branch", "whole")
    shorten_table(small_study)
    run(small_study, "dvc", "add", table)
    commit(small_study)
    edited = table.read_text() + table.read_text().splitlines(keepends=True)[5]
    table.write_text(edited)

    run(small_study, "git", "checkout", "whole")
    assert "was edited on another commit" in score(small_study, check=False)
    assert (table.read_text(), run(small_study, "git", "status", "--porcelain")) == (edited, "")
    run(small_study, "git", "checkout", "-")
    assert "501 rows" in score(small_study)
