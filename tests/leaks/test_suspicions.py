"""A suspicion that changes the score stops the study with a question, and either answer settles it."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import cross_val_predict

import heldout
from heldout.core.config import Split
from heldout.data.leaks.question import LeakageQuestion
from heldout.splitting import draw_trials
from heldout.tasks import TASKS
from tests.helpers import frame_of, names
from tests.leaks.generated import (
    jittered,
    noise,
    oversampled,
    prepared,
    readings,
    shuffled,
    smoted,
    subjects,
    with_id,
    with_rising,
)

FOREST = {"forest": {"model": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 20}}


def question(frame, **keys):
    with pytest.raises(LeakageQuestion) as raised:
        prepared(frame, **keys)
    return str(raised.value)


def answers(message):
    """The two lines to paste, as keys of a dataset."""
    return [yaml.safe_load(line) for line in re.findall(r"For this, set `(.+?)`", message)]


def forest_auc(table):
    """scikit-learn's ROC AUC of a forest, over one round of the study's splits."""
    X, forest = np.nan_to_num(table.values), ExtraTreesClassifier(20, random_state=0)
    scores = []
    for partition in draw_trials(table, Split(trials=5)):
        forest.fit(X[partition.train], table.target[partition.train])
        scores.append(roc_auc_score(table.target[partition.test], forest.predict_proba(X[partition.test])[:, 1]))
    return np.mean(scores)


def two_eyes(**shape):
    return subjects(300, 2, noise=0, **shape)[0].assign(eye=["left", "right"] * 300)


def three_devices():
    frame = readings(run=50).assign(device=np.repeat([*"abc"], 500)).drop(columns="when")
    return frame.iloc[np.arange(1500).reshape(3, 500).T.ravel()]


# In each of these the label is chance.
LEAKS = {
    "replicate ids": lambda: with_id("PlantID", lambda code, row: f"{code}_{row % 4}")[0],
    "two eyes": two_eyes,
    "copies but for one of four columns": lambda: shuffled(two_eyes(width=4).assign(x1=noise(600, 1).x0, eye=0)),
    "noisy copies": lambda: shuffled(subjects(300)[0]),
    "readings": readings,
    "readings with a short memory": lambda: readings(run=30, memory=0.9),
    "readings, shuffled": lambda: shuffled(readings()),
    "readings by epoch seconds": lambda: shuffled(readings(run=50).assign(when=1.6e9 + 60 * np.arange(1500))),
    "readings, coarsely rounded": lambda: readings(run=50).apply(lambda x: (x / 8).round() if x.dtype == float else x),
    "readings of three devices in turn": three_devices,
    "a record number": lambda: with_rising("ref", 0, 1000),
    "a clock": lambda: with_rising("seen", 45_000, 1 / 7),
    "resampling": lambda: oversampled()[0],
    "resampling of few values": lambda: oversampled(width=4)[0],
    "slight resampling": lambda: oversampled(common=900, rare=400)[0],
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_asked_about_and_each_answer_gives_its_score(leak):
    frame = LEAKS[leak]()
    plain, cautious = (prepared(frame, **answer)[0] for answer in answers(question(frame)))
    assert plain.groups is None
    assert forest_auc(plain) > 0.65
    assert forest_auc(cautious) < 0.6


def test_compare_asks_in_its_own_terms_and_then_finds_nothing_better_than_chance():
    frame = shuffled(subjects(300)[0])
    with pytest.raises(heldout.HeldoutError, match=r"(?s)^independent needs your answer.*near copies") as raised:
        heldout.compare(frame, "label", classifiers=FOREST)
    plain, cautious = map(float, re.findall(r"ROC AUC (\d\.\d\d)", str(raised.value)))
    assert plain > 0.95
    assert cautious < 0.6
    study = heldout.compare(frame, "label", classifiers=FOREST, split={"trials": 5}, independent=False)
    assert study.leaderboard.roc_auc_low["forest"] < 0.5


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("cage", lambda code, _: code),
        ("cage", lambda code, _: f"mouse {code}"),
        ("scan", lambda code, row: f"phon_R01_S{code}_{row % 4}"),
        ("scan", lambda code, row: f"P{code}{'abcd'[row % 4]}"),
        ("scan", lambda code, row: f"img{row}-{code}.png"),
        ("scan", lambda code, row: f"TCGA-{code}-{row}-01A"),
    ],
)
@pytest.mark.parametrize("dropped", [False, True])
def test_an_unnamed_subject_is_found(name, spell, dropped):
    frame, subject = with_id(name, spell, noise=0.5)
    frame, subject = shuffled(frame), shuffled(pd.Series(subject))
    assert f"of {name} have much else in common" in question(frame, drop=[name] * dropped)
    groups = pd.Series(prepared(frame, drop=[name] * dropped, independent=False)[0].groups)
    assert (groups.groupby(subject).nunique() == 1).all()
    assert groups.nunique() > 80


def test_eight_subjects_and_subjects_whose_label_varies_are_found():
    frame, subject = with_id("who", lambda code, _: f"S{code}", count=8, each=60, seed=1)
    assert "a value of who" in question(frame)
    assert (prepared(frame, independent=False)[0].groups == subject).all()
    frame = with_id("cage", lambda code, _: code, each=6)[0]
    frame.loc[::5, "label"] = 1 - frame.label[::5]
    assert "a value of cage" in question(frame)


def test_subjects_are_found_within_the_ids_of_a_large_table():
    frame = with_id("scan", lambda code, row: f"{code}_{row % 3}", count=8000, each=3, width=4)[0]
    assert "a part of scan" in question(frame)


def test_samples_are_gathered_into_their_donors():
    frame = with_id("donor", lambda code, _: f"D{code}")[0].assign(sample_id=np.arange(400) // 2)
    assert prepared(frame, **answers(question(frame))[0])[0].groups.max() + 1 == 200
    plain_answer = answers(question(frame, drop=["donor"]))[0]
    assert plain_answer == {"group": "sample_id"}
    assert prepared(frame, drop=["donor"], **plain_answer)[0].groups.max() + 1 == 200
    with_a_gap = frame.assign(sample_id=frame.sample_id.mask(frame.index == 0))
    assert "which also parts the subjects" in question(with_a_gap, drop=["donor"])
    assert prepared(frame, independent=False)[0].groups.max() + 1 == 100


def test_keep_settles_a_category_that_may_be_subjects():
    kind = np.random.default_rng(0).integers(60, size=1500)
    frame = noise(1500, 4).assign(product=[f"p{k}" for k in kind], label=kind % 2)
    assert answers(question(frame, keep=["x0"])) == [{"keep": ["x0", "product"]}, {"independent": False}]
    table, _ = prepared(frame, keep=["product"])
    assert table.groups is None
    assert "product" in names(table)
    assert "product" not in names(prepared(frame, independent=False)[0])


def test_keep_settles_a_category_that_shares_its_name_with_another_column():
    kind = np.random.default_rng(0).integers(60, size=1500)
    frame = noise(1500, 4).assign(product=[f"p{k}" for k in kind], label=kind % 2).rename(columns={"x0": "product"})
    table, _ = prepared(frame, **answers(question(frame))[0])
    assert table.groups is None
    assert len(names(table)) == 5


def test_a_record_number_that_is_the_only_feature_is_named_in_the_verdict():
    frame = with_rising("ref", 0, 1000)[["ref", "label"]]
    assert "It stays, as the only feature" in prepared(frame, independent=False)[1].caveats[0]


def test_a_lab_value_that_copies_share_stays_a_feature():
    rng = np.random.default_rng(0)
    panel = rng.integers(120, size=1000)
    frame = frame_of(rng.integers(20, 700, (120, 4))[panel], rng.integers(2, size=120)[panel])
    frame["age"] = rng.integers(20, 80, 1000)
    for answer in answers(question(frame)):
        assert len(names(prepared(frame, **answer)[0])) == 5


@pytest.mark.parametrize(
    "shape",
    [{"count": 300, "each": 2}, {"count": 30, "each": 25}, {"width": 30, "noise": 0.5}, {"count": 1600}],
    ids=str,
)
def test_noisy_copies_are_found_and_kept_together(shape):
    frame, subject = subjects(**{"noise": 0.1} | shape)
    assert "near copies" in question(shuffled(frame))
    groups = pd.Series(prepared(shuffled(frame), independent=False)[0].groups)
    by_subject = groups.groupby(shuffled(pd.Series(subject)))
    assert (groups == by_subject.transform("median")).mean() > 0.95
    assert groups.nunique() > by_subject.ngroups / 2


def test_blocks_cut_no_run_of_one_label_and_time_settles_the_question():
    frame = shuffled(readings(run=30))
    assert "set `time: when`" in question(frame)
    in_time = prepared(frame, independent=False)[0].groups[np.argsort(frame.when.to_numpy())]
    assert in_time.max() + 1 == np.count_nonzero(np.diff(in_time)) + 1 == 20
    assert (np.flatnonzero(np.diff(in_time)) % 30 == 29).all()
    assert prepared(frame, time="when")[0].groups is None


def test_no_block_holds_much_of_a_class_that_was_appended_in_one_stretch():
    rng = np.random.default_rng(0)
    labels = np.append(rng.choice(5, 200, p=[0.7, 0.1, 0.1, 0.05, 0.05]), np.repeat([1, 2, 3, 4], 140))
    frame = readings(760, memory=0.9).drop(columns="when").assign(label=labels)
    table, _ = prepared(frame.assign(x0=frame.x0 + 2 * labels), independent=False)
    assert table.grouped_by == "order"
    assert pd.crosstab(table.groups, table.target, normalize="columns").max(axis=None) < 0.2
    for partition in draw_trials(table, Split()):
        assert set(table.target[partition.test]) == set(table.target[partition.train]) == set(range(5))


@pytest.mark.parametrize("run", [750, 500])
def test_a_class_with_a_time_of_its_own_is_asked_about_though_no_split_helps(run):
    assert "a class fills just one stretch" in question(readings(run=run))
    assert "a class fills just one stretch" in prepared(readings(run=run), independent=False)[1].caveats[0]


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"width": 3},
        {"width": 40},
        {"decimals": 1},
        {"decimals": 0, "scale": 15},
        {"rare": 20},
        {"rare": 250},
        {"common": 600, "width": 3, "decimals": 0, "scale": 10},
    ],
    ids=str,
)
def test_smote_is_asked_about(shape):
    frame = shuffled(smoted(**shape))
    assert re.search("SMOTE.*original rows", question(frame))
    assert prepared(frame, independent=True)[0].groups is None


def test_oversampling_with_jitter_is_asked_about():
    assert "oversampl" in question(jittered())
    assert "Study the original rows" in prepared(jittered(), independent=False)[1].caveats[0]


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_a_numeric_label_is_checked_whatever_its_unit(unit):
    rng = np.random.default_rng(0)
    frame, subject = with_id("cage", lambda code, _: f"C{code}")
    by_subject = frame.assign(label=unit * rng.lognormal(size=100)[subject])
    drifting = readings().assign(label=unit * rng.normal(size=1500).cumsum())
    assert "a value of cage" in question(by_subject)
    assert "as successive readings do" in question(drifting)
    assert (pd.Series(prepared(by_subject, independent=False)[0].groups).groupby(subject).nunique() == 1).all()


def test_the_probes_scores_are_scikit_learns_and_its_noise_is_delongs():
    rng = np.random.default_rng(0)
    checks, labels = TASKS["classification"].leak_checks, np.arange(300) % 3
    X = (labels[:, None] + 2 * rng.normal(size=(2000, 300, 1))).round()
    probabilities = cross_val_predict(ExtraTreesClassifier(5, random_state=0), X[0], labels, method="predict_proba")
    assert checks.row_scores(labels, probabilities).mean() == pytest.approx(
        roc_auc_score(labels, probabilities, multi_class="ovr")
    )
    studies = np.array([checks.row_scores(labels, x * [-1, 0, 1]) for x in X])
    assert studies.std(axis=1).mean() / np.sqrt(300) == pytest.approx(studies.mean(axis=1).std(), rel=0.1)
    numbers, guesses = rng.random((2, 100))
    assert TASKS["regression"].leak_checks.row_scores(numbers, guesses).mean() == pytest.approx(
        r2_score(numbers, guesses)
    )
