"""Rows that depend on each other stay together, and independent ones are left alone."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import heldout
from heldout import HeldoutError
from tests.helpers import frame_of, names
from tests.leaks.generated import independent_rows, oversampled, prepared, readings, shuffled, smoted, subjects
from tests.studies import make_frame

FOREST = {"forest": {"model": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 20}}


def with_id(name, spell, **shape):
    frame, subject = subjects(**shape)
    codes = np.random.default_rng(0).permutation(10 * len(subject))[subject]
    return frame.assign(**{name: [spell(code, row) for row, code in enumerate(codes)]}), subject


def two_eyes(**shape):
    frame, subject = subjects(300, 2, noise=0, **shape)
    return frame.assign(eye=["left", "right"] * 300), subject


def with_rising(name, values):
    noise = np.random.default_rng(0).normal(size=(400, 4))
    return frame_of(noise, 1 * (np.arange(400) >= 250)).assign(**{name: values})


STEPS = np.random.default_rng(0).integers(1, 9, 400).cumsum()
LEAKS = {
    "repeated patients": lambda: with_id("patient_nbr", lambda code, _: code)[0],
    "replicate ids": lambda: with_id("PlantID", lambda code, row: f"{code}_{row % 4}")[0],
    "two eyes": lambda: two_eyes()[0],
    "noisy copies": lambda: shuffled(subjects()[0]),
    "readings": readings,
    "a record number": lambda: with_rising("ref", 50_000 + STEPS),
    "oversampling": lambda: oversampled()[0],
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_forest_does_not_beat_the_baseline_on_a_leak(leak):
    frame = LEAKS[leak]()
    study = heldout.compare(frame, "label", classifiers=FOREST, split={"trials": 5})
    assert study.leaderboard.roc_auc_low["forest"] < 0.5
    flattered = heldout.compare(
        frame, "label", classifiers=FOREST, split={"trials": 2}, independent=True, keep=["ref"] * ("ref" in frame)
    )
    assert flattered.leaderboard.roc_auc["forest"] > 0.8


def assert_groups_are(table, expected):
    assert (table.groups == pd.factorize(np.asarray(expected))[0]).all()


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("patient_nbr", lambda code, _: code),
        ("cage", lambda code, _: code),
        ("cage", lambda code, _: f"mouse {code}"),
        ("store_id", lambda code, _: code),
        ("scan", lambda code, row: f"phon_R01_S{code}_{row % 4}"),
        ("scan", lambda code, row: f"P{code}{'abcd'[row % 4]}"),
        ("scan", lambda code, row: f"img{row}-{code}.png"),
        ("scan", lambda code, row: f"TCGA-{code}-{row}-01A"),
    ],
)
@pytest.mark.parametrize("dropped", [False, True])
def test_subjects_are_grouped_and_are_no_feature(name, spell, dropped):
    frame, subject = with_id(name, spell, noise=0.5)
    frame = shuffled(frame.assign(truth=subject))
    table, card = prepared(frame.drop(columns="truth"), drop=[name] * dropped)
    assert_groups_are(table, frame.truth)
    assert name not in names(table)
    assert f"{name}: rows that share it" in card.findings[-1]


def test_a_few_subjects_with_many_rows_each():
    frame, subject = with_id("who", lambda code, _: f"S{code}", count=8, each=60, seed=1)
    assert_groups_are(prepared(frame)[0], subject)


def test_a_subject_whose_label_varies_is_grouped():
    frame, subject = with_id("cage", lambda code, _: code, each=6)
    frame.loc[::5, "label"] = 1 - frame.label[::5]
    assert_groups_are(prepared(frame)[0], subject)


def test_subjects_within_the_ids_of_a_large_table():
    frame, subject = with_id("scan", lambda code, row: f"{code}_{row % 3}", count=8000, each=3, width=4)
    assert_groups_are(prepared(frame)[0], subject)


def test_samples_are_gathered_into_their_donors():
    frame, subject = with_id("donor", lambda code, _: f"D{code}")
    assert_groups_are(prepared(frame.assign(sample_id=np.arange(400) // 2))[0], subject)


def test_a_row_without_a_found_subject_stands_alone():
    frame, _ = with_id("patient", lambda code, row: "" if row % 40 == 0 else f"P{code}", noise=2)
    assert prepared(frame)[0].groups.max() + 1 == 110


def test_codes_that_predict_well_are_no_subjects():
    rng = np.random.default_rng(0)
    area = rng.integers(3000, size=12_000)
    risk = 1 / (1 + np.exp(rng.normal(0, 1.5, 3000)[area]))
    frame = make_frame(12_000, features=2).assign(zip=area + 60_000, dx=[f"K{code}" for code in area % 2000])
    table, card = prepared(frame.assign(label=rng.random(12_000) < risk))
    assert [len(feature.levels) for feature in table.schema.features] == [0, 0, len(set(area)), frame.dx.nunique()]
    assert (table.groups, card.findings) == (None, [])


@pytest.mark.parametrize("width", [4, 8, 40])
def test_copies_that_differ_in_a_tag_or_a_measurement(width):
    frame, subject = two_eyes(width=width)
    assert_groups_are(prepared(frame)[0], subject)
    frame["x1"] = np.random.default_rng(0).normal(size=600)
    assert_groups_are(prepared(frame.drop(columns="eye"))[0], subject)


@pytest.mark.parametrize(
    "shape", [{"count": 300, "each": 2}, {"count": 30, "each": 25}, {"width": 30, "noise": 0.5}, {"count": 3000}]
)
def test_noisy_copies_are_kept_together(shape):
    frame, subject = subjects(**{"noise": 0.1} | shape)
    groups = prepared(frame.sample(frac=1, random_state=0))[0].groups
    found = pd.Series(groups).groupby(pd.Series(subject).sample(frac=1, random_state=0).to_numpy()).nunique()
    assert (found == 1).mean() > 0.95
    assert groups.max() > len(found) / 2


@pytest.mark.parametrize("features", [1, 2, 5])
def test_exact_copies_are_kept_together(features):
    frame, subject = subjects(60, 5, noise=0, width=features)
    table, card = prepared(frame.assign(x0=np.random.default_rng(0).random(60)[subject]))
    assert_groups_are(table, subject)
    assert card.findings[0].startswith("Repeated rows: 240 of 300")


@pytest.mark.parametrize("shape", [{}, {"common": 900, "rare": 400}, {"width": 10, "levels": 2}, {"width": 4}])
def test_oversampled_copies_are_kept_together(shape):
    frame, original = oversampled(**shape)
    table, card = prepared(frame)
    assert (pd.Series(table.groups).groupby(original).nunique() == 1).all()
    assert "as after oversampling" in card.findings[0]


@pytest.mark.parametrize("memory", [1, 0.9])
@pytest.mark.parametrize("arrange", [lambda frame: frame, shuffled], ids=["in order", "shuffled"])
def test_neighbours_stay_in_blocks_that_cut_no_run(memory, arrange):
    frame = arrange(readings(run=30, memory=memory))
    table, card = prepared(frame)
    in_time = table.groups[np.argsort(frame.when.to_numpy())]
    assert 20 <= table.groups.max() + 1 == np.count_nonzero(np.diff(in_time)) + 1
    assert (np.flatnonzero(np.diff(in_time)) % 30 == 29).all()
    assert "set `time: when`" in card.findings[0]
    assert prepared(frame, time="when")[0].grouped_by != "order"


@pytest.mark.parametrize(
    "arrange",
    [
        lambda frame: shuffled(frame.assign(when=1.6e9 + 60 * frame.index)),
        lambda frame: frame.assign(**{f"x{j}": (frame[f"x{j}"] / 8).round() for j in range(4)}),
        lambda frame: frame.assign(device=np.repeat([*"abc"], 500)).iloc[np.arange(1500).reshape(3, 500).T.ravel()],
    ],
    ids=["by epoch seconds", "coarsely rounded", "three devices in turn"],
)
def test_other_ordered_tables(arrange):
    assert prepared(arrange(readings(run=50)))[0].grouped_by == "order"


def test_a_designed_experiment_is_not_taken_for_readings():
    values = np.array(list(itertools.product(range(4), repeat=5)))
    assert prepared(frame_of(values, 1 * (values @ [3, 3, 2, 1, 1] > 15)))[0].groups is None


@pytest.mark.parametrize("run", [750, 500])
def test_a_class_with_a_time_of_its_own_stops_the_study(run):
    with pytest.raises(HeldoutError, match="a class fills just one stretch"):
        prepared(readings(run=run))


@pytest.mark.parametrize(
    ("name", "values"),
    [("ref", 50_000 + STEPS), ("ref", 1000 * STEPS), ("seen", 1.6e9 + 977 * STEPS), ("seen", 45_000 + STEPS / 7)],
)
def test_a_rising_number_is_no_feature(name, values):
    assert name not in names(prepared(with_rising(name, values))[0])


def test_a_record_number_is_no_feature_in_shuffled_rows_either():
    assert "ref" not in names(prepared(shuffled(with_rising("ref", 50_000 + STEPS)))[0])


@pytest.mark.parametrize(
    "shape",
    [{}, {"width": 3}, {"width": 40}, {"decimals": 1}, {"decimals": 0, "scale": 15}, {"rare": 20}, {"rare": 250}],
    ids=str,
)
def test_smote_stops_the_study(shape):
    frame = shuffled(smoted(**shape).assign(sex=["f", "m"] * 400))
    with pytest.raises(HeldoutError, match=r"SMOTE.*original rows"):
        prepared(frame)
    assert prepared(frame, independent=True)[0].groups is None


def test_independent_rows_get_plain_splits():
    kinds = Counter(prepared(independent_rows(seed))[0].grouped_by for seed in range(200))
    assert kinds[""] >= 190


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer])
def test_classes_that_lie_apart_are_no_copies(load):
    assert prepared(load(as_frame=True).frame, label="target")[0].groups is None


def test_a_block_of_equal_rows_with_mixed_labels_is_split():
    measured = make_frame(1000)
    measured.iloc[::3, :8] = 0
    rng = np.random.default_rng(0)
    sparse = frame_of(1 * (rng.random((2000, 40)) < 0.15 * (rng.random((2000, 1)) < 0.55)), rng.integers(2, size=2000))
    assert prepared(measured)[0].groups is None
    assert prepared(sparse)[0].groups is None


def test_blank_rows_do_not_chain_groups():
    frame = make_frame(400).assign(site=np.arange(400) // 50)
    frame.loc[::50, "label"] = 0
    frame.iloc[::50, :8] = np.nan
    assert_groups_are(prepared(frame, group="site")[0], frame.site)


def test_groups_that_share_a_copied_row_become_one():
    frame = make_frame(40).assign(subject=np.arange(40) // 4)
    frame.iloc[39, :8] = frame.iloc[0, :8]
    assert_groups_are(prepared(frame, group="subject")[0], frame.subject % 9)


def test_copies_in_all_groups_stop_the_study():
    frame = subjects(noise=0)[0].assign(site=np.arange(400) % 7)
    with pytest.raises(HeldoutError, match="copies of a row in another group"):
        prepared(frame, group="site")
