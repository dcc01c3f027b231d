"""A study that release 0.1.0 made, from that commit's own files."""

import json
import shutil
import sys

import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

from heldout.predictor import load
from tests.helpers import FIRST_RELEASE, assert_up_to_date, commit, edit_params, extract_commit, metrics_of
from tests.studies import make_frame, run

OWN_STAGE = """
  # My own step.
  count:
    cmd: python count.py > count.log  # quick
    deps: [count.py, plots/trials.csv]
    outs: [count.log]
"""


def old(folder, *arguments):
    """Where a folder has its own copy of the library, that is what `python -m heldout` runs."""
    return run(folder, sys.executable, "-m", "heldout", *arguments)


def new(folder, *arguments, **options):
    return run(folder, "heldout", *arguments, **options)


@pytest.fixture(scope="module")
def made_by_the_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    extract_commit(FIRST_RELEASE, folder)
    make_frame(150, features=3).assign(kind=list("abc") * 50).to_csv(folder / "t.csv", index=False)
    old(folder, "init", "study", "--data", "t.csv", "--label", "label")

    study = folder / "study"
    (study / "mine.py").write_text("from sklearn.linear_model import LogisticRegression as Mine\n")
    (study / "count.py").write_text("print(len(open('plots/trials.csv').readlines()))\n")
    classifiers = {"baseline": {"model": "naive_bayes"}, "mine": {"model": "mine.Mine", "preprocess": ["splines"]}}
    edit_params(study, {"classifiers": classifiers, "split.trials": 3, "score.metric": None})
    for name, before, after in [
        ("params.yaml", "split:\n", "split:  # few, for speed\n"),
        ("dvc.yaml", "\nplots:\n", OWN_STAGE + "\nplots:\n"),
        ("dvc.yaml", "        - stages/train.py\n", "        - stages/train.py\n        - mine.py\n"),
        (".gitignore", "/dist/\n", "/dist/\n/notes/\n"),
    ]:
        (study / name).write_text((study / name).read_text().replace(before, after))
    run(study, "dvc", "repro", "count")
    commit(study)
    old(study, "export", "mine", "model.skops")
    (study / "before.csv").write_text(old(study, "predict", "mine", "data/input/t.csv").split("\n", 1)[1])
    return study


@pytest.fixture
def study(made_by_the_release, tmp_path):
    return shutil.copytree(made_by_the_release, tmp_path / "study")


def test_an_upgraded_study_keeps_the_users_work_and_runs(study):
    head, accuracy = run(study, "git", "rev-parse", "HEAD"), metrics_of(study, "mine")["accuracy"]
    assert json.loads(new(study, "diff", "--json"))["warnings"] == []
    assert "Nothing is committed" in new(study, "upgrade")
    assert run(study, "git", "rev-parse", "HEAD") == head
    assert not (study / "heldout").exists()
    assert OWN_STAGE in (study / "dvc.yaml").read_text()
    assert "/notes/" in (study / ".gitignore").read_text()
    params = (study / "params.yaml").read_text()
    assert "# few, for speed" in params
    assert yaml.safe_load(params)["score"]["metric"] == "accuracy"

    assert "on accuracy" in run(study, "dvc", "repro")
    assert_up_to_date(study)
    assert (study / "count.log").read_text() == "7\n"
    changes = json.loads(new(study, "diff", "--json"))
    assert (changes["warnings"], changes["params"]) == ([], {})
    assert changes["classifiers"]["mine"]["old"] == pytest.approx(accuracy, abs=2e-6)
    assert "already" in new(study, "upgrade")


def test_its_export_gives_the_same_predictions(made_by_the_release):
    expected = pd.read_csv(made_by_the_release / "before.csv")
    model, rows = load(made_by_the_release / "model.skops"), pd.read_csv(made_by_the_release / "data/input/t.csv")
    assert_allclose(model.predict_proba(rows)[:, 1], expected.probability, atol=1e-6)
    assert model.predict(rows).tolist() == expected.predicted.tolist()


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("heldout/models/kernel.py", "_POINTS = 512", "_POINTS = 256"),
        ("stages/score.py", "import hashlib", "import hashlib, os"),
        ("dvc.yaml", "python -m stages.split", "nice python -m stages.split"),
    ],
)
def test_an_edit_to_our_source_stops_it_with_nothing_changed(study, name, before, after):
    (study / name).write_text((study / name).read_text().replace(before, after))
    assert name in new(study, "upgrade", check=False)
    assert run(study, "git", "status", "--porcelain") == f" M {name}\n"
