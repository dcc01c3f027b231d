"""The daily loop, through real `dvc` commands."""

import io
import json
import platform
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from numpy._core._multiarray_umath import __cpu_dispatch__
from pandas.testing import assert_frame_equal

from heldout import compare
from tests.helpers import commit, edit_params, heldout, metrics_of, stages_run
from tests.studies import R_STUDY, ROOT, default_params, make_study, outputs, run

# numpy and OpenBLAS then take the code paths of a processor without AVX2.
OLDER_PROCESSOR = (
    {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__), "OPENBLAS_CORETYPE": "Nehalem"}
    if platform.machine() == "x86_64"
    else {}
)


def changed_metrics(study):
    return {Path(path).stem for path in json.loads(run(study, "dvc", "metrics", "diff", "--json"))}


def test_the_outputs_have_the_documented_names(finished_study):
    metrics = {path.name: json.loads(path.read_text()) for path in (finished_study / "metrics").iterdir()}
    assert metrics.keys() == {f"{name}.json" for name in R_STUDY}
    keys = "accuracy accuracy_low accuracy_high train_accuracy balanced_accuracy sensitivity specificity roc_auc brier"
    assert all(figures.keys() >= set(keys.split()) for figures in metrics.values())
    assert metrics["linear_svm.json"]["brier"] is None

    trials = pd.read_csv(finished_study / "plots/trials.csv")
    assert (trials.filter(regex="^(true|false)_").sum(axis=1) == 153).all()
    for name, accuracy in trials.groupby("classifier").accuracy.mean().items():
        assert metrics[f"{name}.json"]["accuracy"] == pytest.approx(accuracy, abs=1e-6)
    comparisons = pd.read_csv(finished_study / "plots/comparisons.csv")
    assert list(comparisons) == ["first", "second", "metric", "difference", "low", "high", "p_holm", "verdict"]
    assert comparisons.groupby("metric").size().tolist() == [6 + 4] * 8  # the pairs, and each against the baseline


def test_a_forced_run_in_a_clone_on_another_processor_changes_nothing(study, tmp_path):
    run(study, "dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf")
    run(study, "dvc", "push")
    commit(study, "Add a remote")
    run(tmp_path, "git", "clone", study, "clone")
    run(tmp_path / "clone", "dvc", "pull")
    assert "(baseline)" in run(tmp_path / "clone", "dvc", "repro", "-f", **OLDER_PROCESSOR)
    assert outputs(tmp_path / "clone") == outputs(study)
    assert run(tmp_path / "clone", "git", "status", "--porcelain") == ""


def test_a_change_reruns_only_the_classifiers_that_it_concerns(study):
    edit_params(study, {"classifiers.linear_svm.C": 1, "datasets.table.zero_is_missing": []})
    stages = stages_run(run(study, "dvc", "repro", "score"))
    assert {name for name in stages if "@" in name} == {"train@linear_svm", "train@gaussian_nb_na"}
    assert "prepare" in stages  # whose subgroups and description of the rows depend on the marked zeros
    assert changed_metrics(study) == {"linear_svm", "gaussian_nb_na"}
    assert "datasets.table.zero_is_missing" in run(study, "dvc", "params", "diff")


def test_a_threshold_or_another_metric_retrains_no_untuned_model(small_study):
    before = metrics_of(small_study, "gaussian_nb")
    edit_params(small_study, {"score.threshold": 0.3, "score.metric": "brier"})
    assert stages_run(run(small_study, "dvc", "repro", "score")) == ["configure", "score"]
    after = metrics_of(small_study, "gaussian_nb")
    assert after["sensitivity"] > before["sensitivity"]
    assert all(after[key] == before[key] for key in ("train_accuracy", "roc_auc", "brier"))


def test_adding_or_removing_a_classifier_in_params_is_all_it_takes(small_study):
    study = small_study
    shutil.copy(study / "metrics/gaussian_nb.json", study / "metrics/mine.json")  # a user's own file, which must stay
    before = outputs(study)
    edit_params(study, {"classifiers.extra": {"model": "sklearn.tree.DecisionTreeClassifier"}})
    assert stages_run(run(study, "dvc", "repro", "score")) == ["configure", "train@extra", "score"]
    assert changed_metrics(study) >= {"extra", "mine"}
    edit_params(study, {"classifiers.extra": None})
    assert stages_run(run(study, "dvc", "repro", "score")) == ["configure", "score"]
    assert outputs(study) == before
    assert json.loads(run(study, "dvc", "status", "--json", "score")) == {}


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
def test_a_name_that_dvc_cannot_use_is_refused_by_the_first_stage_to_run(small_study, name):
    study = small_study
    params = yaml.safe_load((study / "params.yaml").read_text())
    edit_params(study, {"classifiers": params["classifiers"] | {name: {"model": "linear_svm"}}})
    assert f"named {name!r}. Rename it" in run(study, "dvc", "repro", check=False)


def test_in_this_repository_an_edit_to_the_library_reruns_what_it_affects(small_study):
    """A study with the library beside it and no wheel is laid out as this repository is."""
    shutil.copytree(ROOT / "heldout", small_study / "heldout")
    shutil.copy(ROOT / "dvc.yaml", small_study)
    pins = small_study / "requirements.txt"
    pins.write_text(re.sub(r".*\.whl\n", "", pins.read_text()))
    run(small_study, "dvc", "repro", "configure")
    before = outputs(small_study)
    with (small_study / "heldout/report/page.py").open("a") as source:
        source.write("# edited\n")
    assert stages_run(run(small_study, "dvc", "repro", "configure")) == ["configure"]
    assert dict(outputs(small_study).items() - before.items()).keys() == {"data/stamps/report.json"}


def test_this_repository_runs_the_pipeline_that_init_writes(finished_study):
    ours, theirs = (
        {
            path.name: path.read_text()
            for path in [
                *root.glob("stages/*.py"),
                root / "dvc.yaml",
                root / "plots/template.json",
                root / "src/README.md",
            ]
        }
        for root in (ROOT, finished_study)
    )
    assert ours == theirs | {"dvc.yaml": theirs["dvc.yaml"].replace("stages]", "stages, heldout]")}


def test_compare_gives_the_pipelines_figures(finished_study):
    params = yaml.safe_load((finished_study / "params.yaml").read_text())
    dataset = params["datasets"]["table"]
    sections = {key: params[key] for key in ("classifiers", "split", "score")}
    study = compare(pd.read_csv(finished_study / dataset.pop("source")), **dataset, **sections)
    for name in ("leaderboard", "trials", "comparisons", "thresholds", "importance"):
        frame = study.leaderboard.reset_index() if name == "leaderboard" else getattr(study, name)
        assert len(frame) >= 4
        assert_frame_equal(frame, pd.read_csv(finished_study / f"plots/{name}.csv"), rtol=0, atol=1e-12)
    printed = pd.read_csv(io.StringIO(heldout(finished_study, "predictions")))
    assert_frame_equal(study.predictions, printed, check_dtype=False, atol=1e-6)


def test_the_default_study_gives_the_committed_metrics_on_any_processor(tmp_path):
    study = tmp_path / "study"
    make_study(study, classifiers=default_params()["classifiers"])
    shutil.copyfile(ROOT / "params.yaml", study / "params.yaml")
    run(study, "dvc", "repro", "score")
    found = {path.stem: json.loads(path.read_text()) for path in (study / "metrics").iterdir()}
    assert [found[name]["accuracy"] for name in R_STUDY] == pytest.approx([0.83, 0.865, 0.905, 0.90], abs=0.01)
    for name, figures in found.items():
        assert figures == pytest.approx(json.loads((ROOT / f"metrics/{name}.json").read_text()), abs=1e-4)

    before = outputs(study)
    for name in found.keys() - set(R_STUDY):  # the others have a test of their own
        run(study, sys.executable, "-m", "stages.train", name, **OLDER_PROCESSOR)
    assert outputs(study) == before
