import re
import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import yaml

from heldout.commands.init import PIPELINE_FILES
from tests.helpers import edit_params, heldout
from tests.studies import ROOT, make_frame, outputs, run


@pytest.fixture
def clinic(tmp_path):
    frame = make_frame(200, features=3).set_axis(["pulse: rest", "sugar", "mass", "label"], axis=1)
    frame["sugar"] = (frame.sugar + 200).round(3)
    frame.loc[::10, "sugar"] = 0
    frame = frame.assign(ward=np.resize(["a", "b", ""], 200), subject=np.arange(200) // 2)
    frame["true"] = frame.pop("label").map({0: "no", 1: "yes"})
    frame.to_csv(tmp_path / "My clinic (2024).CSV", index=False)
    return tmp_path / "My clinic (2024).CSV"


def test_init_says_what_it_understood_and_keeps_rows_out_of_git(clinic, tmp_path):
    nobody = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
    study, original = tmp_path / "a study", clinic.read_bytes()
    options = "--label", "TRUE", "--group", "5", "--drop", "pulse: rest", "--set", "missing_markers=[-1, '?']"
    said = heldout(ROOT, "init", study, "--data", clinic, *options, **nobody)
    assert re.search(r"ward +2 categories +66", said)
    for part in ["200 rows", "The positive class is yes", "look like gaps in sugar (20)"]:
        assert part in said
    assert yaml.safe_load((study / "params.yaml").read_text())["datasets"]["my_clinic_2024"] == {
        "source": "data/input/my_clinic_2024.CSV",
        "label": "true",
        "zero_is_missing": [],
        "drop": ["pulse: rest"],
        "group": "subject",
        "missing_markers": [-1, "?"],
    }
    assert run(study, "git", "status", "--porcelain") == ""
    assert clinic.read_bytes() == original

    edit_params(study, {"split.trials": 2})
    run(study, "dvc", "repro")
    shutil.copy(clinic, study)
    heldout(study, "export", "gaussian_nb", "model.skops")
    run(study, "git", "add", "--all")
    tracked = run(study, "git", "ls-files").splitlines()
    assert [name for name in tracked if name.startswith("data/")] == [
        "data/input/README.md",
        "data/input/my_clinic_2024.CSV.dvc",
    ]
    assert "metrics/random_forest.json" in tracked
    value = original.splitlines()[2].split(b",")[2]
    assert not any(name.endswith(".skops") or b"," + value + b"," in (study / name).read_bytes() for name in tracked)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "ture"], "--label is 'ture', but .* Did you mean 'true'"),
        (["--label", "mass"], "looks continuous"),
        (["--label", "true", "--set", "heder=true"], "Did you mean 'header'"),
        ([], "--data needs --label"),
    ],
)
def test_bad_options_leave_nothing_behind(clinic, tmp_path, options, message):
    assert re.search(message, heldout(ROOT, "init", tmp_path / "a/b", "--data", clinic, *options, check=False))
    assert list(tmp_path.iterdir()) == [clinic]


def test_git_takes_the_dvc_file_of_any_table_and_no_other_table(finished_study):
    tables = [f"data/input/t.{suffix}" for suffix in ("xlsx", "XLS", "csv.gz", "json")]
    ignored = [*tables, "plots/predictions.csv", "new.xlsx"]
    assert run(finished_study, "git", "check-ignore", *ignored, *(f"{t}.dvc" for t in tables)).split() == ignored


def test_a_failure_halfway_leaves_nothing_behind(tmp_path):
    (tmp_path / "empty").mkdir()
    for folder in ("a/b", "empty"):
        assert "git is not installed" in heldout(ROOT, "init", tmp_path / folder, check=False, PATH="/nowhere")
    assert list(tmp_path.rglob("*")) == [tmp_path / "empty"]


def test_init_never_overwrites(clinic, tmp_path):
    for target in (tmp_path, clinic):
        assert "never overwrites" in heldout(ROOT, "init", target, check=False)
    assert list(tmp_path.iterdir()) == [clinic]


def test_a_queued_grid_runs_on_a_users_table(study):
    run(study, "dvc", "exp", "run", "--queue", "-S", "classifiers.linear_svm.C=0.001,1")
    run(study, "dvc", "exp", "run", "--run-all")
    names = run(study, "dvc", "exp", "list", "--name-only").split()
    assert len(names) == 2
    assert len({run(study, "dvc", "exp", "diff", "HEAD", name, "--json") for name in names}) == 2
    assert all("linear_svm.C" in heldout(study, "diff", "HEAD", name) for name in names)


def test_a_clone_gives_the_same_bytes_after_a_pull(study, tmp_path):
    run(study, "dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf")
    run(study, "dvc", "push")
    run(study, "git", "commit", "--all", "--message", "Add a remote")
    run(tmp_path, "git", "clone", study, "clone")
    run(tmp_path / "clone", "dvc", "pull")
    run(tmp_path / "clone", "dvc", "repro", "-f")
    assert outputs(tmp_path / "clone") == outputs(study)


def test_the_wheel_carries_the_pipeline_and_a_study_runs_its_own_copy(tmp_path):
    carried = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert set(carried["force-include"]) == set(PIPELINE_FILES)
    run(ROOT, sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path)
    site = tmp_path / "site"
    run(
        tmp_path,
        "uv",
        "pip",
        "install",
        "--offline",
        "--no-cache",
        "--no-deps",
        "--python",
        sys.executable,
        "--target",
        site,
        *tmp_path.glob("*.whl"),
    )

    make_frame(60).to_csv(tmp_path / "t.csv", index=False)
    installed, study = {"PYTHONPATH": str(site)}, tmp_path / "study"
    run(tmp_path, site / "bin/heldout", "init", "study", "--data", "t.csv", "--label", "label", **installed)
    heldout(ROOT, "init", tmp_path / "twin", "--data", tmp_path / "t.csv", "--label", "label")
    ours, twins = (
        run(folder, "git", "ls-files", "--stage", "--", ":!README.md") for folder in (study, tmp_path / "twin")
    )
    assert ours == twins

    (site / "heldout/models/naive_bayes.py").write_text("raise RuntimeError('not the copy in the study')")
    edit_params(study, {"split.trials": 2, "classifiers": {"nb": {"model": "naive_bayes"}}})
    run(study, "dvc", "repro", **installed)
    assert "predicted" in run(study / "data", site / "bin/heldout", "predict", "nb", Path("input/t.csv"), **installed)
