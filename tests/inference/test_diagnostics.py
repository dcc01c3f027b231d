"""Calibration, thresholds, subgroups, later periods and external rows."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from patsy import dmatrix
from scipy.special import expit, logit
from sklearn import metrics

import heldout
from heldout.core.config import Score, Split
from heldout.core.table import Subgroups
from heldout.inference.evaluation import evaluate
from heldout.inference.intervals import Estimate
from heldout.running.runs import ModelRun, TrainingRecord
from heldout.splitting import draw_trials
from heldout.tasks.classification.scoring.logistic import natural_spline
from tests.helpers import table_of
from tests.inference.helpers import BAYES, evaluated, frame_with_signal, predictions_of, risky_rows, scored_once, width


def logistic(labels, terms, **options):
    return sm.GLM(labels, terms, family=sm.families.Binomial(), **options).fit()


def of_supplied(labels, log_odds):
    return scored_once(labels, {"a": log_odds}).results["a"]


def test_the_calibration_intercept_and_slope_agree_with_statsmodels():
    labels, log_odds = risky_rows(2000)
    given = 1.5 * log_odds + 0.4
    study, splits = evaluated(labels, {"a": given}, external=(labels, {"a": given}))
    for side, rows in (study, np.concatenate([each.test for each in splits])), (study.external, np.arange(2000)):
        intercept = logistic(labels[rows], np.ones(len(rows)), offset=given[rows])
        slope = logistic(labels[rows], sm.add_constant(given[rows]))
        found = [side.results["a"].estimates[f"calibration_{name}"] for name in ("intercept", "slope")]
        assert_allclose([own.value for own in found], [intercept.params[0], slope.params[1]], atol=1e-4)
    assert_allclose([found[1].low, found[1].high], slope.conf_int()[1], atol=0.01)


def test_classes_that_separate_have_no_calibration_slope():
    labels, log_odds = risky_rows(200)
    assert of_supplied(labels, 20 * labels - 10 + log_odds).estimates["calibration_slope"] == Estimate()


def test_the_spline_spans_the_natural_cubic_splines():
    x, knots = np.linspace(-3, 3, 50), np.array([-2, -0.5, 0.3, 2.5])
    theirs = dmatrix("cr(x, knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1]) - 1")
    ours = natural_spline(x, knots).T
    assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-9)


def test_risks_of_exactly_0_and_1_do_not_bend_the_smooth_curve():
    rng = np.random.default_rng(0)
    votes = rng.integers(6, size=6000) / 5  # of five neighbours
    labels = (rng.random(6000) < 0.15 + 0.7 * votes).astype(int)
    predicted, observed, _, _ = np.array(
        of_supplied(labels, logit(votes).clip(-40, 40)).diagnostics.calibration.curve
    ).T
    steps = np.arange(6) / 5
    assert_allclose(np.interp(steps, predicted, observed), 0.15 + 0.7 * steps, atol=0.04)


def test_the_smooth_curve_and_its_band_follow_a_rare_event():
    labels, log_odds = risky_rows(6000, centre=-3.4, spread=1)
    calibration = of_supplied(labels, 1.4 * log_odds + 1).diagnostics.calibration
    predicted, observed, low, high = np.array(calibration.curve).T
    true = expit((logit(predicted) - 1) / 1.4)
    assert predicted[-1] == pytest.approx(np.quantile(expit(1.4 * log_odds + 1), 0.99), abs=0.005)
    assert ((low < true) & (true < high)).all()
    assert (low > 0).all()
    assert (high < 2 * observed)[predicted > 0.02].all()
    for label, shares in enumerate(calibration.risks):
        counts = np.histogram(expit(1.4 * log_odds + 1)[labels == label], bins=50, range=(0, 1))[0]
        assert_allclose(np.cumsum(shares), counts.cumsum() / counts.sum(), atol=0.005)


def test_the_thresholds_table_agrees_with_scikit_learn():
    labels, log_odds = risky_rows(1500)
    for row in of_supplied(labels, log_odds).diagnostics.thresholds:
        called = expit(log_odds) > row.threshold
        (rejections, alarms), (misses, hits) = metrics.confusion_matrix(labels, called)
        expected = {
            "sensitivity": metrics.recall_score(labels, called),
            "specificity": rejections / (rejections + alarms),
            "positive_predictive_value": metrics.precision_score(labels, called),
            "negative_predictive_value": rejections / (rejections + misses),
            "flagged": called.mean(),
            "net_benefit": (hits - alarms * row.threshold / (1 - row.threshold)) / 1500,
        }
        assert {key: own.value for key, own in row.estimates.items()} == pytest.approx(expected)


def test_a_row_of_the_thresholds_table_is_the_leaderboard_at_that_threshold():
    study = heldout.compare(
        frame_with_signal(500, [1, 1]), "label", classifiers={"nb": BAYES}, score={"threshold": 0.3}
    )
    row = study.thresholds.set_index("threshold").loc[0.3].filter(regex="sens|spec|predictive").astype(float)
    assert_allclose(row, study.leaderboard[row.index].loc["nb"], atol=0.002)


def test_subgroups_agree_with_scikit_learn_and_small_cells_are_suppressed():
    labels, log_odds = risky_rows(1000)
    codes = np.zeros(1000, dtype=int)
    codes[np.flatnonzero(labels)[:9]] = codes[np.flatnonzero(1 - labels)[:60]] = 1
    codes[-9:] = 2
    subgroups = {"kind": Subgroups(("common", "nine events", "nine rows"), codes)}
    study, splits = evaluated(labels, {"a": log_odds}, subgroups=subgroups)
    common, few = study.subgroups
    tests = [each.test[codes[each.test] == 0] for each in splits]
    aucs = [metrics.roc_auc_score(labels[rows], log_odds[rows]) for rows in tests]
    assert common.estimates["a"]["roc_auc"].value == pytest.approx(np.average(aucs, weights=list(map(len, tests))))
    assert (common.rows, few.rows, study.suppressed) == (922, 70, {"kind": 1})
    # Exact figures of both levels, taken from the whole table's, would be those of the nine rows.
    assert all(one.value in (None, float(f"{one.value or 0:.2g}")) for one in few.estimates["a"].values())
    hidden = {name for name, estimate in few.estimates["a"].items() if estimate == Estimate()}
    assert hidden >= {"sensitivity", "roc_auc", "average_precision", "balanced_accuracy", "calibration_slope"}
    assert not hidden & {"accuracy", "specificity", "brier"}


def test_each_of_a_few_sites_has_a_row_and_one_that_fails_is_named():
    frame = frame_with_signal(1500, [1, 1]).assign(site=np.resize(list("ABCDE"), 1500))
    frame.loc[frame.site == "C", ["x0", "x1"]] *= -1
    study = heldout.compare(frame, "label", classifiers={"nb": BAYES}, group="site")
    sites = study.subgroups.set_index("level")
    assert sites.rows.to_dict() == dict.fromkeys("ABCDE", 300)
    assert sorted(sites.roc_auc) == sorted(study.trials.roc_auc)
    assert sites.roc_auc_high["C"] < 0.5 < sites.roc_auc_low.drop("C").min()


def test_a_signal_that_reverses_is_reported_along_time_and_not_by_random_splits():
    frame = frame_with_signal(2000, [1.5, 0]).assign(day=np.arange(2000))
    frame.loc[1400:, "x0"] = 0.5 - frame.x0
    shuffled = heldout.compare(frame.drop(columns="day"), "label", classifiers={"nb": BAYES}, independent=True)
    along = heldout.compare(frame, "label", classifiers={"nb": BAYES}, time="day")
    gains = [study.comparisons.query("metric == 'roc_auc'").verdict.item() for study in (shuffled, along)]
    assert gains == ["better", "cannot tell"]
    by_start = {period.first: period.estimates["nb"]["roc_auc"] for period in along._results.periods}
    assert by_start[1400].high < 0.5 < by_start[1300].low


@pytest.mark.parametrize("signal", [1.6, 0.3])
def test_external_rows_get_the_score_of_one_fit_on_all_rows(signal):
    external = frame_with_signal(800, [signal, 0], seed=1)
    study = heldout.compare(frame_with_signal(800, [1.5, 0]), "label", classifiers={"nb": BAYES}, external=external)
    assert study.external.roc_auc["nb"] == pytest.approx(metrics.roc_auc_score(external.label, external.x0), abs=0.02)


def test_the_external_table_has_no_say_in_the_leader():
    labels, log_odds = risky_rows(800)
    noise = np.random.default_rng(1).normal(size=800)
    study, _ = evaluated(labels, {"a": log_odds, "b": noise}, external=(labels, {"a": noise, "b": log_odds}))
    assert study.ranking == ["a", "b"]
    assert (study.recommended.name, study.external.results["a"].standing.verdict) == ("a", "ruled out")


def test_patients_of_one_label_each_get_no_rows_of_their_own():
    frame = frame_with_signal(400, [1, 1], share=0.5).sort_values("label")
    frame["patient"] = frame.label * 4 + np.arange(400) % 4
    assert heldout.compare(frame, "label", classifiers={"nb": BAYES}, group="patient").subgroups.empty


def test_log_odds_that_shift_from_fit_to_fit_widen_the_calibration_intercepts_interval():
    labels, log_odds = risky_rows(1000)
    table = table_of(np.zeros((1000, 1)), labels)
    splits = list(draw_trials(table, Split(trials=20)))
    widths = []
    for shifts in np.zeros(20), np.resize([0.2, -0.2], 20):
        run = ModelRun(
            [predictions_of(log_odds[each.test] + shift) for each, shift in zip(splits, shifts, strict=True)],
            TrainingRecord(),
        )
        widths.append(
            width(
                evaluate(table, splits, {"a": run}, Score(metric="roc_auc"))
                .results["a"]
                .estimates["calibration_intercept"]
            )
        )
    # If leaving out a fifth of the rows moves it by 0.2, another table would move it by about 0.4.
    assert widths[0] < 0.5 < 2 * 1.96 * 0.3 < widths[1]


def test_probabilities_of_only_0_and_1_have_no_calibration_figures():
    labels, log_odds = risky_rows(200)
    found = of_supplied(labels, 1e30 * np.sign(log_odds)).estimates
    assert found["calibration_intercept"] == found["calibration_slope"] == Estimate()
