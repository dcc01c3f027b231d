"""What a numeric label adds: units, the mean as the baseline, and binned diagnostics."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.metrics import root_mean_squared_error

import heldout
from heldout.tasks.regression import REGRESSION
from tests.inference.helpers import evaluated, scored_once

LINEAR = {"model": "linear"}


def study_in_units(unit):
    x, z, idle, noise = np.random.default_rng(0).normal(size=(4, 400))
    frame = pd.DataFrame({"x": x, "z": z, "idle": idle, "label": (5 + x + z / 2 + noise / 2) * unit})
    models = {"small": LINEAR | {"only": ["x"]}, "right": LINEAR | {"without": ["idle"]}, "all": LINEAR}
    return heldout.compare(frame, "label", regressors=models, independent=True)


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_the_labels_units_change_no_verdict_and_cost_no_digits(unit):
    plain, scaled = study_in_units(1), study_in_units(unit)
    assert plain.leaderboard.standing.to_dict() == {"right": "equivalent", "all": "equivalent", "small": "ruled out"}
    assert scaled.leaderboard.standing.equals(plain.leaderboard.standing)
    assert scaled.comparisons.verdict.equals(plain.comparisons.verdict)
    for table, columns in {"leaderboard": "rmse|mae|gap", "trials": "rmse|mae", "importance": "imp|low|high"}.items():
        found, expected = (getattr(study, table).filter(regex=columns) for study in (scaled, plain))
        assert_allclose(found / unit, expected, rtol=1e-3)
    assert_allclose(scaled.leaderboard.filter(like="r2"), plain.leaderboard.filter(like="r2"), atol=2e-6)
    assert scaled.leaderboard.index.name == scaled.trials.columns[0] == "regressor"


@pytest.mark.parametrize("seed", range(5))
def test_a_few_huge_labels_do_not_hide_that_a_good_model_beats_the_baseline(seed):
    rng = np.random.default_rng(seed)
    area, idle = rng.lognormal(0, 1.5, 300), rng.normal(size=300)
    frame = pd.DataFrame({"area": area, "idle": idle, "price": area * rng.lognormal(0, 0.2, 300)})

    def verdict(*columns):
        models = {"a": LINEAR | {"only": columns}, "b": LINEAR | {"only": ["idle"]}}
        return heldout.compare(frame, "price", regressors=models, independent=True).verdict

    assert verdict("area").startswith("Use a: RMSE")
    assert verdict("idle").startswith("Use none")


def test_the_baseline_answers_the_training_rows_mean_and_rope_is_a_share_of_its_error():
    target, weights = np.random.default_rng(0).lognormal(size=(2, 300))
    study, [split] = evaluated(target, {"a": 0.9 * target}, split={"trials": 1}, score={"rope": 0.05}, weights=weights)
    dummy = DummyRegressor().fit(split.train[:, None], target[split.train], weights[split.train])
    error = root_mean_squared_error(target[split.test], dummy.predict(split.test), sample_weight=weights[split.test])
    assert (study.baseline["rmse"].value, study.rope) == pytest.approx((error, 0.05 * error))


def test_the_bins_show_a_model_that_overshoots_and_errors_that_grow():
    rng = np.random.default_rng(0)
    truth = rng.uniform(1, 10, 6000)
    found = scored_once(truth * rng.normal(1, 0.1, 6000), {"a": 1.2 * truth}).results["a"].diagnostics
    assert sum(one.rows for one in found.bins) == 6000
    assert np.mean([one.observed.low < one.predicted / 1.2 < one.observed.high for one in found.bins]) >= 0.85
    assert np.ptp(found.bins[-1].residual_quantiles) > 5 * np.ptp(found.bins[0].residual_quantiles)
    assert sum(found.residual_shares) == pytest.approx(0.98, abs=0.001)


@pytest.mark.parametrize("rows", [9, 19, 45, 300])
@pytest.mark.parametrize("decimals", [-3, 0, 6])
def test_no_bin_rests_on_fewer_than_ten_rows(rows, decimals):
    target, predicted = np.random.default_rng(rows).lognormal(size=(2, rows))
    found = scored_once(target, {"a": predicted.round(decimals)}).results["a"].diagnostics
    assert sum(one.rows for one in found.bins) == (rows if rows >= 10 else 0)
    assert all(one.rows >= 10 for one in found.bins)
    assert all(round(share * rows) >= 10 for share in found.residual_shares)


@pytest.mark.parametrize("metric", ["rmse", "r2"])
@pytest.mark.parametrize("absurd", [1e99, 1e200])
def test_an_absurd_prediction_loses_without_a_warning(metric, absurd):
    target, noise = np.random.default_rng(0).normal(size=(2, 100))
    models = {"wild": np.append(absurd, target[1:]), "sane": target + noise, "rough": target + 2 * noise}
    study, _ = evaluated(target, models, score={"metric": metric})
    assert (study.ranking, study.recommended.name) == (["sane", "rough", "wild"], "sane")
    assert msgspec.json.decode(msgspec.json.encode(study), type=REGRESSION.scoring.results_type) == study


def test_a_heavy_rows_extreme_residual_is_not_shown_as_a_quantile():
    target, weights = np.append(900.0, np.zeros(59)), np.append(50.0, np.ones(59))
    [found] = scored_once(target, {"a": np.zeros(60)}, weights=weights).results["a"].diagnostics.bins
    assert found.residual_quantiles[-1] == 0  # a mean that included the 900 would give it away
