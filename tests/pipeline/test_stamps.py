"""Which stages a change reruns. DVC reruns those whose stamps differ, so these tests compare the stamps."""

import importlib
import re
import shutil
import sys

import pytest

from heldout import HeldoutError
from heldout.project.environment.pins import pins_text
from heldout.project.params import load_params
from heldout.project.tracking.stamps import CODE, stage_names, stamp_of
from tests.helpers import edit_params
from tests.pipeline.packages import install
from tests.studies import ROOT, run, write_params

MODELS = {
    "raw": {"model": "naive_bayes", "input": "raw"},
    "tuned": {"model": "naive_bayes", "tune": {"prior": ["uniform", "empirical"]}},
    "own": {"model": "own_models.Mine"},
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """As much of a study as stamps are made from, as the working directory."""
    study = tmp_path / "study"
    shutil.copytree(ROOT / "stages", study / "stages")
    (study / "src").mkdir()
    (study / "src/own_models.py").write_text("from sklearn.naive_bayes import GaussianNB as Mine\n")
    table = {"source": "data/input/t.csv", "label": "label"}
    write_params(study, {"dataset": "t", "datasets": {"t": table}, "classifiers": MODELS, "split": {}, "score": {}})
    monkeypatch.chdir(study)
    monkeypatch.syspath_prepend(study)
    monkeypatch.syspath_prepend(study / "src")
    return study


def stamps():
    importlib.invalidate_caches()
    params = load_params()
    return {stage: stamp_of(stage, params).as_bytes() for stage in stage_names(params)}


def restamped(before):
    """Besides score and report, which follow every change."""
    return {stage for stage, stamp in stamps().items() if stamp != before.get(stage)} - {"score", "report"}


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ({"datasets.t.zero_is_missing": ["x1"]}, {"prepare", "mark_missing", "train@tuned", "train@own"}),
        ({"datasets.t.weight": "w"}, {"prepare"}),
        ({"datasets.t.text": ["note"]}, {"prepare"}),
        ({"datasets.t.independent": False}, {"prepare"}),
        ({"split.column": "fold"}, {"prepare", "split"}),
        ({"split.trials": 5}, {"split"}),
        ({"classifiers.raw.only": ["x1"]}, {"train@raw"}),
        ({"classifiers.given": {"column": "risk"}}, {"prepare", "train@given"}),
        ({"score.metric": "brier"}, {"train@tuned"}),
        ({"score.rope": 0.02, "score.reference": "raw"}, set()),
    ],
    ids=lambda value: str(sorted(value)),
)
def test_a_param_restamps_the_stages_that_use_it(folder, change, stages):
    before = stamps()
    edit_params(folder, change)
    assert restamped(before) == stages
    assert stamps()["score"] != before["score"]


def test_costs_retrain_a_model_that_is_tuned_on_them(folder):
    edit_params(folder, {"score": {"metric": "cost", "costs": {"false_positive": 1, "false_negative": 5}}})
    before = stamps()
    edit_params(folder, {"score.costs.false_negative": 9})
    assert "train@tuned" in restamped(before)


def test_any_file_in_src_restamps_only_the_models_that_use_the_folder(folder):
    before = stamps()
    (folder / "src/__pycache__").mkdir()
    (folder / "src/__pycache__/own_models.pyc").write_text("compiled")
    assert stamps() == before
    (folder / "src/cuts.csv").write_text("1")
    assert restamped(before) == {"train@own"}


def test_a_metric_in_src_is_code_of_the_score_and_of_a_tuned_model(folder):
    (folder / "src/own_metrics.py").write_text("def hits(truth, predicted): return (truth == predicted).mean()\n")
    edit_params(folder, {"classifiers.own": None, "score.metric": "own_metrics.hits"})
    before = stamps()
    (folder / "src/own_metrics.py").write_text("def hits(truth, predicted): return (truth == predicted).sum()\n")
    assert restamped(before) == {"train@tuned"}
    assert stamps()["score"] != before["score"]


@pytest.mark.parametrize("named_by", ["params.yaml", "a module in src"])
def test_a_module_in_the_top_folder_is_refused_with_the_move(folder, named_by):
    (folder / "stray.py").write_text("")
    if named_by == "params.yaml":
        edit_params(folder, {"classifiers.own.model": "stray.Mine"})
    else:
        (folder / "src/own_models.py").write_text("def fit():\n    from stray import helper\n")
    with pytest.raises(HeldoutError, match=r"own: stray\.py is in the study's top folder.*mv stray\.py src/"):
        stamps()


def test_code_whose_edits_dvc_cannot_see_is_refused(folder, tmp_path, monkeypatch):
    """An editable install puts the package's own folder on the path, as this does."""
    (tmp_path / "checkout/team_models").mkdir(parents=True)
    (tmp_path / "checkout/team_models/__init__.py").write_text("")
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "checkout")])
    edit_params(folder, {"classifiers.own.model": "team_models.Mine"})
    with pytest.raises(HeldoutError, match="Copy it into src/, or install it as a package without pip's -e"):
        stamps()
    (folder / "src/team_models").symlink_to(tmp_path / "checkout/team_models")
    with pytest.raises(HeldoutError, match="src/team_models is a link to a folder"):
        stamps()


def test_a_module_that_python_would_pass_over_is_refused(folder):
    (folder / "src/json.py").write_text("")
    edit_params(folder, {"classifiers.own.model": "json.Mine"})
    with pytest.raises(HeldoutError, match=r"src/json\.py has the name of a module.* Rename it"):
        stamps()


def test_what_a_conditional_package_needs_is_pinned_with_that_condition(tmp_path, monkeypatch):
    here = f'sys_platform == "{sys.platform}"'
    install(tmp_path, "top-package", "1.0", requires=[f"platform-only; {here}", "shared-part"])
    install(tmp_path, "platform-only", "2.0", requires=["its-part", "shared-part"])
    install(tmp_path, "its-part", "3.0")
    install(tmp_path, "shared-part", "4.0")
    monkeypatch.syspath_prepend(tmp_path)
    text = pins_text("heldout-1-py3-none-any.whl", "top-package==0.9\n")
    expected = {"top-package==1.0", f"platform-only==2.0 ; {here}", f"its-part==3.0 ; {here}", "shared-part==4.0"}
    assert expected <= set(text.splitlines())
    assert pins_text("heldout-1-py3-none-any.whl", text) == text


def test_every_module_that_shapes_a_stages_result_is_in_its_stamp(small_study):
    # These run a stage and stamp it. The score stage prints the verdict, which no output holds.
    around = {"download": ("project/", "tasks/"), "score": ("report/",)}
    for stage, parts in CODE.items():
        log = run(small_study, sys.executable, "-X", "importtime", "-m", f"stages.{stage}", "gaussian_nb")
        files = [f"{name.replace('.', '/')}.py" for name in re.findall(r"\| +heldout\.(\S+)", log)]
        covered = (*parts, "commands/", *around.get(stage, ()))
        assert len(files) > 5
        assert [file for file in files if (ROOT / "heldout" / file).exists() and not file.startswith(covered)] == []
        assert stage == "report" or not re.search(r"\| +matplotlib$", log, re.MULTILINE), stage
        assert stage not in ("download", "split") or not re.search(r"\| +sklearn$", log, re.MULTILINE), stage
