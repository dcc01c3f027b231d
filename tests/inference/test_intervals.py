import zlib

import msgspec
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import heldout
from benchmarks.honesty import simulate
from benchmarks.honesty_cells import CELLS
from heldout.core.table import Subgroups
from heldout.inference import noise, sample
from heldout.inference.intervals import bounds
from heldout.inference.results import StudyResults
from heldout.report.verdict import verdict
from heldout.running.runs import TrainingRecord
from tests.inference.helpers import BAYES, evaluated, risky_rows


def error_of(pair, degrees):
    return (pair.high - pair.low) / 2 / stats.t.ppf(0.975, degrees) / np.sqrt(noise._SAFETY)


def pair_on(study, metric):
    return next(pair for pair in study.comparisons if pair.metric == metric)


@pytest.mark.parametrize(("name", "studies"), [("300 rows, 10% events", 40), ("4 sites", 30)])
def test_simulated_studies_keep_the_promise(name, studies):
    rates = simulate(CELLS[name], studies, zlib.crc32(name.encode())).mean()
    # So few studies leave a rate good to about four points; `make bench ONLY=honesty` holds each to its floor.
    assert rates["covered"].min() >= 0.85
    assert rates["covered"].median() >= 0.94
    assert (
        max(rates[check].mean() for check in ("false winner", "false gain", "false equivalent", "diff winner")) <= 0.065
    )
    assert rates["t-test covered"].min() < rates["covered"].median()


def test_intervals_allow_for_the_whims_of_a_classifier_without_signal():
    name = "Skewed features"
    assert simulate(CELLS[name], 30, zlib.crc32(name.encode())).mean()["useless covered", "specificity"] >= 0.8


def test_a_class_that_is_never_predicted_does_not_flatter_the_interval_of_the_predictive_value():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=900), "label": np.arange(900) % 9 // 4})
    frame["x"] += 8 * (frame.label == 1)
    board = heldout.compare(frame, "label", classifiers={"nb": BAYES}, independent=True).leaderboard.loc["nb"]
    assert board.positive_predictive_value == pytest.approx((0.8 + 1) / 2, abs=0.02)
    assert board.positive_predictive_value_low < (0.8 + 1 + 0) / 3


def test_one_of_many_classes_does_not_get_the_noise_of_all_their_shares():
    rng = np.random.default_rng(0)
    labels = rng.integers(8, size=900)
    frame = pd.DataFrame(rng.normal(0, 0.3, (8, 6))[labels] + rng.normal(size=(900, 6))).assign(label=labels)
    study = heldout.compare(frame, "label", classifiers={"nb": BAYES}, independent=True)
    widths = [own["specificity"].high - own["specificity"].low for own in study._results.results["nb"].per_class]
    assert np.median(widths) < 0.25


@pytest.mark.parametrize("hits", [0, 1, 17, 40])
def test_a_plain_rate_gets_about_clopper_and_pearsons_interval(hits):
    share = np.asarray(hits / 40)
    found = bounds(noise.Noise(share, share * (1 - share) / 40, np.asarray(1e9), np.asarray(1 / 40)), (0, 1))
    assert_allclose(found, stats.binomtest(hits, 40).proportion_ci(), atol=0.004)


def test_on_an_external_table_a_difference_in_roc_auc_has_delongs_error():
    labels, first = risky_rows(3000)
    second = first + np.random.default_rng(1).normal(size=3000)
    both = {"a": first, "b": second}
    pair = pair_on(evaluated(labels, both, external=(labels, both))[0].external, "roc_auc")
    wins = [np.greater.outer(own[labels == 1], own[labels == 0]) * 1.0 for own in (first, second)]
    gaps = wins[0] - wins[1]
    delong = np.sqrt(sum(gaps.mean(axis=axis).var(ddof=1) / gaps.shape[1 - axis] for axis in (0, 1)))
    assert pair.difference == pytest.approx(gaps.mean(), abs=1e-6)
    assert error_of(pair, 3000) == pytest.approx(delong, rel=0.01)


def test_with_many_groups_the_error_is_the_cluster_robust_one():
    labels, first = risky_rows(4000)
    groups = np.arange(4000) // 20
    second = first + np.random.default_rng(1).normal(size=200)[groups]
    study, _ = evaluated(labels, {"a": first, "b": second}, groups=groups)
    losses = [(1 / (1 + np.exp(-own)) - labels) ** 2 for own in (first, second)]
    fit = sm.OLS(losses[0] - losses[1], np.ones(4000)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert 1 <= error_of(pair_on(study, "brier"), 199) / fit.bse[0] <= 1.3


def test_a_few_sites_get_a_t_interval_over_the_sites():
    labels, first = risky_rows(6000)
    sites = np.arange(6000) % 6
    study, _ = evaluated(labels, {"a": first, "b": first + sites / 2}, groups=sites)
    gaps = study.results["a"].values("brier") - study.results["b"].values("brier")
    assert error_of(pair_on(study, "brier"), 5) == pytest.approx(stats.sem(gaps) * np.sqrt(1.5), rel=0.01)


def test_more_trials_cannot_make_up_for_few_rows():
    labels, log_odds = risky_rows(200)
    few, many = (evaluated(labels, {"a": log_odds}, split={"trials": n})[0].results["a"] for n in (20, 200))
    assert np.ptp(many.intervals["roc_auc"]) == pytest.approx(np.ptp(few.intervals["roc_auc"]), rel=0.15)


def test_a_large_tables_sample_gives_the_intervals_of_all_its_rows(monkeypatch):
    labels, log_odds = risky_rows(40_000)
    sampled = evaluated(labels, {"a": log_odds})[0].results["a"]
    monkeypatch.setattr(sample, "_ROWS", 40_000)
    whole = evaluated(labels, {"a": log_odds})[0].results["a"]
    assert sampled.estimates != whole.estimates
    for name, estimate in whole.estimates.items():
        assert sampled.estimates[name].value == pytest.approx(estimate.value)
        assert np.ptp(sampled.intervals[name]) == pytest.approx(estimate.high - estimate.low, rel=0.3)
    ratios = [np.ptp(sampled.intervals[name]) / np.ptp(whole.intervals[name]) for name in whole.estimates]
    assert np.median(ratios) == pytest.approx(1, abs=0.05)


def test_importance_and_learning_curves_are_summarised_over_the_trials_that_have_them():
    labels, log_odds = risky_rows(500)
    falls = np.random.default_rng(0).normal(0.1, 0.02, 20)
    measured = {
        "importance": [{"rare": 0.01 * t} if t < 2 else {"age": fall} for t, fall in enumerate(falls)],
        "learning_curve": [{"0.5": 0.6 + fall} for fall in falls],
    }
    result = evaluated(labels, {"a": log_odds}, record=TrainingRecord(measured=measured))[0].results["a"]
    assert list(result.importance) == ["age", "rare"]
    age = result.importance["age"]
    expected = stats.t.interval(0.95, 17, falls[2:].mean(), falls[2:].std(ddof=1) * np.sqrt(2.5 * 0.2))
    assert (age.low, age.high) == pytest.approx(expected, abs=2e-4)
    [(share, half), whole] = result.learning_curve
    assert (share, half.value, whole) == (0.5, pytest.approx(0.6 + falls.mean()), (1, result.estimates["roc_auc"]))
    assert half.low < half.value < half.high


@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    rows=st.integers(20, 90),
    trials=st.sampled_from([1, 2, 7]),
    groups=st.sampled_from([None, 2, 5, 15]),
    timed=st.booleans(),
    sharpness=st.sampled_from([0, 1, 1e9]),
)
def test_any_study_has_intervals_around_its_figures_and_a_verdict(seed, rows, trials, groups, timed, sharpness):
    rng = np.random.default_rng(seed)
    labels = (np.arange(rows) // (groups or 1) % 2 == 0) & (rng.random(rows) < 0.7) | (np.arange(rows) < 2)
    labels = np.where(np.arange(rows) // 2 == 1, 0, labels)
    both = {"a": sharpness * (labels - 0.5), "b": rng.normal(size=rows)}
    study, _ = evaluated(
        labels,
        both,
        external=(labels[:12], {name: own[:12] for name, own in both.items()}),
        split={"trials": trials, "seed": seed},
        groups=groups and np.arange(rows) % groups,
        times=np.arange(rows) // 3.0 if timed else None,
        subgroups={"part": Subgroups(("p", "q", "r"), rng.choice(3, rows, p=[0.7, 0.25, 0.05]))},
    )
    assert msgspec.json.decode(msgspec.json.encode(study), type=StudyResults) == study
    assert verdict(study)
    figures = [result.estimates for side in (study, study.external) for result in side.results.values()]
    figures += [own for part in study.subgroups + study.periods for own in part.estimates.values()]
    figures += [row.estimates for row in study.results["b"].thresholds]
    for estimate in (own for estimates in figures for own in estimates.values() if own.value is not None):
        assert estimate.low - 1e-9 <= estimate.value <= estimate.high + 1e-9
        assert estimate.low < estimate.high
