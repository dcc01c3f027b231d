"""What users stored with a release must keep opening. Never rewrite the files under stored/."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from heldout import HeldoutError, compare
from heldout.core.config import parse_params
from heldout.core.yaml_text import parse_yaml
from heldout.predictor import load
from heldout.project.validation import validate
from heldout.tasks import TASKS
from tests.helpers import commit, heldout
from tests.studies import ROOT, make_frame, run

STORED = Path(__file__).with_name("stored")
every_format = pytest.mark.parametrize(
    "stored", [file.parent for file in sorted(STORED.glob("*/params.yaml"))], ids=lambda p: p.name
)


@pytest.mark.parametrize("stored", [STORED / "1", STORED / "2"], ids=lambda p: p.name)
def test_exported_models_give_their_stored_answers(stored):
    rows = pd.read_csv(stored / "rows.csv")
    models = list(stored.glob("*.skops"))
    assert len(models) >= 3
    for model in models:
        assert_allclose(load(model).decision_function(rows), rows[model.stem], rtol=1e-5)


@pytest.mark.parametrize("file", sorted(STORED.glob("*/*/expected.json")), ids=lambda p: "-".join(p.parts[-3:-1]))
def test_exports_of_other_kinds_of_table_give_their_stored_answers(file):
    rows = pd.read_csv(file.with_name("rows.csv"))
    for name, answers in json.loads(file.read_text()).items():
        predictor = load(file.with_name(f"{name}.skops"), answers.pop("trusted"))
        for method, expected in answers.items():
            found = getattr(predictor, method)(rows)
            if found.dtype.kind == "f":
                assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
            else:
                assert found.tolist() == expected


def test_exports_open_in_a_process_that_has_fitted_nothing():
    files = [str(path) for path in STORED.glob("3/*/*.skops")]
    code = f"from heldout.predictor import load; print(len([load(file) for file in {files}]))"
    assert int(run(ROOT, sys.executable, "-c", code)) == len(files) > 0


def test_an_old_export_can_be_saved_again(tmp_path):
    rows = pd.read_csv(STORED / "2/rows.csv")
    load(STORED / "2/stack.skops").save(tmp_path / "again.skops")
    assert_allclose(load(tmp_path / "again.skops").decision_function(rows), rows["stack"], rtol=1e-5)


@every_format
def test_params_and_results_in_git_history_open(stored, small_study):
    params = parse_params(parse_yaml((stored / "params.yaml").read_text()), TASKS.values())
    validate(params)
    shutil.copy(stored / "params.yaml", small_study)
    shutil.copytree(stored / "plots", small_study / "plots", dirs_exist_ok=True)
    commit(small_study, "An old study")
    found = json.loads(heldout(small_study, "diff", "HEAD", "HEAD", "--json"))["classifiers"]
    expected = pd.read_csv(stored / "plots/trials.csv").groupby("classifier")[params.score.metric].mean()
    assert found.keys() == params.models.keys()
    assert {name: entry["old"] for name, entry in found.items()} == pytest.approx(expected.to_dict(), abs=1e-6)


def test_an_export_names_no_module_of_ours_and_a_later_format_is_refused(tmp_path):
    path = tmp_path / "model.skops"
    compare(make_frame(60), "label", classifiers={"nb": {"model": "naive_bayes"}}).predictor().save(path)
    with zipfile.ZipFile(path) as archive:
        schema = archive.read("schema.json").decode()
    assert "heldout." not in schema
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("schema.json", json.dumps(json.loads(schema) | {"heldout_format": 99}))
    with pytest.raises(HeldoutError, match="is in format 99"):
        load(path)


def test_results_of_a_later_format_are_refused(small_study):
    (small_study / "plots/fingerprint.json").write_text('{"format": 99}')
    for command in ("diff", "upgrade"):
        assert "is in format 99" in heldout(small_study, command, check=False)


def test_an_export_says_when_the_users_own_code_is_changed_or_absent(tmp_path, monkeypatch):
    (tmp_path / "own_helper.py").write_text("SMOOTHING = 1\n")
    (tmp_path / "own_bayes.py").write_text(
        "import own_helper\nfrom sklearn.naive_bayes import GaussianNB\nclass Own(GaussianNB): pass\n"
    )
    path = tmp_path / "model.skops"
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        study = compare(make_frame(60), "label", classifiers={"own": {"model": "own_bayes.Own"}}, split={"trials": 1})
        trusted = study.predictor().save(path)
        assert len(load(path, trusted).predict(make_frame(60))) == 60
        (tmp_path / "own_helper.py").write_text("SMOOTHING = 2\n")
        with pytest.warns(UserWarning, match=r"^own_helper\.py changed since"):
            load(path, trusted)
    del sys.modules["own_bayes"], sys.modules["own_helper"]
    with pytest.raises(HeldoutError, match="needs the module own_bayes"):
        load(path, trusted)
