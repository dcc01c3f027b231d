"""What users stored with a release must keep opening. Never rewrite the files under stored/."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from heldout.base.yaml_text import parse_yaml
from heldout.config import parse_params
from heldout.predictor import load
from tests.helpers import heldout
from tests.studies import run

every_format = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda p: p.name
)


@every_format
def test_exported_models_give_their_stored_predictions(stored):
    rows = pd.read_csv(stored / "rows.csv")
    for name in ("normal", "kernel", "svm"):
        assert_allclose(load(stored / f"{name}.skops").decision_function(rows), rows[name], rtol=1e-5)


@every_format
def test_params_and_results_in_git_history_open(stored, study):
    assert parse_params(parse_yaml((stored / "params.yaml").read_text())).classifiers.keys() == {
        "normal",
        "kernel",
        "svm",
    }
    shutil.copy(stored / "params.yaml", study)
    shutil.copytree(stored / "plots", study / "plots", dirs_exist_ok=True)
    run(study, "git", "commit", "--all", "--message", "An old study")
    found = json.loads(heldout(study, "diff", "HEAD", "HEAD", "--json"))["classifiers"]
    expected = pd.read_csv(stored / "plots/trials.csv").groupby("classifier").accuracy.mean()
    assert {name: entry["old"] for name, entry in found.items()} == pytest.approx(expected.to_dict(), abs=1e-6)
