"""Verdicts on pairs, standings, and the recommendation."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests

import heldout
from heldout.inference.comparisons import holm, judge
from heldout.inference.intervals import MeanAndVariance
from heldout.inference.metric import MetricInfo
from heldout.inference.standings import Contest, Recommendation
from tests.inference.helpers import BAYES, evaluated, frame_with_signal, pair_on, risky_rows, scored_once, width


def judged(mean, error, direction=1):
    metric = MetricInfo(title="m", direction=direction)
    return judge({("a", "b"): MeanAndVariance(mean, error**2, 30)}, "m", metric, rope=0.01, allowed=True)[0]


def contest_of(means, error=0.01, rope=0.0, direction=1):
    """Models with independent errors, such that each difference has this standard error."""
    pairs = itertools.permutations(means, 2)
    differences = {(a, b): MeanAndVariance(means[a] - means[b], error**2, 1e9) for a, b in pairs}
    return Contest(means, differences, MetricInfo(title="m", direction=direction), rope, allows_verdicts=True)


def verdicts(contest):
    return [standing.verdict for standing in contest.standings.values()]


def test_holm_agrees_with_statsmodels_and_skips_undefined_tests():
    p = [0.5, 0.003, 0.32, 0.054, 0.0003]
    assert_allclose(holm([*p, np.nan]), [*multipletests(p, method="holm")[1], np.nan])


def test_a_difference_gets_students_interval_and_p_value():
    pair = judged(0.05, 0.02)
    expected = [*stats.t.interval(0.95, 30, 0.05, 0.02), 2 * stats.t.sf(2.5, 30)]
    assert_allclose([pair.low, pair.high, pair.p_holm], expected)


@pytest.mark.parametrize(
    ("mean", "error", "direction", "expected"),
    [
        (0.05, 0.01, 1, "better"),
        (0.05, 0.01, -1, "worse"),
        (0.05, 0.03, 1, "cannot tell"),
        (0.0, 0.002, 1, "equivalent"),
        (0.005, 0.0001, 1, "equivalent"),  # although significant
    ],
)
def test_verdicts_on_a_pair(mean, error, direction, expected):
    assert judged(mean, error, direction).verdict == expected


def test_a_model_is_ruled_out_at_dunnetts_critical_value():
    contest = contest_of({"a": 0.8, "b": 0.8, "c": 0.8, "d": 0.779, "e": 0.778})
    assert verdicts(contest) == ["contender"] * 4 + ["ruled out"]
    gap = contest.standings["e"].gap
    # Dunnett's (1955) one-sided table has 2.16 for four comparisons.
    assert [gap.value, gap.low, gap.high] == pytest.approx([0.022, 0.022 - 0.0216, 0.022 + 0.0196], abs=3e-4)


@pytest.mark.parametrize("others", [1, 2, 8])
def test_the_best_model_stays_the_best_when_weaker_ones_join(others):
    contest = contest_of({"tuned": 0.2, "default": 0.22} | {f"weak{j}": 0.3 for j in range(others - 1)}, direction=-1)
    assert verdicts(contest) == ["best"] + ["ruled out"] * others
    assert contest.standings["tuned"].gap.value == pytest.approx(-0.02)
    assert contest.recommendation(500, None) == Recommendation("tuned", most_cost=0)


def test_the_first_listed_model_within_rope_is_recommended_with_the_most_that_it_could_cost():
    contest = contest_of({"weak": 0.9, "simple": 0.93, "stack": 0.931}, error=0.001, rope=0.01)
    assert verdicts(contest) == ["ruled out", "equivalent", "equivalent"]
    # No rows are asked for, since more of them could not change the choice.
    assert contest.recommendation(500, None) == Recommendation("simple", pytest.approx(0.00296, abs=1e-5), "stack")


def test_a_model_that_is_ruled_out_is_not_recommended():
    assert (
        contest_of({"simple": 0.921, "stack": 0.93}, error=0.002, rope=0.01).recommendation(500, None).name == "stack"
    )


def test_the_rows_needed_are_those_of_a_power_calculation():
    chosen = contest_of({"a": 0.81, "b": 0.8}, error=0.02, rope=0.01 - 1e-9).recommendation(1000, 100)
    growth = ((1.96 + 0.84) * 0.02 / 0.02) ** 2  # to show that b, which is 0.01 behind, is not 0.01 ahead
    assert (chosen.rows_needed, chosen.groups_needed) == pytest.approx((1000 * growth, 100 * growth), rel=0.06)


def test_twins_are_asked_for_no_more_rows_than_it_takes_to_show_them_equivalent():
    def twins(rows):
        labels, log_odds = risky_rows(rows)
        return evaluated(labels, {"a": log_odds, "b": log_odds})[0]

    needed = twins(100).recommended.rows_needed
    assert pair_on(twins(int(needed * 1.2)), "roc_auc").verdict == "equivalent"
    assert pair_on(twins(int(needed * 0.7)), "roc_auc").verdict == "cannot tell"


def test_a_clear_gain_on_another_metric_comes_with_the_recommendation():
    labels, log_odds = risky_rows(1000)
    chosen = evaluated(labels, {"overconfident": 4 * log_odds, "calibrated": log_odds})[0].recommended
    assert chosen.name == "overconfident"
    assert {(pair.first, pair.metric) for pair in chosen.clear_gains} == {
        ("calibrated", "brier"),
        ("calibrated", "log_loss"),
    }


def test_tests_against_the_reference_are_corrected_over_those_alone():
    labels, log_odds = risky_rows(600)
    noise = np.random.default_rng(1).normal(size=(4, 600))
    models = {"old": log_odds + noise[0], "new": log_odds, "x": noise[1], "y": noise[2], "z": noise[3]}
    study = scored_once(labels, models, score={"reference": "old"})
    found = [pair for pair in study.against_reference if pair.metric == "roc_auc"]
    assert [(pair.first, pair.second, pair.verdict) for pair in found] == [
        ("new", "old", "better"),
        *((name, "old", "worse") for name in "xyz"),
    ]
    assert found[0].p_holm < pair_on(study, "roc_auc").p_holm


def test_a_perfect_classifier_has_an_interval_and_beats_a_dummy():
    labels, _ = risky_rows(100)
    study, _ = evaluated(labels, {"perfect": 50 * (labels - 0.5), "dummy": np.full(100, -1)})
    assert {pair.verdict for pair in study.comparisons} == {"better"}
    accuracy = study.results["perfect"].estimates["accuracy"]
    assert (accuracy.low, accuracy.high) == (pytest.approx(0.025 ** (1 / 100), abs=0.004), 1)


@pytest.mark.parametrize(("rows", "expected"), [(40, "cannot tell"), (2000, "equivalent")])
def test_classifiers_that_always_agree_are_equivalent_only_on_enough_rows(rows, expected):
    labels, log_odds = risky_rows(rows)
    assert {pair.verdict for pair in evaluated(labels, {"a": log_odds, "b": log_odds})[0].comparisons} == {expected}


@pytest.mark.parametrize("sites", [2, 3])
def test_two_or_three_sites_allow_no_verdict(sites):
    labels, log_odds = risky_rows(3000)
    study, _ = evaluated(labels, {"a": log_odds, "b": -log_odds}, groups=np.arange(3000) % sites)
    assert {pair.verdict for pair in study.comparisons + study.against_baseline} == {"cannot tell"}
    assert {result.standing.verdict for result in study.results.values()} == {"contender"}
    assert study.recommended == Recommendation("a")


def test_a_model_beats_the_baseline_only_if_its_interval_of_roc_auc_excludes_one_half():
    labels, log_odds = risky_rows(150)
    noise, found = np.random.default_rng(1).normal(size=150), set()
    for blur in np.linspace(0, 4, 15):
        study, _ = evaluated(labels, {"a": log_odds + blur * noise}, times=np.arange(150) // 50 * 1.0)
        [verdict] = (pair.verdict for pair in study.against_baseline if pair.metric == "roc_auc")
        found.add((study.trials, verdict, study.results["a"].estimates["roc_auc"].low > 0.5))
    assert (2, "better", True) in found
    assert (2, "better", False) not in found


def test_the_corrected_score_takes_the_luck_out_of_the_best_of_several():
    rng = np.random.default_rng(0)
    best, corrected = [], []
    for _ in range(20):
        study = scored_once(rng.integers(0, 2, 100), {name: rng.normal(size=100) for name in "abcde"})
        best.append(study.results[study.ranking[0]].means["roc_auc"])
        corrected.append(study.corrected)
    assert np.mean(best) > 0.55
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.025)


def test_the_leaderboard_ends_with_each_models_gap_and_standing():
    entries = {"lazy": {"model": "linear_svm", "C": 1e-12}, "nb": BAYES, "twin": BAYES}
    study = heldout.compare(frame_with_signal(1000, [1, 1]), "label", classifiers=entries, score={"metric": "accuracy"})
    board = study.leaderboard
    assert list(board.columns[-4:]) == ["gap", "gap_low", "gap_high", "standing"]
    assert board.standing.to_dict() == {"nb": "equivalent", "twin": "equivalent", "lazy": "ruled out"}
    assert board.gap["lazy"] == pytest.approx(board.accuracy["nb"] - board.accuracy["lazy"], abs=2e-6)
    against = study.comparisons.query("second == 'baseline' and metric == 'accuracy'")
    assert against.verdict.tolist() == ["equivalent", "better", "better"]


def test_a_tiny_class_is_left_out_of_the_averages():
    frame = frame_with_signal(100, [50, 1])
    frame.loc[:2, ["x0", "label"]] = [[500, 2], [501, 2], [502, 2]]
    study = heldout.compare(frame, "label", classifiers={"nb": BAYES}, independent=True)
    assert (study.leaderboard.balanced_accuracy["nb"], study._results.untested) == (1, ["2"])


@pytest.mark.parametrize(("centre", "false_negative"), [(-0.7, 5), (-0.7, 20), (0, 5), (0.7, 0.1)])
def test_a_good_model_beats_the_baseline_on_cost(centre, false_negative):
    labels, log_odds = risky_rows(600, centre=centre, spread=6)
    score = {"metric": "cost", "costs": {"false_positive": 1, "false_negative": false_negative}}
    study, _ = evaluated(labels, {"a": log_odds}, score=score | {"threshold": 1 / (1 + false_negative)})
    # The baseline always gives one answer, so only the share of events moves its cost.
    share = labels.mean()
    cost_of_a_mistake = 1 if false_negative > 1 else false_negative
    binomial_width = 2 * 1.96 * cost_of_a_mistake * np.sqrt(share * (1 - share) / len(labels))
    assert 0.9 < width(study.baseline["cost"]) / binomial_width < 2
    assert [pair.verdict for pair in study.against_baseline if pair.metric == "cost"] == ["better"]
