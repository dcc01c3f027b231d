"""The daily loop, through real `dvc` commands."""

import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.helpers import edit_params, stages_run
from tests.studies import R_STUDY, ROOT, default_params, make_study, outputs, run


def changed_metrics(study):
    return {Path(path).stem for path in json.loads(run(study, "dvc", "metrics", "diff", "--json"))}


def test_the_outputs_have_the_documented_names(finished_study):
    metrics = {path.name: json.loads(path.read_text()) for path in (finished_study / "metrics").iterdir()}
    assert metrics.keys() == {f"{name}.json" for name in R_STUDY}
    keys = "accuracy accuracy_low accuracy_high train_accuracy balanced_accuracy sensitivity specificity roc_auc brier"
    assert all(list(figures) == keys.split() for figures in metrics.values())
    assert metrics["linear_svm.json"]["brier"] is None

    trials = pd.read_csv(finished_study / "plots/trials.csv")
    assert (trials.filter(regex="^(true|false)_").sum(axis=1) == 153).all()
    for name, accuracy in trials.groupby("classifier").accuracy.mean().items():
        assert metrics[f"{name}.json"]["accuracy"] == pytest.approx(accuracy, abs=1e-6)
    comparisons = pd.read_csv(finished_study / "plots/comparisons.csv")
    assert list(comparisons) == ["first", "second", "metric", "difference", "low", "high", "p_holm", "verdict"]
    assert len(comparisons) == 6 * 4


def test_a_forced_run_changes_nothing(study):
    before = outputs(study)
    assert "(commonest class)" in run(study, "dvc", "repro", "-f")
    assert outputs(study) == before
    assert run(study, "git", "status", "--porcelain") == ""


def test_changing_one_classifier_reruns_only_it_and_what_follows(study):
    edit_params(study, {"classifiers.linear_svm.C": 1})
    assert stages_run(run(study, "dvc", "repro")) == ["train@linear_svm", "score", "report"]
    assert changed_metrics(study) == {"linear_svm"}


def test_a_threshold_or_an_edited_figure_retrains_nothing(study):
    edit_params(study, {"score.threshold": 0.3})
    with (study / "heldout/report/figures.py").open("a") as source:
        source.write("# edited\n")
    assert stages_run(run(study, "dvc", "repro")) == ["score", "report"]
    changes = json.loads(run(study, "dvc", "metrics", "diff", "--json"))
    assert "metrics/linear_svm.json" not in changes
    assert changes["metrics/gaussian_nb.json"]["sensitivity"]["diff"] > 0
    assert not {"train_accuracy", "roc_auc", "brier"} & changes["metrics/gaussian_nb.json"].keys()


def test_adding_or_removing_a_classifier_in_params_is_all_it_takes(study):
    before = outputs(study)
    edit_params(study, {"classifiers.extra": {"model": "sklearn.tree.DecisionTreeClassifier"}})
    assert stages_run(run(study, "dvc", "repro")) == ["train@extra", "score", "report"]
    assert changed_metrics(study) == {"extra"}
    edit_params(study, {"classifiers.extra": None})
    assert stages_run(run(study, "dvc", "repro")) == ["score", "report"]
    assert outputs(study) == before
    assert json.loads(run(study, "dvc", "status", "--json")) == {}


def test_emptying_zero_is_missing_changes_only_the_marked_classifier(study):
    edit_params(study, {"datasets.table.zero_is_missing": []})
    run(study, "dvc", "repro")
    assert "datasets.table.zero_is_missing" in run(study, "dvc", "params", "diff")
    assert changed_metrics(study) == {"gaussian_nb_na"}


def test_editing_the_input_file_reruns_the_study(study):
    table = study / "data/input/table.csv"
    edited = "".join(table.read_text().splitlines(keepends=True)[:-100])
    table.write_text(edited)
    assert "668 rows" in run(study, "dvc", "repro")
    assert changed_metrics(study) == set(R_STUDY)
    assert table.read_text() == edited


def test_plots_draw_a_line_per_classifier(study):
    run(study, "dvc", "plots", "diff", "HEAD")
    charts = json.loads(run(study, "dvc", "plots", "show", "--json"))["data"]
    lines = {}
    for name, [chart] in charts.items():
        assert chart["content"]["encoding"]["color"]["field"] == "classifier"
        lines[Path(name).stem] = {point["classifier"] for point in chart["content"]["data"]["values"]}
    everyone, with_probabilities = set(R_STUDY), set(R_STUDY) - {"linear_svm"}
    assert lines == dict.fromkeys(["roc", "precision_recall"], everyone) | dict.fromkeys(
        ["calibration", "decision"], with_probabilities
    )


@pytest.mark.parametrize("name", ["svm_c0.1", "my svm", 1])
def test_a_name_that_dvc_cannot_use_is_refused_by_the_first_stage_to_run(study, name):
    params = yaml.safe_load((study / "params.yaml").read_text())
    edit_params(study, {"classifiers": params["classifiers"] | {name: {"model": "linear_svm"}}})
    assert f"named {name!r}. Rename it" in run(study, "dvc", "repro", "-f", check=False)


def test_every_module_that_a_stage_imports_is_among_its_deps(study):
    edit_params(study, {"classifiers": {"tree": {"model": "sklearn.tree.DecisionTreeClassifier"}}})
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items():
        deps = [Path(dep) for dep in stage.get("do", stage)["deps"]]
        log = run(study, sys.executable, "-X", "importtime", "-m", f"stages.{name}", "tree")
        modules = {f"stages.{name}", *re.findall(r"\| +(heldout\S*)", log)}
        files = {Path(*module.split(".")).with_suffix(".py") for module in modules} | {Path("heldout/__init__.py")}
        files = {file for file in files if (study / file).exists()}
        for file in list(files):
            late = re.findall(r"(?m)^ +from (heldout\S+) import", (study / file).read_text())
            files |= {Path(*module.split(".")).with_suffix(".py") for module in late}
        assert len(files) > 5
        assert [file for file in files if not any(file.is_relative_to(dep) for dep in deps)] == [], name


def test_the_default_study_gives_the_committed_metrics(tmp_path):
    study = tmp_path / "study"
    make_study(study, classifiers=default_params()["classifiers"])
    shutil.copyfile(ROOT / "params.yaml", study / "params.yaml")
    run(study, "dvc", "repro", "score")
    found = {path.stem: json.loads(path.read_text()) for path in (study / "metrics").iterdir()}
    assert [found[name]["accuracy"] for name in R_STUDY] == pytest.approx([0.83, 0.865, 0.905, 0.90], abs=0.01)
    for name, figures in found.items():
        assert figures == pytest.approx(json.loads((ROOT / f"metrics/{name}.json").read_text()), abs=1e-4)
