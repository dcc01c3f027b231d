"""A feature that gives the label away is named in the verdict, and stays a feature."""

import numpy as np
import pytest

import heldout
from tests.helpers import frame_of, names
from tests.leaks.generated import noise, prepared


def caveat(frame, **keys):
    [sentence] = prepared(frame, **keys)[1].caveats
    return sentence


def test_flags_that_are_set_only_for_events_are_named_in_the_verdict():
    cause = np.random.default_rng(0).choice(5, 800, p=[0.88, 0.04, 0.03, 0.03, 0.02])
    frame = noise(800, 2).assign(**{f"cause_{k}": 1 * (cause == k) for k in range(1, 5)}, label=1 * (cause > 0))
    study = heldout.compare(frame, "label", classifiers={"nb": {"model": "naive_bayes"}}, split={"trials": 2})
    assert "cause_1, cause_2, cause_3 and cause_4 are each set or blank in one class only" in study.verdict


def test_a_column_that_is_filled_only_for_events_is_named():
    frame = noise(300, 3)
    frame["invoice"] = (40 + 10 * frame.pop("x2")).where((frame.label == 1) & (np.arange(300) % 4 > 0))
    assert caveat(frame).startswith("invoice is set or blank in one class only")
    assert "invoice" in names(prepared(frame)[0])


def test_rows_that_are_equal_by_nature_do_not_hide_a_giveaway():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [300, 100, 100])
    values = np.column_stack([rng.binomial(top, 0.8, 500) for top in (4, 2, 3, 1, 35)])
    overdue = np.choose(labels, [np.nan, rng.geometric(0.4, 500), rng.integers(30, 77, 500)])
    frame = frame_of(values, labels).assign(days_overdue=overdue)
    assert prepared(frame)[0].groups is None
    assert caveat(frame).startswith("days_overdue ")


@pytest.mark.parametrize("independent", ["auto", True])
def test_a_copy_of_the_label_is_named_whatever_its_form(independent):
    frame = noise(400, 3)
    amounts = np.exp(frame.x0)
    for label, leak in (frame.label, frame.label.map({0: "no", 1: "yes"})), (amounts, 1.2 * amounts + frame.x1 / 100):
        leaky = frame.drop(columns="x0").assign(label=label, leak=leak)
        assert caveat(leaky, independent=independent).startswith("leak alone predicts the label almost perfectly")


def test_good_features_of_small_tables_are_no_giveaways():
    for seed in range(50):
        rng, labels = np.random.default_rng(seed), np.arange(32) % 2
        assert not prepared(frame_of((labels[:, None] + rng.normal(size=(32, 10))).round(2), labels))[1].caveats


def test_a_rare_flag_in_the_common_class_and_a_strong_measurement_are_no_giveaways():
    frame = noise(2000, 3).assign(label=1 * (np.arange(2000) % 5 == 0), flag=1 * (np.arange(2000) % 10 == 1))
    assert not prepared(frame)[1].caveats
    assert not prepared(frame.assign(label=frame.x0 + 0.3 * frame.x1))[1].caveats
