"""The verdict says which model to use, what that could cost, and little else."""

import re

import numpy as np
import pytest
from scipy.special import expit

import heldout
from tests.report.helpers import BAYES, judged, methods_of, prices, risks, with_predictions


def test_the_usual_verdict_is_three_lines_that_agree_with_the_leaderboard():
    study = judged(with_predictions(risks(8000), {"simple": 0.15, "complex": 0, "poor": 1, "worst": 2}))
    board = study.leaderboard
    simple = board.loc["simple"]
    assert study.verdict.splitlines() == [
        f"Use simple: ROC AUC {simple.roc_auc:.3f} "
        f"(95% confidence interval {simple.roc_auc_low:.3f} to {simple.roc_auc_high:.3f}).",
        f"complex scores highest, but only by {simple.gap:.3f}, and in a near tie the model listed first is chosen. "
        f"At worst, another model is really better by {simple.gap_high:.3f}.",
        f"Ruled out: poor ({board.gap['poor']:.3f} behind) and worst ({board.gap['worst']:.3f} behind).",
    ]


def test_a_clear_lead_is_called_significant_and_asks_for_no_more_rows():
    verdict = judged(with_predictions(risks(2000), {"poor": 1.5, "good": 0})).verdict
    assert verdict.startswith("Use good: ")
    assert "which is significant" in verdict
    assert "rows" not in verdict


def test_a_lead_that_could_be_chance_comes_with_its_worst_case_and_the_rows_to_settle_it():
    study = judged(with_predictions(risks(150), {"lucky": 0.7, "other": 0}))
    assert study.leader == "lucky"
    assert "could be chance" in study.verdict
    assert f"another model is really better by {study.leaderboard.gap_high['lucky']:.3f}." in study.verdict
    assert re.search(r"about [\d,]+ rows", study.verdict)


def test_nothing_is_recommended_where_no_model_beats_the_baseline():
    frame = risks(300)
    frame = frame[["label"]].assign(a=expit(frame.noise), b=expit(frame.noise[::-1].to_numpy()))
    assert judged(frame).verdict.startswith("Use none of these yet: no model is shown to beat the baseline")


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("poor", r"good \(by 0\.\d{3}\) significantly beats the reference, poor\."),
        ("good", "No model is shown to beat"),
    ],
)
def test_the_verdict_says_whether_anything_beats_the_reference(reference, answer):
    study = judged(with_predictions(risks(1000), {"poor": 1.5, "good": 0}), score={"reference": reference})
    assert re.search(answer, study.verdict)


def test_a_clear_gain_on_another_metric_is_mentioned():
    frame = risks(2000)
    # Both rank the rows alike, but the first one's probabilities are far too high.
    study = judged(frame[["label"]].assign(shifted=expit(frame.log_odds + 3), right=expit(frame.log_odds)))
    assert study.verdict.startswith("Use shifted")
    assert "matters to you, right is significantly better there" in study.verdict


def test_a_gain_of_the_recommended_model_is_mentioned_where_the_studys_metric_cannot_tell():
    frame = risks(300)
    frame = frame[["label"]].assign(right=expit(frame.log_odds), shifted=expit(frame.log_odds + 0.3 * frame.noise + 3))
    assert re.search(r"(?s)^Use right.*On [\w ]+, right is significantly better than shifted", judged(frame).verdict)


def test_the_luck_of_the_best_of_many_is_taken_out():
    frame, rng = risks(120), np.random.default_rng(1)
    study = judged(
        frame[["label"]].assign(**{name: expit(frame.log_odds + 1.5 * rng.normal(size=120)) for name in "abcdef"})
    )
    expected = re.search(r"best of 6 models flatters its score: expect about (0\.\d+) on new data", study.verdict)
    assert float(expected[1]) < study.leaderboard.roc_auc.max()


def test_a_model_that_never_predicts_the_event_is_named_with_the_leader_on_roc_auc():
    frame = risks(1000, centre=-3.5)
    frame = frame[["label"]].assign(never=expit(frame.noise / 10 - 3), real=expit(frame.log_odds + 3))
    verdict = judged(frame, score={"metric": "accuracy"}).verdict
    assert "never only ever predicts 0. On ROC AUC, which needs no threshold, real leads with 0.8" in verdict


def test_two_or_three_sites_allow_no_verdict():
    frame = risks(300).assign(site=np.arange(300) % 3)
    study = heldout.compare(
        frame, "label", classifiers={"a": BAYES, "b": BAYES | {"without": "log_odds"}}, group="site"
    )
    assert study.verdict.startswith("There is no verdict: 3 groups are too few")
    assert "significant" not in study.verdict


@pytest.mark.parametrize("shift", [0, 1])
def test_blank_external_labels_and_risks_that_are_far_off_stand_in_the_verdict_and_the_methods(shift, tmp_path):
    later = risks(1500, seed=1)
    external = later[["label"]].astype(float).assign(score=expit(later.log_odds - shift))
    external.loc[np.arange(1500) % 100 < 41 * shift, "label"] = np.nan
    study = judged(with_predictions(risks(1500), {"score": 0}), external=external)
    for text in (study.verdict, methods_of(study, tmp_path)):
        assert ("are too low (calibration intercept" in text) == ("41%" in text) == bool(shift)


def test_a_rival_that_wins_on_the_external_rows_is_named():
    frame, external = with_predictions(risks(800), {"a": 0, "b": 3}), with_predictions(risks(800), {"a": 3, "b": 0})
    verdict = judged(frame, external=external).verdict
    assert verdict.startswith("Use a: ")
    assert "did not hold" in verdict
    assert "Caution: on the external rows, b is significantly better than a" in verdict


def test_a_class_too_small_to_test_is_counted_but_not_named():
    frame = risks(200).assign(label=lambda frame: frame.label.map({0: "well", 1: "ill"}))
    frame.loc[0, "label"] = "syphilis"
    verdict = heldout.compare(frame, "label", classifiers={"nb": BAYES}).verdict
    assert "One class is too small to test" in verdict
    assert "syphilis" not in verdict


def test_the_summary_shows_each_standing_and_ends_with_the_verdict():
    study = judged(with_predictions(risks(2000), {"poor": 1.5, "good": 0}))
    assert re.search(r"good .* best .*\npoor .* ruled out ", repr(study))
    assert repr(study).endswith(study.verdict)


def test_the_labels_units_change_only_the_numbers_and_those_keep_their_digits():
    models = {"blind": {"model": "linear", "without": "age"}, "linear": {"model": "linear"}}
    number, words, numbers = r"\d[\d,.]*(?:e-\d+)?(?<![.,])", set(), []
    for scale in (1, 1e-7, 1e7):
        verdict = heldout.compare(prices(200, scale), "label", regressors=models, split={"trials": 5}).verdict
        verdict = verdict.replace("95%", "")
        words.add(re.sub(number, "N", verdict))
        numbers.append([float(found.replace(",", "")) / scale for found in re.findall(number, verdict)])
    assert len(words) == 1
    assert numbers[1] == pytest.approx(numbers[0], rel=0.002) == numbers[2]
