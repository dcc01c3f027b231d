"""The variance against the textbook's in cases where that is known, and its coverage in simulated studies."""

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
from benchmarks import honesty
from benchmarks.honesty_cells import CELLS
from heldout.core.table import Subgroups
from heldout.inference import influence
from heldout.inference.intervals import MeanAndVariance
from heldout.inference.tables import result_tables
from heldout.running.runs import TrainingRecord
from heldout.tasks.classification import CLASSIFICATION
from tests.inference.helpers import BAYES, evaluated, pair_on, risky_rows, scored_once, table_without_features, width

ALLOWANCE = 1.15  # for a difference, as docs/methods.md states it


def standard_error(pair, degrees=1e9):
    return width(pair) / 2 / stats.t.ppf(0.975, degrees)


@pytest.mark.parametrize("name", ["300 rows, 10% events", "4 sites", "Regression, 60 rows"])
def test_simulated_studies_cover_and_name_few_false_winners(name):
    records = honesty.with_truths(honesty.simulate(CELLS[name], 30, zlib.crc32(name.encode())))
    figures, rates = honesty.intervals(records, 0), honesty.verdict_rates(records)
    # So few studies judge only the typical figure; `make bench ONLY=honesty` holds each one to its floor.
    assert figures.coverage.mean() >= 0.94
    assert figures[figures.family == "score"].width.median() < (1.9 if "sites" in name else 1.35)
    assert max(rates[promise].mean() for promise in rates if promise != "found") <= 0.06


def test_the_interval_of_average_precision_allows_for_events_that_count_themselves():
    rng, held = np.random.default_rng(0), []
    for _ in range(20):
        found = evaluated(np.arange(400) % 20 // 19, {"noise": rng.normal(size=400)})[0].results["noise"].estimates
        held.append((found["average_precision"].value, found["average_precision"].low <= 0.05))
    mean, coverage = np.mean(held, axis=0)
    assert mean > 0.08  # where the truth is the share of events, 0.05
    assert coverage >= 0.9


def test_a_class_that_is_never_predicted_does_not_flatter_the_interval_of_the_predictive_value():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=900), "label": np.arange(900) % 9 // 4})
    frame["x"] += 8 * (frame.label == 1)
    board = heldout.compare(frame, "label", classifiers={"nb": BAYES}, independent=True).leaderboard.loc["nb"]
    assert board.positive_predictive_value == pytest.approx((0.8 + 1) / 2, abs=0.02)
    assert board.positive_predictive_value_low < (0.8 + 1 + 0) / 3


@pytest.mark.parametrize("hits", [0, 1, 17, 40])
def test_a_plain_rate_gets_wilsons_interval(hits):
    share = hits / 40
    found = MeanAndVariance(share, share * (1 - share) / 40, 1e9, row_effect=1 / 40).estimate((0, 1))
    assert_allclose([found.low, found.high], stats.binomtest(hits, 40).proportion_ci(method="wilson"), atol=0.003)


@pytest.mark.parametrize(("rows", "tolerance"), [(3000, 0.01), (400, 0.05)])
def test_for_supplied_predictions_a_difference_in_roc_auc_has_delongs_interval(rows, tolerance):
    labels, first = risky_rows(rows)
    second = first + np.random.default_rng(1).normal(size=rows)
    pair = pair_on(scored_once(labels, {"a": first, "b": second}), "roc_auc")
    wins = [np.greater.outer(scores[labels == 1], scores[labels == 0]) * 1.0 for scores in (first, second)]
    gaps = wins[0] - wins[1]
    delong = np.sqrt(sum(gaps.mean(axis=axis).var(ddof=1) / gaps.shape[1 - axis] for axis in (0, 1)))
    assert pair.difference == pytest.approx(gaps.mean(), abs=1e-6)
    assert standard_error(pair) == pytest.approx(delong, rel=tolerance)


@pytest.mark.parametrize("weighted", [False, True])
def test_with_many_groups_the_error_is_the_cluster_robust_one(weighted):
    labels, first = risky_rows(4000)
    rng, groups = np.random.default_rng(1), np.arange(4000) // 10
    second, weights = first + rng.normal(size=400)[groups], rng.lognormal(0, 0.5 * weighted, 4000)
    pair = pair_on(scored_once(labels, {"a": first, "b": second}, groups=groups, weights=weights), "brier")
    losses = [(1 / (1 + np.exp(-log_odds)) - labels) ** 2 for log_odds in (first, second)]
    fit = sm.WLS(losses[0] - losses[1], np.ones(4000), weights).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert (pair.difference, standard_error(pair)) == (
        pytest.approx(fit.params[0]),
        pytest.approx(fit.bse[0], rel=0.04),
    )


def test_a_model_that_never_changes_gets_the_variance_of_its_rows_and_the_allowance():
    labels, first = risky_rows(2000)
    both = {"a": first, "b": first + np.random.default_rng(1).normal(size=2000)}
    twice, once = (pair_on(study, "brier") for study in (evaluated(labels, both)[0], scored_once(labels, both)))
    assert width(twice) / width(once) == pytest.approx(np.sqrt(ALLOWANCE), rel=0.01)


def test_a_few_sites_get_a_t_interval_over_the_sites():
    labels, first = risky_rows(6000)
    sites = np.arange(6000) % 6
    study, _ = evaluated(labels, {"a": first, "b": first + sites / 2}, groups=sites)
    gaps = np.subtract(study.results["a"].trials["brier"], study.results["b"].trials["brier"])
    expected = stats.sem(gaps) * np.sqrt(ALLOWANCE * 1.75)
    assert standard_error(pair_on(study, "brier"), 5) == pytest.approx(expected, rel=0.01)


def test_more_trials_cannot_make_up_for_few_rows():
    labels, log_odds = risky_rows(200)
    few, many = (evaluated(labels, {"a": log_odds}, split={"trials": n})[0].results["a"] for n in (20, 100))
    assert width(many.estimates["roc_auc"]) == pytest.approx(width(few.estimates["roc_auc"]), rel=0.15)


def test_adding_a_large_tables_rows_up_in_blocks_keeps_its_intervals(monkeypatch):
    labels, log_odds = risky_rows(12_000)
    whole = evaluated(labels, {"a": log_odds})[0].results["a"].estimates
    monkeypatch.setattr(influence, "_MOST_BLOCKS", 3000)
    blocked = evaluated(labels, {"a": log_odds})[0].results["a"].estimates
    assert blocked != whole
    assert list(map(width, blocked.values())) == pytest.approx(list(map(width, whole.values())), rel=0.06)


def test_multiplying_the_weights_changes_no_figure():
    labels, log_odds = risky_rows(500)
    frame = pd.DataFrame({"x": log_odds, "label": labels, "w": np.random.default_rng(1).lognormal(size=500)})
    entries = {"lr": {"model": "logistic"}}
    plain, scaled = (
        heldout.compare(frame.assign(w=frame.w * factor), "label", classifiers=entries, weight="w")._results
        for factor in (1, 1000)
    )
    assert result_tables(CLASSIFICATION, scaled) == result_tables(CLASSIFICATION, plain)


def test_importance_and_learning_curves_are_summarised_over_the_trials():
    labels, log_odds = risky_rows(500)
    falls = np.random.default_rng(0).normal(0.1, 0.02, 10)
    measured = {
        "importance": [{"sex": fall / 10, "age": fall} for fall in falls],
        "learning_curve": [{"0.5": 0.6 + fall} for fall in falls],
    }
    record = TrainingRecord(measured=measured, importance_metric="ROC AUC")
    result = evaluated(labels, {"a": log_odds}, record=record)[0].results["a"]
    assert (list(result.importance), result.importance_metric) == (["age", "sex"], "roc_auc")
    age = result.importance["age"]
    expected = stats.t.interval(0.95, 9, falls.mean(), falls.std(ddof=1) * np.sqrt(ALLOWANCE * 1.75 * 0.2))
    assert (age.low, age.high) == pytest.approx(expected, abs=2e-4)
    [(share, half), whole] = result.learning_curve
    assert (share, half.value, whole) == (0.5, pytest.approx(0.6 + falls.mean()), (1, result.estimates["roc_auc"]))
    assert half.low < half.value < half.high


def test_importance_reaches_no_further_than_the_score_can_fall_or_rise():
    labels, log_odds = risky_rows(500)
    record = TrainingRecord(measured={"importance": [{"age": 0.04}, {"age": 0.22}]}, importance_metric="ROC AUC")
    result = evaluated(labels, {"a": log_odds}, record=record, split={"trials": 2})[0].results["a"]
    age, score = result.importance["age"], result.estimates["roc_auc"].value
    assert (age.low, age.high) == pytest.approx((score - 1, score))


@settings(max_examples=40)
@given(
    seed=st.integers(0, 999),
    rows=st.integers(20, 90),
    trials=st.sampled_from([1, 2, 7]),
    groups=st.sampled_from([None, 2, 5, 15]),
    timed=st.booleans(),
    sharpness=st.sampled_from([0, 1, 1e9]),
    label_type=st.sampled_from([int, float]),
    weighted=st.booleans(),
)
def test_any_study_has_intervals_around_its_figures(seed, rows, trials, groups, timed, sharpness, label_type, weighted):
    rng = np.random.default_rng(seed)
    labels = (np.arange(rows) // (groups or 1) % 2 == 0) & (rng.random(rows) < 0.7) | (np.arange(rows) < 2)
    labels = np.where(np.arange(rows) // 2 == 1, 0, labels).astype(label_type)
    both = {"a": sharpness * (labels - 0.5 * (label_type is int)), "b": rng.normal(size=rows)}
    study, _ = evaluated(
        labels,
        both,
        external=(labels[:12], {name: values[:12] for name, values in both.items()}),
        split={"trials": trials, "seed": seed},
        groups=groups and np.arange(rows) % groups,
        times=np.arange(rows) // 3.0 if timed else None,
        weights=rng.lognormal(0, 2, rows) if weighted else None,
        subgroups={"part": Subgroups(("p", "q", "r"), rng.choice(3, rows, p=[0.7, 0.25, 0.05]))},
    )
    stored_type = table_without_features(labels).task.scoring.results_type
    assert msgspec.json.decode(msgspec.json.encode(study), type=stored_type) == study
    figures = [result.estimates for side in (study, study.external) for result in side.results.values()]
    figures += [estimates for part in study.subgroups + study.periods for estimates in part.estimates.values()]
    for name, estimate in (item for estimates in figures for item in estimates.items() if item[1].value is not None):
        least, most = study.metrics[name].limits
        assert estimate.low - 1e-9 <= estimate.value <= estimate.high + 1e-9
        assert least is None or least <= estimate.low
        assert most is None or estimate.high <= most
        assert estimate.low < estimate.high or label_type is float
