import numpy as np
import pytest
from numpy.testing import assert_allclose

from heldout.evaluation.comparisons import Estimate, holm, judge
from heldout.evaluation.verdict import verdict
from tests.helpers import run_study, table_of
from tests.studies import default_params, make_table

BAYES = {"model": "naive_bayes"}


def shares(estimate, rope=0.01):
    worse, not_better = estimate.share_below(-rope), estimate.share_below(rope)
    return [worse, not_better - worse, 1 - not_better]


def verdict_on(differences, metric="accuracy"):
    return judge({("a", "b"): np.array(differences, dtype=float)}, metric, 0.25, 0.01)[0]


def test_the_corrected_t_test():
    estimate = Estimate.of(np.array([0.02, -0.01, 0.03, 0, 0.01]), 1 / 4)
    found = [estimate.error, estimate.mean / estimate.error, estimate.p_value, *estimate.interval, *shares(estimate)]
    assert_allclose(found, [0.0106066, 0.942809, 0.399162, -0.019449, 0.039449, 0.066209, 0.433791, 0.5], atol=1e-6)


def test_scikit_learns_worked_example():
    noise = np.tile([-1, 1], 50)
    estimate = Estimate.of(0.01 + 0.0382968 * noise / noise.std(ddof=1), 1 / 9)
    found = [estimate.mean / estimate.error, estimate.p_value / 2, *shares(estimate)]
    assert_allclose(found, [0.750, 0.227, 0.068, 0.432, 0.500], atol=5e-4)


def test_holm_skips_undefined_tests():
    assert_allclose(holm([0.5, 0.003, np.nan, 0.32, 0.054, 0.0003]), [0.64, 0.012, np.nan, 0.64, 0.162, 0.0015])


@pytest.mark.parametrize(
    ("differences", "metric", "expected"),
    [
        ([0.05, 0.06, 0.04, 0.05], "accuracy", "better"),
        ([0.05, 0.06, 0.04, 0.05], "brier", "worse"),
        ([0.001, -0.001, 0.002, -0.002], "accuracy", "equivalent"),
        ([0.05, -0.06, 0.04, 0.05], "accuracy", "cannot tell"),
    ],
)
def test_verdicts(differences, metric, expected):
    assert verdict_on(differences, metric).verdict == expected


@pytest.mark.parametrize(
    ("differences", "expected"),
    [([0.3], "cannot tell"), ([0], "cannot tell"), ([0.1] * 3, "cannot tell"), ([0, 0], "equivalent")],
)
def test_without_spread_there_is_no_interval(differences, expected):
    found = verdict_on(differences)
    assert (found.verdict, found.low, found.high, found.p_holm) == (expected, None, None, None)


def simulated_verdicts(second_strength, studies):
    """Two classifiers see a feature each, so only the features' strengths set them apart."""
    rng = np.random.default_rng(0)
    for _ in range(studies):
        y = (np.arange(768) < 268).astype(int)
        X = rng.normal(size=(768, 2)) + y[:, None] * [1, second_strength]
        seed = int(rng.integers(2**31))
        sides = [run_study(table_of(X[:, [j]], y), {"nb": BAYES}, seed=seed) for j in (0, 1)]
        first, second = (side.results["nb"].values("accuracy") for side in sides)
        yield judge({("second", "first"): second - first}, "accuracy", sides[0].test_to_train, 0.01)[0].verdict


def test_equally_good_classifiers_rarely_get_a_winner():
    verdicts = list(simulated_verdicts(1, studies=400))
    assert np.isin(verdicts, ["better", "worse"]).mean() <= 0.07


def test_a_clearly_better_classifier_is_found():
    # The best possible accuracies are 0.72 and 0.83.
    assert np.mean([found == "better" for found in simulated_verdicts(1.8, studies=50)]) >= 0.9


def test_with_shuffled_labels_no_default_classifier_beats_chance():
    X, y = make_table(768)
    table = table_of(X, np.random.default_rng(0).permutation(y))
    study = run_study(table, default_params()["classifiers"], metric="roc_auc")
    assert "better" not in {pair.verdict for pair in study.against_commonest}
    assert "No classifier is shown to beat always answering the commonest class (0.500)." in verdict(study)


def test_the_verdict_names_the_leader_its_equals_and_those_that_learn_nothing():
    X, y = make_table(1000, seed=1)
    entries = {"lazy": {"model": "linear_svm", "C": 1e-12}, "nb": BAYES, "twin": BAYES}
    leads, *rest = verdict(run_study(table_of(X, y), entries))
    tested = np.bincount(y) // 5
    assert leads.startswith("nb leads on accuracy with 0.")
    assert rest == [
        "It is practically equivalent to twin.",
        "It is better than lazy.",
        f"lazy fails to beat always answering the commonest class ({tested[0] / tested.sum():.3f}).",
        "lazy only ever predicts 0.",
    ]


def test_a_perfect_classifier_is_not_said_to_fail():
    X, y = make_table(100)
    sentences = verdict(run_study(table_of(X + 1e4 * y[:, None], y), {"nb": BAYES}))
    assert sentences[0] == "nb has accuracy 1.000."
    assert sentences[1].startswith("nb is ahead of always answering")


def test_a_tiny_class_is_named_and_left_out_of_the_averages():
    X, y = make_table(100)
    y[:3] = 2
    study = run_study(table_of(X + 1e4 * y[:, None], y), {"nb": BAYES})
    assert study.results["nb"].means["balanced_accuracy"] == 1
    assert verdict(study)[-1].endswith("class 2.")
