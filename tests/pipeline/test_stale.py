"""No result outlives what it was made from, under real `dvc` commands."""

import functools
import http.server
import shutil
import threading

import pandas as pd
import pytest

from tests.helpers import assert_up_to_date, commit, edit_params, heldout, metrics_of, stages_run
from tests.pipeline.packages import install
from tests.studies import changes, run, verdicts

CUT = """
from pathlib import Path
from sklearn.base import BaseEstimator, ClassifierMixin
import numpy as np

class Cut(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        {choose_column}
        self.classes_, self.column_ = np.unique(y), column
        return self

    def decision_function(self, X):
        return X[:, self.column_]

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 0).astype(int)]
"""


def repro(study, stage="score", **options):
    return run(study, "dvc", "repro", stage, **options)


def assert_out_of_date(found, cause):
    assert any("out of date" in warning and cause in warning for warning in found["warnings"]), found["warnings"]
    assert "unchanged" not in verdicts(found).values()


def shorten_table(study):
    table = study / "data/input/table.csv"
    pd.read_csv(table)[:500].to_csv(table, index=False)


def test_a_data_file_of_the_users_code_and_a_float_in_place_of_an_int_are_changes(small_study):
    """The module has the name of one in the standard library."""
    study, module, data = small_study, small_study / "src/profile.py", small_study / "src/column.cfg"
    module.write_text(CUT.format(choose_column="column = int(Path(__file__).with_name('column.cfg').read_text())"))
    data.write_text("0")
    tree = {"model": "sklearn.tree.DecisionTreeClassifier", "max_depth": 2, "max_features": 1}
    edit_params(study, {"classifiers.tree": tree, "classifiers.own": {"model": "profile.Cut"}})
    pipeline = (study / "dvc.yaml").read_bytes()
    repro(study)
    commit(study)
    before = {name: metrics_of(study, name)["roc_auc"] for name in ("tree", "own")}

    data.write_text("1")
    assert_out_of_date(changes(study), "src/column.cfg")
    edit_params(study, {"classifiers.tree.max_features": 1.0})
    assert list(changes(study)["params"]) == ["classifiers.tree.max_features"]
    assert_out_of_date(changes(study), "params.yaml")
    assert sorted(stages_run(repro(study))) == ["configure", "score", "train@own", "train@tree"]
    assert all(metrics_of(study, name)["roc_auc"] > score for name, score in before.items())
    assert (study / "dvc.yaml").read_bytes() == pipeline

    module.unlink()
    assert_out_of_date(changes(study), "src/profile.py")
    edit_params(study, {"classifiers.own": None})
    assert stages_run(repro(study, "configure")) == ["configure"]


def test_another_scikit_learn_is_refused_with_both_ways_out(small_study, tmp_path):
    install(tmp_path / "site", "scikit-learn", "0.1")
    other = {"PYTHONPATH": str(tmp_path / "site")}
    for refusal in (
        run(small_study, "dvc", "repro", check=False, **other),
        heldout(small_study, "run", "score", check=False, **other),
        heldout(small_study, "predict", "data/input/table.csv", check=False, **other),
    ):
        assert "has 0.1. Run `pip install -r requirements.txt`" in refusal
        assert "`heldout upgrade`" in refusal
    assert not (small_study / "plots/report.html").exists()


def test_a_models_package_is_pinned_and_an_upgrade_of_its_dependency_retrains(small_study, tmp_path):
    site = tmp_path / "site"
    path = {"PYTHONPATH": str(site)}
    install(site, "cutter", "1.0", CUT.format(choose_column="from chooser import column"), requires=["chooser"])
    install(site, "chooser", "1.0", "column = 0")
    edit_params(small_study, {"classifiers.cut": {"model": "cutter.Cut"}})
    run(small_study, "dvc", "repro", **path)
    assert {"cutter==1.0", "chooser==1.0"} <= set((small_study / "requirements.txt").read_text().split())
    assert_up_to_date(small_study)
    before = metrics_of(small_study, "cut")

    install(site, "chooser", "2.0", "column = 1  # better")
    assert "pinned to chooser 1.0" in heldout(small_study, "run", check=False, **path)
    heldout(small_study, "upgrade", **path)
    assert_out_of_date(changes(small_study), "chooser")
    assert stages_run(repro(small_study, **path)) == ["configure", "train@cut", "score"]
    assert metrics_of(small_study, "cut")["roc_auc"] > before["roc_auc"]


@pytest.mark.parametrize(
    "edit",
    [
        "Path('src/notes.md').write_text('edited')",
        "p = Path('params.yaml'); p.write_text(p.read_text().replace('seed: 0', 'seed: 1'))",
    ],
    ids=["code", "params"],
)
def test_an_edit_during_a_stage_fails_it(small_study, edit):
    (small_study / "src/mine.py").write_text(CUT.format(choose_column=f"column = 0; {edit}"))
    edit_params(small_study, {"classifiers.own": {"model": "mine.Cut"}})
    assert "train@own changed after this run began" in repro(small_study, check=False)
    assert "train@own" not in (small_study / "dvc.lock").read_text()


def test_a_table_committed_without_a_run_or_replaced_in_a_clone_is_not_unchanged(small_study, tmp_path):
    clone = tmp_path / "clone"
    run(tmp_path, "git", "clone", small_study, clone)
    assert (changes(clone)["warnings"], verdicts(changes(clone))) == ([], {"gaussian_nb": "unchanged"})
    shorten_table(small_study)
    shutil.copy(small_study / "data/input/table.csv", clone / "data/input")
    assert_out_of_date(changes(clone), "table.csv")

    run(small_study, "dvc", "add", "data/input/table.csv")
    commit(small_study, "Forget to run")
    assert_out_of_date(changes(small_study, "HEAD~1", "HEAD"), "table.csv")


def test_a_checkout_never_leaves_another_commits_table_in_use(small_study):
    table, hook = small_study / "data/input/table.csv", small_study / ".git/hooks/post-checkout"
    whole = table.read_bytes()
    run(small_study, "git", "branch", "whole")
    run(small_study, "git", "checkout", "-b", "short")
    shorten_table(small_study)
    repro(small_study, "download")
    assert (small_study / "data/raw/source").read_bytes() == table.read_bytes() != whole
    commit(small_study, "dvc: shorten the table")
    run(small_study, "git", "checkout", "whole")
    assert table.read_bytes() == whole

    run(small_study, "git", "checkout", "short")
    hook.unlink()  # as in a clone
    run(small_study, "git", "checkout", "whole")
    assert "another commit's version" in heldout(small_study, "predict", "gaussian_nb", table, check=False)
    assert "another commit's version" in repro(small_study, check=False)
    assert run(small_study, "git", "status", "--porcelain") == ""
    run(small_study, "dvc", "checkout", "data/input/table.csv.dvc")
    repro(small_study)
    assert run(small_study, "git", "status", "--porcelain") == ""


def test_an_edit_that_was_never_added_does_not_cross_branches(small_study):
    table = small_study / "data/input/table.csv"
    run(small_study, "git", "branch", "whole")
    shorten_table(small_study)
    run(small_study, "dvc", "add", table)
    commit(small_study)
    edited = table.read_text() + table.read_text().splitlines(keepends=True)[5]
    table.write_text(edited)

    run(small_study, "git", "checkout", "whole")
    assert "was edited on another commit" in repro(small_study, check=False)
    assert (table.read_text(), run(small_study, "git", "status", "--porcelain")) == (edited, "")
    run(small_study, "git", "checkout", "-")
    assert "501 rows" in repro(small_study, "prepare")


def test_a_comment_or_a_merge_key_changes_nothing(small_study):
    params = small_study / "params.yaml"
    params.write_text(params.read_text().replace("    density: normal\n", "    <<: {density: normal}  # merged\n"))
    found = changes(small_study)
    assert (found["params"], found["warnings"]) == ({}, [])
    assert stages_run(repro(small_study)) == ["configure"]


def test_a_file_or_folder_that_the_user_added_to_the_deps_counts_too(small_study):
    pipeline, files = small_study / "dvc.yaml", [small_study / "weights.cfg", small_study / "settings/a/b.cfg"]
    files[1].parent.mkdir(parents=True)
    for file in [*files, small_study / "settings/a.cfg"]:
        file.write_text("1")
    added = "      deps:\n        - weights.cfg\n        - settings\n"
    pipeline.write_text(pipeline.read_text().replace("      deps:\n", added))
    repro(small_study)
    commit(small_study)
    assert changes(small_study)["warnings"] == []
    for file, name in zip(files, ["weights.cfg", "settings"], strict=True):
        file.write_text("2")
        assert_out_of_date(changes(small_study), name)
        commit(small_study, "Forget to run")
        assert_out_of_date(changes(small_study, "HEAD", "HEAD"), name)
        file.write_text("1")


def test_a_clone_does_not_predict_from_a_url_whose_table_has_changed(small_study, tmp_path):
    table = shutil.copy(small_study / "data/input/table.csv", tmp_path / "table.csv")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            edit_params(small_study, {"datasets.table.source": f"http://127.0.0.1:{server.server_port}/table.csv"})
            repro(small_study)
            commit(small_study)
            run(tmp_path, "git", "clone", small_study, "clone")
            studied = heldout(tmp_path / "clone", "predict", small_study / "data/input/table.csv")
            pd.read_csv(table)[:500].to_csv(table, index=False)
            assert "has changed since the study was run" in heldout(tmp_path / "clone", "predict", table, check=False)
            assert heldout(small_study, "predict", small_study / "data/input/table.csv") == studied
        finally:
            server.shutdown()
