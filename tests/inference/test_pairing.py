"""Comparing versions of a study from what git holds of them."""

import msgspec
import numpy as np
import pytest

from heldout.inference.pairing import Pairing, Version, changes, pairing_of, standings
from heldout.tasks.classification import CLASSIFICATION
from heldout.tasks.regression import REGRESSION
from tests.inference.helpers import evaluated, risky_rows, width

OF_RELEASE_0_1_0 = Pairing(rows=300, test_to_train=0.25)


def versions_of(study, pairing=None):
    """Each model as a version of its own."""
    pairing = pairing or msgspec.json.decode(msgspec.json.encode(pairing_of(study)), type=Pairing)
    common = {"trial": np.arange(study.trials), "rows": np.array(study.test_sizes)}
    return {
        name: Version(name, common | {key: np.array(x, dtype=float) for key, x in result.trials.items()}, pairing)
        for name, result in study.results.items()
    }


def change(old, new, metric, task=CLASSIFICATION):
    return changes({"model": (old, new)}, task, rope=0.01)[metric]["model"]


@pytest.mark.parametrize("pairing", [OF_RELEASE_0_1_0, None])
def test_a_change_that_only_trades_one_class_for_the_other_is_no_gain(pairing):
    labels = np.repeat([0, 1], [156, 144])
    study, _ = evaluated(labels, {"always": np.ones(300), "never": -np.ones(300)}, split={"trials": 20})
    old, new = versions_of(study, pairing).values()
    old.by_trial["kappa"][:] = np.arange(20)  # or else these trials would pass for repeats of one split
    found = change(old, new, "accuracy")
    # The gap is the same in every trial, yet as uncertain as twice the share of a class.
    assert (found.verdict, width(found) / 2) == ("cannot tell", pytest.approx(2.09 / np.sqrt(300), rel=0.02))


@pytest.mark.parametrize(("sites", "expected"), [(2, "cannot tell"), (5, "better")])
def test_the_repeated_splits_of_release_0_1_0_count_once(sites, expected):
    labels, log_odds = risky_rows(300)
    study, _ = evaluated(labels, {"old": -log_odds, "new": log_odds}, groups=np.arange(300) % sites)
    repeated = [
        Version(side.name, {key: np.resize(values, 20) for key, values in side.by_trial.items()}, OF_RELEASE_0_1_0)
        for side in versions_of(study).values()
    ]
    found = change(*repeated, "roc_auc")
    assert found.verdict == expected
    assert width(found) == pytest.approx(width(change(*versions_of(study).values(), "roc_auc")), rel=0.05)


def test_a_version_has_the_leaderboards_mean_under_weights():
    labels, log_odds = risky_rows(300)
    study, _ = evaluated(labels, {"a": log_odds}, weights=np.random.default_rng(0).lognormal(0, 2, 300))
    assert versions_of(study)["a"].mean("brier") == pytest.approx(study.results["a"].estimates["brier"].value, abs=1e-6)


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_experiments_get_standings_in_any_units(unit):
    truth, noise, blur, other = np.random.default_rng(0).normal(size=(4, 2000)) * unit
    models = {"first": truth + blur, "second": truth, "third": truth + other / 100}
    versions = versions_of(evaluated(truth + noise, models)[0])
    found, corrected = standings(versions, REGRESSION, "rmse", rope=0.01)
    assert [standing.verdict for standing in found.values()] == ["ruled out", "equivalent", "equivalent"]
    assert corrected >= min(version.mean("rmse") for version in versions.values())
    assert change(versions["first"], versions["second"], "rmse", REGRESSION).verdict == "better"
