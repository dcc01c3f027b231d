import re
import shlex
import shutil
import sys

import numpy as np
import pytest
import sklearn
import yaml

from tests.helpers import edit_params, heldout
from tests.studies import ROOT, changes, drifting_frame, make_frame, run, verdicts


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
    options = "--label", "TRUE", "--group", "5", "--drop", "pulse: rest", "--set", "missing_markers=[-1, ?, *]"
    said = heldout(ROOT, "init", study, "--data", clinic, *options, **nobody)
    assert re.search(r"ward +2 categories +66", said)
    for part in ["200 rows", "positive class is yes", "look like gaps in sugar (20)"]:
        assert part in said
    assert yaml.safe_load((study / "params.yaml").read_text())["datasets"]["my_clinic_2024"] == {
        "source": "data/input/my_clinic_2024.CSV",
        "label": "true",
        "zero_is_missing": [],
        "drop": ["pulse: rest"],
        "group": "subject",
        "missing_markers": [-1, "?", "*"],
    }
    assert run(study, "git", "status", "--porcelain") == ""
    assert clinic.read_bytes() == original

    edit_params(study, {"split.trials": 2, "classifiers": {"nb": {"model": "naive_bayes"}}})
    run(study, "dvc", "repro")
    shutil.copy(clinic, study)
    heldout(study, "export", "model.skops")
    run(study, "git", "add", "--all")
    tracked = run(study, "git", "ls-files").splitlines()
    assert [name for name in tracked if name.startswith("data/")] == ["data/input/my_clinic_2024.CSV.dvc"]
    assert "metrics/nb.json" in tracked
    assert {path.relative_to(study).as_posix() for path in study.glob("plots/**/*.csv")} <= set(tracked)
    assert len(tracked) < 45
    value = original.splitlines()[2].split(b",")[2]
    assert not any(name.endswith(".skops") or b"," + value + b"," in (study / name).read_bytes() for name in tracked)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "ture"], "--label is 'ture', but .* Did you mean 'true'"),
        (["--label", "mass", "--set", "task=classification"], "--label"),
        (["--label", "true", "--set", "heder=true"], "Did you mean 'header'"),
        ([], "--data needs --label"),
    ],
)
def test_bad_options_leave_nothing_behind(clinic, tmp_path, options, message):
    assert re.search(message, heldout(ROOT, "init", tmp_path / "a/b", "--data", clinic, *options, check=False))
    assert list(tmp_path.iterdir()) == [clinic]


def test_git_takes_the_dvc_file_of_any_table_and_no_other_table(small_study):
    tables = [f"data/input/t.{suffix}" for suffix in ("xlsx", "XLS", "csv.gz", "json")]
    ignored = [
        *tables,
        "plots/predictions.csv",
        "new.xlsx",
        "rows.json",
        "rows.zip",
        "a/rows.JSONL",
        "rows.dta",
        "model.pkl",
    ]
    assert run(small_study, "git", "check-ignore", *ignored, *(f"{t}.dvc" for t in tables)).split() == ignored


def test_a_failure_halfway_leaves_nothing_behind(tmp_path):
    (tmp_path / "empty").mkdir()
    for folder in ("a/b", "empty"):
        assert "git is not installed" in heldout(ROOT, "init", tmp_path / folder, check=False, PATH="/nowhere")
    assert list(tmp_path.rglob("*")) == [tmp_path / "empty"]


def test_init_never_overwrites(clinic, tmp_path):
    for target in (tmp_path, clinic):
        assert "never overwrites" in heldout(ROOT, "init", target, check=False)
    assert list(tmp_path.iterdir()) == [clinic]


def test_a_queued_grid_runs_on_a_users_table(small_study):
    study = small_study
    run(study, "dvc", "exp", "run", "--queue", "-S", "classifiers.gaussian_nb.prior=uniform,empirical", "score")
    run(study, "dvc", "exp", "run", "--run-all")
    names = run(study, "dvc", "exp", "list", "--name-only").split()
    assert len(names) == 2
    found = [verdicts(changes(study, "HEAD", name))["gaussian_nb"] for name in names]
    assert None not in found
    assert found.count("unchanged") == 1


def test_a_global_ignore_file_does_not_keep_the_wheel_from_a_clone(clinic, tmp_path):
    (tmp_path / "ignore").write_text("wheels/\n*.whl\n*.lock\n")
    (tmp_path / "config").write_text(f"[core]\nexcludesFile = {tmp_path / 'ignore'}\n")
    picky = {"GIT_CONFIG_GLOBAL": str(tmp_path / "config")}
    heldout(tmp_path, "init", "study", "--data", clinic, "--label", "true", **picky)
    assert "wheels/heldout-" in run(tmp_path / "study", "git", "ls-files")
    later = "wheels/heldout-9.whl", "dvc.lock", "other.lock"
    assert run(tmp_path / "study", "git", "check-ignore", *later, **picky).split() == ["other.lock"]


def test_init_stops_with_the_question_and_takes_either_answer_as_printed(tmp_path):
    drifting_frame().to_csv(tmp_path / "t.csv", index=False)
    command = "init", "study", "--data", "t.csv", "--label", "label"
    answers = re.findall(r"add `(--set .*?)`", heldout(tmp_path, *command, check=False))
    assert answers == ["--set independent=true", "--set independent=false"]
    assert not (tmp_path / "study").exists()
    heldout(tmp_path, *command, *shlex.split(answers[1]))
    assert yaml.safe_load((tmp_path / "study/params.yaml").read_text())["datasets"]["t"]["independent"] is False


def test_set_task_makes_a_study_of_whole_numbers_a_regression(tmp_path):
    make_frame(150, classes=5).to_csv(tmp_path / "t.csv", index=False)
    heldout(tmp_path, "init", "study", "--data", "t.csv", "--label", "label", "--set", "task=regression")
    assert "regressors" in yaml.safe_load((tmp_path / "study/params.yaml").read_text())
    assert "foreach: ${regressors}" in (tmp_path / "study/dvc.yaml").read_text()


def test_a_study_is_the_same_whichever_way_heldout_was_installed(tmp_path):
    """From this checkout, from a wheel built of it, or from the wheel that a study carries."""

    def study_by(wheel, name):
        site = tmp_path / f"site_{name}"
        installer = [sys.executable, "-m", "uv", "pip", "install", "--offline", "--no-cache", "--no-deps"]
        run(tmp_path, *installer, "--python", sys.executable, "--target", site, wheel)
        where = run(tmp_path, sys.executable, "-c", "import heldout; print(heldout.__file__)", PYTHONPATH=str(site))
        assert where.startswith(str(site))
        run(tmp_path, site / "bin/heldout", "init", f"{name}/study", *options, PYTHONPATH=str(site))
        return run(tmp_path / name / "study", "git", "ls-files", "--stage")

    make_frame(60).to_csv(tmp_path / "t.csv", index=False)
    options = "--data", "t.csv", "--label", "label"
    heldout(tmp_path, "init", "checkout/study", *options)
    run(ROOT, sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path)
    expected = run(tmp_path / "checkout/study", "git", "ls-files", "--stage")
    assert study_by(*tmp_path.glob("*.whl"), "built") == expected
    assert study_by(*tmp_path.glob("checkout/study/wheels/*.whl"), "carried") == expected
    assert f"scikit-learn=={sklearn.__version__}" in (tmp_path / "checkout/study/requirements.txt").read_text().split()
