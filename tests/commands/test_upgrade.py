"""Studies that releases 0.1.0 and 0.2.0 made, from those commits' own files."""

import shutil
import sys

import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

from heldout.predictor import load
from tests.helpers import FIRST_RELEASE, assert_up_to_date, commit, edit_params, extract_commit, metrics_of
from tests.studies import changes, drifting_frame, make_frame, run, verdicts

SECOND_RELEASE = "75e5488"
OWN_STAGE = """
  # My own step.
  count:
    cmd: python count.py > count.log  # quick
    deps: [count.py, plots/trials.csv]
    outs: [count.log]
"""
OWN_MODULES = {
    "mine.py": "from parts.models import Mine\n",
    "parts/__init__.py": "",
    "parts/models.py": "from sklearn.linear_model import LogisticRegression as Mine\n",
    "count.py": "print(len(open('plots/trials.csv').readlines()))\n",
}
CLASSIFIERS = {"baseline": {"model": "naive_bayes"}, "mine": {"model": "mine.Mine", "preprocess": ["impute", "scale"]}}


def old(folder, release, *command):
    return run(folder, *command, PYTHONPATH=str(release))


def old_study(release, commit_id, frame, params):
    """A study with modules and a stage of the user's own, not yet run."""
    extract_commit(commit_id, release)
    frame.to_csv(release / "t.csv", index=False)
    old(release, release, sys.executable, "-m", "heldout", "init", "study", "--data", "t.csv", "--label", "label")
    study = release / "study"
    (study / "parts").mkdir()
    for name, source in OWN_MODULES.items():
        (study / name).write_text(source)
    edit_params(study, params)
    replace_in(study / "params.yaml", "split:\n", "split:  # my comment\n")
    replace_in(study / "dvc.yaml", "\nplots:\n", OWN_STAGE + "\nplots:\n")
    replace_in(study / ".gitignore", ".DS_Store\n", ".DS_Store\n/notes/\n")
    return study


def replace_in(file, before, after):
    assert before in file.read_text()
    file.write_text(file.read_text().replace(before, after))


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    release = tmp_path_factory.mktemp("first")
    frame = make_frame(150, features=3).assign(kind=list("abc") * 50)
    study = old_study(
        release, FIRST_RELEASE, frame, {"classifiers": CLASSIFIERS, "split.trials": 3, "score.metric": None}
    )
    replace_in(study / "dvc.yaml", "        - stages/train.py\n", "        - stages/train.py\n        - mine.py\n")
    old(study, release, "dvc", "repro", "count")
    commit(study)
    return study


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    release = tmp_path_factory.mktemp("second")
    params = {"classifiers": CLASSIFIERS, "split.trials": None, "datasets.t.independent": False}
    study = old_study(release, SECOND_RELEASE, make_frame(150, features=3), params)
    old(study, release, "dvc", "repro", "count")
    commit(study)
    assert "your modules" in (study / "dvc.yaml").read_text()
    return study


def upgraded(study, tmp_path):
    """Upgrade a copy and run it, checking what holds for either release."""
    study = shutil.copytree(study, tmp_path / "study")
    head = run(study, "git", "rev-parse", "HEAD")
    assert changes(study)["warnings"] == []
    assert "Moved mine.py and parts into src/" in run(study, "heldout", "upgrade")
    assert run(study, "git", "rev-parse", "HEAD") == head
    assert [name for name in OWN_MODULES if (study / name).exists()] == ["count.py"]
    assert OWN_STAGE in (study / "dvc.yaml").read_text()
    assert "mine.py" not in (study / "dvc.yaml").read_text()
    assert "/notes/" in (study / ".gitignore").read_text()
    assert "# my comment" in (study / "params.yaml").read_text()

    run(study, "dvc", "repro")
    assert_up_to_date(study)
    assert "already" in run(study, "heldout", "upgrade")
    found = changes(study)
    assert (found["warnings"], found["params"]) == ([], {})
    return study, yaml.safe_load((study / "params.yaml").read_text()), found


def test_a_study_of_the_first_release_keeps_its_metric_and_the_users_work(first, tmp_path):
    study, params, found = upgraded(first, tmp_path)
    assert not (study / "heldout").exists()
    assert params["score"]["metric"] == found["metric"] == "accuracy"
    assert (study / "count.log").read_text() == "7\n"
    assert found["classifiers"]["mine"]["old"] == pytest.approx(metrics_of(first, "mine")["accuracy"], abs=2e-6)


def test_a_study_of_the_second_release_keeps_its_splits_and_its_scores(second, tmp_path):
    study, params, found = upgraded(second, tmp_path)
    assert (params["split"]["trials"], params["datasets"]["t"]["independent"]) == (20, "auto")
    assert (study / "count.log").read_text() == "41\n"
    assert (study / ".github/workflows/results.yml").exists()
    assert found["unpaired"] is None
    assert not {"better", "worse", None} & set(verdicts(found).values())
    assert [entry["difference"] for entry in found["classifiers"].values()] == pytest.approx([0, 0], abs=1e-3)


def test_a_study_that_was_not_upgraded_is_told_to_be(second, tmp_path):
    study = shutil.copytree(second, tmp_path / "study")
    for command in (["dvc", "repro", "-f"], ["heldout", "run"]):
        assert "`heldout upgrade`" in run(study, *command, check=False)


def test_an_export_of_the_first_release_gives_the_same_predictions(first, tmp_path):
    command = first, first.parent, sys.executable, "-m", "heldout"
    old(*command, "export", "mine", tmp_path / "model.skops")
    (tmp_path / "before.csv").write_text(old(*command, "predict", "mine", "data/input/t.csv").split("\n", 1)[1])
    expected, rows = pd.read_csv(tmp_path / "before.csv"), pd.read_csv(first / "data/input/t.csv")
    model = load(tmp_path / "model.skops")
    assert_allclose(model.predict_proba(rows)[:, 1], expected.probability, atol=1e-6)
    assert model.predict(rows).tolist() == expected.predicted.tolist()


def test_a_study_that_the_upgrade_brings_to_the_question_is_told_how_to_keep_its_splits(tmp_path):
    params = {"classifiers": {"nb": {"model": "naive_bayes"}}, "split.trials": 3, "datasets.t.independent": True}
    study = old_study(tmp_path, SECOND_RELEASE, drifting_frame(), params)
    old(study, tmp_path, "dvc", "repro", "score")
    edit_params(study, {"datasets.t.independent": None})
    run(study, "heldout", "upgrade")
    said = run(study, "dvc", "repro", check=False)
    assert "independent needs your answer" in said
    assert "To keep the splits that the study had before the upgrade, use `independent: true`." in said


@pytest.mark.parametrize(
    ("release", "name", "before", "after"),
    [
        ("first", "heldout/models/kernel.py", "_POINTS = 512", "_POINTS = 256"),
        ("second", "stages/score.py", "clear_others(params.classifiers)", "pass"),
        ("second", "dvc.yaml", "python -m stages.split", "nice python -m stages.split"),
    ],
)
def test_an_edit_to_our_source_stops_it_with_nothing_changed(request, tmp_path, release, name, before, after):
    study = shutil.copytree(request.getfixturevalue(release), tmp_path / "study")
    replace_in(study / name, before, after)
    assert name in run(study, "heldout", "upgrade", check=False)
    assert run(study, "git", "status", "--porcelain") == f" M {name}\n"
