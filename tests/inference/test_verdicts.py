import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests

import heldout
from heldout.inference.comparisons import holm, judge
from heldout.inference.noise import Noise
from heldout.report.verdict import verdict
from tests.inference.helpers import BAYES, evaluated, frame_with_signal, risky_rows


def judged(means, error, metric="accuracy"):
    noises = {("a", str(i)): Noise(*map(np.asarray, (mean, error**2, 30, 0.0))) for i, mean in enumerate(means)}
    return judge(noises, metric, rope=0.01, allowed=True)


def text_of(*arguments, **options):
    return " ".join(verdict(evaluated(*arguments, **options)[0]))


def test_holm_agrees_with_statsmodels_and_skips_undefined_tests():
    p = [0.5, 0.003, 0.32, 0.054, 0.0003]
    assert_allclose(holm([*p, np.nan]), [*multipletests(p, method="holm")[1], np.nan])


def test_a_difference_gets_students_interval_and_p_value():
    [pair] = judged([0.05], 0.02)
    assert_allclose(
        [pair.low, pair.high, pair.p_holm], [*stats.t.interval(0.95, 30, 0.05, 0.02), 2 * stats.t.sf(2.5, 30)]
    )


@pytest.mark.parametrize(
    ("mean", "error", "metric", "expected"),
    [
        (0.05, 0.01, "accuracy", "better"),
        (0.05, 0.01, "log_loss", "worse"),
        (0.05, 0.03, "accuracy", "cannot tell"),
        (0.0, 0.002, "accuracy", "equivalent"),
        (0.005, 0.0001, "accuracy", "equivalent"),  # although significant
    ],
)
def test_verdicts(mean, error, metric, expected):
    assert judged([mean], error, metric)[0].verdict == expected


def test_a_perfect_classifier_has_an_interval_and_beats_a_dummy():
    labels, _ = risky_rows(100)
    study, _ = evaluated(labels, {"perfect": 50 * (labels - 0.5), "dummy": np.full(100, -1)})
    assert {pair.verdict for pair in study.comparisons} == {"better"}
    assert study.results["perfect"].intervals["accuracy"] == (pytest.approx(0.025 ** (1 / 100), abs=0.002), 1)


@pytest.mark.parametrize(("rows", "expected"), [(40, "cannot tell"), (2000, "equivalent")])
def test_classifiers_that_always_agree_are_equivalent_only_on_enough_rows(rows, expected):
    labels, log_odds = risky_rows(rows)
    assert {pair.verdict for pair in evaluated(labels, {"a": log_odds, "b": log_odds})[0].comparisons} == {expected}


@pytest.mark.parametrize("sites", [2, 3])
def test_two_or_three_sites_allow_no_verdict(sites):
    labels, log_odds = risky_rows(3000)
    study, _ = evaluated(labels, {"a": log_odds, "b": -log_odds}, groups=np.arange(3000) % sites)
    assert {pair.verdict for pair in study.comparisons + study.against_baseline} == {"cannot tell"}
    assert f"With only {sites} groups" in " ".join(verdict(study))


def test_the_verdict_names_the_leader_its_equals_and_those_that_learn_nothing():
    entries = {"lazy": {"model": "linear_svm", "C": 1e-12}, "nb": BAYES, "twin": BAYES}
    study = heldout.compare(frame_with_signal(1000, [1, 1]), "label", classifiers=entries, score={"metric": "accuracy"})
    leads, corrected, *rest = study.verdict.splitlines()
    assert leads.startswith(f"nb leads on accuracy with {study.leaderboard.accuracy['nb']:.3f} (95% interval 0.")
    assert f"{study.leaderboard.accuracy['nb']:.3f}" in corrected
    assert rest == [
        "It is practically equivalent to twin.",
        "It is better than lazy.",
        f"lazy is not shown to beat always answering the commonest class ({study.leaderboard.accuracy['lazy']:.3f}).",
        "lazy only ever predicts 0.",
    ]
    against = study.comparisons.query("second == 'baseline' and metric == 'accuracy'")
    assert against.verdict.tolist() == ["equivalent", "better", "better"]


def test_a_leader_that_never_predicts_the_event_is_named_with_the_leader_on_roc_auc():
    labels, log_odds = risky_rows(1000, centre=-3.5, spread=1)
    first, second, *_ = verdict(
        evaluated(labels, {"never": np.full(1000, -3), "real": log_odds + 3}, score={"metric": "accuracy"})[0]
    )
    assert re.fullmatch(r"never leads on accuracy .*, but it only ever predicts 0\.", first)
    assert second.startswith("On ROC AUC, which needs no threshold, real leads with 0.7")


def test_the_corrected_score_takes_the_luck_out_of_the_best_of_several():
    rng = np.random.default_rng(0)
    best, corrected = [], []
    for _ in range(25):
        labels = rng.integers(0, 2, 100)
        study, _ = evaluated(labels, {name: rng.normal(size=100) for name in "abcdef"}, split={"trials": 10})
        best.append(study.results[study.ranking[0]].means["roc_auc"])
        corrected.append(study.corrected)
    assert np.mean(best) > 0.55
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.02)


def test_the_verdict_says_why_an_interval_that_excludes_zero_settles_nothing():
    labels, log_odds = risky_rows(600)
    noise = np.random.default_rng(1).normal(size=600)
    explained = []
    for blur in np.arange(0.3, 0.9, 0.04):
        study, _ = evaluated(labels, {"a": log_odds, "b": log_odds + blur * noise, "twin": log_odds})
        pair = next(pair for pair in study.comparisons if pair.metric == "roc_auc")
        explained.append("over b excludes 0" in " ".join(verdict(study)))
        assert explained[-1] == (pair.low > 0 and pair.verdict == "cannot tell")
    assert any(explained)


def test_the_rows_that_the_verdict_asks_for_settle_the_gap():
    labels, log_odds = risky_rows(300)
    blurred = log_odds + 0.5 * np.random.default_rng(3).normal(size=300)
    asked = re.search(r"would take roughly ([\d,]+) rows", text_of(labels, {"a": log_odds, "b": blurred}))
    rows = np.resize(np.arange(300), int(asked[1].replace(",", "")))  # more rows, with the very same gap
    assert "It is better than b." in text_of(labels[rows], {"a": log_odds[rows], "b": blurred[rows]})


def test_a_tiny_class_is_named_and_left_out_of_the_averages():
    frame = frame_with_signal(100, [50, 1])
    frame.loc[:2, ["x0", "label"]] = [[500, 2], [501, 2], [502, 2]]
    study = heldout.compare(frame, "label", classifiers={"nb": BAYES}, independent=True)
    assert study.leaderboard.balanced_accuracy["nb"] == 1
    assert study.verdict.endswith("class 2.")
