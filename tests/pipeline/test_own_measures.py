"""Supplied predictions, weights, the user's folds, costs and a metric of their own, from params.yaml."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import fbeta_score, roc_auc_score

from tests.helpers import commit, edit_params, heldout, stages_run
from tests.studies import changes, make_study, run

METRIC = """
from sklearn.metrics import fbeta_score

def f_beta(y_true, y_pred, sample_weight=None):
    return fbeta_score(y_true, y_pred, beta={beta}, sample_weight=sample_weight, zero_division=0)
"""


def test_every_key_reaches_the_results(tmp_path):
    rng, study = np.random.default_rng(0), tmp_path / "study"
    frame = pd.DataFrame({"a": rng.normal(size=400).round(3), "b": rng.normal(size=400).round(3)})
    frame["risk"] = (1 / (1 + np.exp(1 - 2 * frame.a))).round(4)
    frame = frame.assign(label=(rng.random(400) < frame.risk) * 1, w=rng.integers(1, 5, 400), fold=np.arange(400) % 4)
    make_study(study, frame, {"published": {"column": "risk"}, "lr": {"model": "logistic"}})
    (study / "src/my_metrics.py").write_text(METRIC.format(beta=2))
    score = {"metric": "my_metrics.f_beta", "costs": {"false_positive": 1, "false_negative": 4}, "reference": "lr"}
    edit_params(study, {"datasets.table.weight": "w", "split.column": "fold", "score": score})
    run(study, "dvc", "repro")
    commit(study)

    def published_trials():
        return pd.read_csv(study / "plots/trials.csv").query("classifier == 'published'")

    def by_fold(figure):
        # At these costs the best threshold is 1 / (1 + 4).
        return [figure(rows.label, rows.risk, rows.risk > 0.2, rows.w) for _, rows in frame.groupby("fold")]

    trials = published_trials()
    expected = by_fold(lambda y, risk, flagged, w: roc_auc_score(y, risk, sample_weight=w))
    assert trials.roc_auc.tolist() == pytest.approx(expected, abs=1e-5)
    expected = by_fold(lambda y, risk, flagged, w: np.average(np.where(y, 4 * ~flagged, flagged), weights=w))
    assert trials.cost.tolist() == pytest.approx(expected, abs=1e-5)
    expected = by_fold(lambda y, risk, flagged, w: fbeta_score(y, flagged, beta=2, sample_weight=w))
    assert trials.f_beta.tolist() == pytest.approx(expected, abs=1e-5)
    assert set(pd.read_csv(study / "plots/importance.csv").feature) == {"a", "b"}

    held_out = pd.read_csv(io.StringIO(heldout(study, "predictions"))).query("classifier == 'published'")
    assert held_out.sort_values("row").probability.tolist() == pytest.approx(frame.risk.tolist(), abs=1e-5)
    refusal = heldout(study, "predict", "published", "data/input/table.csv", check=False)
    assert "cannot predict new rows. Name a model that heldout fits: lr." in refusal

    (study / "src/my_metrics.py").write_text(METRIC.format(beta=0.5))
    assert "src/my_metrics.py has changed" in changes(study)["warnings"][0]
    assert stages_run(run(study, "dvc", "repro", "score")) == ["configure", "score"]
    expected = by_fold(lambda y, risk, flagged, w: fbeta_score(y, flagged, beta=0.5, sample_weight=w))
    assert published_trials().f_beta.tolist() == pytest.approx(expected, abs=1e-5)
    found = changes(study)
    assert found["metric"] == "f_beta"
    assert "my_metrics.f_beta may be another metric there" in found["warnings"][0]
