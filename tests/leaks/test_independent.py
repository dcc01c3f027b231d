"""No check ruins the score of independent rows, however they are sorted and whatever their classes look like."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import heldout
from heldout.data.leaks.question import LeakageQuestion
from tests.helpers import frame_of, names
from tests.leaks.generated import independent_rows, noise, prepared, readings, shuffled, small_classes


def assert_left_alone(frame, **keys):
    table, card = prepared(frame, **keys)
    assert table.groups is None
    assert len(names(table)) == frame.shape[1] - 1
    return card


@pytest.mark.parametrize("draw", [independent_rows, small_classes])
def test_generated_tables_keep_their_features_and_are_seldom_grouped_or_asked_about(draw):
    disturbed = 0
    for seed in range(100):
        frame = draw(seed)
        try:
            table, _ = prepared(frame)
        except LeakageQuestion:
            disturbed += 1
            continue
        assert names(table) == names(prepared(frame, independent=True)[0])
        if table.groups is not None:
            # Only rows that happen to be equal, and too few of them to move a score.
            assert table.grouped_by == "copies"
            assert table.groups.max() > 0.85 * len(frame)
            disturbed += 1
    assert disturbed <= 2


def test_ten_small_classes_that_lie_apart_are_told_apart():
    values, labels = datasets.make_blobs(200, 10, centers=10, random_state=0)
    study = heldout.compare(frame_of(values.round(2), labels), "label", classifiers={"nb": {"model": "naive_bayes"}})
    assert study.leaderboard.accuracy["nb"] == 1


@pytest.mark.parametrize("arrange", [lambda frame: frame, shuffled], ids=["by class and size", "shuffled"])
def test_features_that_follow_one_size_are_no_copies(arrange):
    rng, labels = np.random.default_rng(0), np.arange(200) // 100
    size = np.sort(rng.normal(15, 3, (4, 50))).reshape(200, 1)
    values = size * ([1, 0.8, 2.1, 2.4, 0.9] + labels[:, None] * [0.06, 0, 0, -0.05, 0.05]) + rng.normal(
        0, 0.3, (200, 5)
    )
    assert_left_alone(arrange(frame_of(values.round(1), labels).assign(sex=np.tile(np.repeat(["m", "f"], 50), 2))))


def test_a_table_that_is_sorted_by_class_and_then_by_month_gets_plain_splits_and_one_note():
    rng, labels = np.random.default_rng(0), np.arange(1100) // 550
    days = np.sort(rng.integers(360, size=(2, 550))).ravel()
    frame = readings(360, memory=0.8).iloc[days, :3].reset_index(drop=True) + rng.normal(0, 0.5, (1100, 3)).round(2)
    month = [f"m{day // 30}" for day in days]
    [note] = assert_left_alone(frame.assign(month=month, minutes=rng.poisson(10 + 4 * labels), label=labels)).findings
    assert "does not clearly fall on cautious splits" in note


def test_a_category_or_an_hour_that_settles_the_label_stays_a_feature():
    rng = np.random.default_rng(0)
    kind, hour, slip = rng.integers(30, size=1500), rng.integers(24, size=1500), rng.random(1500) < 0.02
    assert_left_alone(noise(1500, 4).assign(category=[f"cat {k}" for k in kind], label=(kind + slip) % 2))
    temp = (12 - 12 * np.cos(hour / 24 * 2 * np.pi) + 2 * rng.normal(size=1500)).round(1)
    assert_left_alone(noise(1500, 2).assign(hour=hour, temp=temp, label=np.isin(hour, [7, 8, 12, 16, 17, 22]) ^ slip))


def test_codes_that_predict_well_are_no_subjects():
    rng = np.random.default_rng(0)
    area = rng.integers(3000, size=12_000)
    risk = 1 / (1 + np.exp(rng.normal(0, 1.5, 3000)[area]))
    frame = noise(12_000, 3).assign(zip=area + 60_000, dx=[f"K{code}" for code in area % 2000])
    assert not assert_left_alone(frame.assign(label=rng.random(12_000) < risk)).findings


def test_a_designed_experiment_is_not_taken_for_readings():
    values = np.array(list(itertools.product(range(4), repeat=5)))
    assert_left_alone(frame_of(values, 1 * (values @ [3, 3, 2, 1, 1] > 15)))


def test_a_grid_of_products_is_not_taken_for_smote():
    rng = np.random.default_rng(0)
    weight, grade = (
        rng.choice([0.3, 0.4, 0.5, 0.7, 1, 1.5], 2000) + rng.exponential(0.03, 2000),
        rng.integers(3, size=2000),
    )
    sides = 6.4 * np.cbrt(weight)[:, None] * ([1, 1, 0.62] + rng.normal(0, 0.005, (2000, 3)) * (1 + grade[:, None]))
    assert_left_alone(
        frame_of(sides.round(2), grade).assign(weight=weight.round(2), price=(4000 * weight**1.7).round())
    )


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer])
def test_real_classes_that_lie_apart_are_no_copies(load):
    assert prepared(load(as_frame=True).frame, label="target")[0].groups is None


@pytest.mark.parametrize("by", ["label", "x0"])
def test_a_sorted_table_with_a_numeric_label_is_left_alone(by):
    frame = noise(1000, 5)
    assert_left_alone(frame.assign(label=np.exp(frame.x0 + frame.x1 / 3) + frame.x2**2).sort_values(by))


def test_a_job_title_that_predicts_a_salary_stays_a_feature():
    rng = np.random.default_rng(0)
    ranks, fields = ["junior", "senior", "chief", "deputy"], ["fire", "police", "library", "road", "water", "school"]
    titles = [" ".join(words) for words in itertools.product(ranks, fields, ["officer", "clerk", "data analyst"] * 3)]
    job = rng.integers(len(titles), size=1000)
    frame = pd.DataFrame(
        {"title": np.array(titles)[job], "grade": job // 10, "floor": job // 20, "age": rng.random(1000)}
    )
    assert_left_alone(frame.assign(label=rng.lognormal(size=len(titles))[job] + rng.random(1000) / 10), text=["title"])


def test_the_cells_of_a_cross_table_are_not_taken_for_oversampling():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1300)
    deck = np.where(labels, rng.integers(6, size=1300), rng.integers(2, size=1300))
    assert not assert_left_alone(frame_of(np.eye(6)[deck], labels).assign(sex=rng.integers(2, size=1300))).findings
