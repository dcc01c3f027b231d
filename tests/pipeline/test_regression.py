"""A study of a numeric label, from `init` to `export`. The label is tiny, so that six decimals would lose it."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose
from sklearn.metrics import root_mean_squared_error

from heldout.predictor import load
from tests.helpers import assert_up_to_date, commit, edit_params, heldout, metrics_of
from tests.studies import changes, run, verdicts

UNIT = 1e-7


def doses(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows)}).round(3)
    words = np.array(
        [
            "mild",
            "severe",
            "stable",
            "sudden",
            "chronic",
            "rash",
            "fever",
            "cough",
            "pain",
            "since",
            "with",
            "after",
            "before",
            "and",
            "the",
        ]
    )
    frame["note"] = [" ".join(rng.choice(words, 9)) for _ in range(rows)]
    return frame.assign(dose=UNIT * (5 + 2 * frame.a + frame.b + rng.normal(0, 0.5, rows)))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doses")
    doses(300).to_csv(folder / "doses.csv", index=False)
    doses(200, seed=1).to_csv(folder / "new.csv", index=False)
    heldout(folder, "init", "study", "--data", "doses.csv", "--label", "dose", "--set", "text=[note]")
    study = folder / "study"
    written = yaml.safe_load((study / "params.yaml").read_text())
    assert list(written["regressors"]) == ["linear", "boosting", "forest", "neural_net", "stack"]
    assert (written["split"]["trials"], written["score"]["metric"]) == ("auto", "rmse")
    edit_params(study, {"regressors": {"linear": {"model": "linear"}}, "split.trials": 5, "score.importance": False})
    run(study, "dvc", "repro")
    commit(study)
    return study


def test_the_pipeline_writes_all_that_it_declares(study):
    assert_up_to_date(study)
    assert run(study, "git", "status", "--porcelain") == ""
    assert metrics_of(study, "linear")["rmse"] == pytest.approx(0.5 * UNIT, rel=0.25)
    assert pd.read_csv(study / "plots/leaderboard.csv").columns[0] == "regressor"


def test_the_predictions_give_the_studys_score(study):
    found = pd.read_csv(io.StringIO(heldout(study, "predictions")))
    by_trial = [root_mean_squared_error(rows.truth, rows.predicted) for _, rows in found.groupby("trial")]
    assert_allclose(by_trial, pd.read_csv(study / "plots/trials.csv").rmse, rtol=1e-4)


def test_predict_and_export_agree_and_give_intervals(study):
    run(study, "sh", "-c", "heldout predict ../new.csv > ../predicted.csv")
    found, new = pd.read_csv(study / "../predicted.csv"), pd.read_csv(study / "../new.csv")
    assert list(found) == ["predicted", "low", "high"]
    assert 0.8 < new.dose.between(found.low, found.high).mean() < 0.98
    said = heldout(study, "export", "../model.skops")
    assert "vocabulary of words from note" in said
    trusted = re.search(r"trusted=(\[.*\])", said)
    model = load(study / "../model.skops", yaml.safe_load(trusted[1]) if trusted else ())
    assert_allclose(model.predict(new), found.predicted, rtol=1e-6)
    assert_allclose(model.predict_interval(new), found[["low", "high"]], rtol=1e-6)


def test_diff_keeps_the_labels_units(study, tmp_path):
    study = shutil.copytree(study, tmp_path / "study")
    run(study, "dvc", "exp", "run", "-S", "+regressors.linear.only=[a]", "score")
    found = changes(study)
    assert verdicts(found, "regressors") == {"linear": "worse"}
    assert found["regressors"]["linear"]["new"] == pytest.approx(metrics_of(study, "linear")["rmse"], rel=1e-3)
    assert re.search(r"\nlinear +\d\.\d+e-08 +\d\.\d+e-07 +\+\d\.\d+e-08 ", heldout(study, "diff"))


def test_a_study_that_turns_to_regression_is_told_to_upgrade_and_then_runs(small_study):
    numeric = {"datasets.table.label": "x2", "classifiers": None, "regressors": {"linear": {"model": "linear"}}}
    edit_params(small_study, numeric | {"score": {}})
    assert "Run `heldout upgrade`, which rewrites it" in run(small_study, "dvc", "repro", check=False)
    heldout(small_study, "upgrade")
    run(small_study, "dvc", "repro", "score")
    assert [path.name for path in (small_study / "metrics").iterdir()] == ["linear.json"]
    assert "roc" not in (small_study / "dvc.yaml").read_text()
    assert not (small_study / "plots/curves/roc.csv").exists()
    assert "different labels" in changes(small_study)["unpaired"]
