"""An id that repeats, and exact copies beyond chance, group the rows without a question."""

import numpy as np
import pandas as pd
import pytest

from heldout import HeldoutError
from heldout.core.config import Split
from heldout.splitting import draw_trials
from tests.helpers import frame_of, names
from tests.leaks.generated import noise, prepared, shuffled, subjects, with_id


def assert_groups_are(table, expected):
    assert (table.groups == pd.factorize(np.asarray(expected))[0]).all()


@pytest.mark.parametrize("name", ["patient_nbr", "store_id"])
@pytest.mark.parametrize("dropped", [False, True])
def test_an_id_that_repeats_groups_the_rows_and_is_no_feature(name, dropped):
    frame, subject = with_id(name, lambda code, _: code, noise=0.5)
    frame = shuffled(frame.assign(truth=subject))
    table, card = prepared(frame.drop(columns="truth"), drop=[name] * dropped)
    assert_groups_are(table, frame.truth)
    assert name not in names(table)
    assert card.findings[-1].startswith(f"Grouped by {name}")


def test_a_subject_that_is_kept_as_a_feature_still_groups_the_rows():
    frame, subject = with_id("patient_id", lambda code, _: code)
    table, _ = prepared(frame, keep=["patient_id"])
    assert_groups_are(table, subject)
    assert "patient_id" in names(table)


def test_a_row_without_an_id_stands_alone():
    frame, _ = with_id("patient", lambda code, row: "" if row % 40 == 0 else f"P{code}", noise=2)
    assert prepared(frame)[0].groups.max() + 1 == 110


def test_patients_are_gathered_into_their_families():
    frame, subject = with_id("family_id", lambda code, _: code)
    assert_groups_are(prepared(frame.assign(patient_id=np.arange(400) // 2))[0], subject)


def test_people_who_share_a_first_name_are_not_grouped():
    name = np.random.default_rng(0).integers(200, size=600)
    assert prepared(noise(600, 4).assign(first_name=[f"N{k}" for k in name], label=name % 2))[0].groups is None


def test_with_time_a_subject_is_grouped_only_if_it_settles_the_label():
    frame, subject = with_id("patient_id", lambda code, _: code)
    frame["day"] = np.arange(400) % 20
    assert_groups_are(prepared(frame, time="day")[0], subject)
    assert prepared(frame.assign(label=noise(400, 1).label), time="day")[0].groups is None


def test_a_class_that_is_one_subject_stays_on_both_sides_and_the_verdict_says_so():
    frame, _ = with_id("patient_id", lambda code, _: code, count=40, each=10)
    frame.loc[:9, "label"] = 2
    table, card = prepared(frame)
    assert table.groups.max() + 1 == 39 + 10
    for partition in draw_trials(table, Split()):
        assert 2 in table.target[partition.train]
        assert 2 in table.target[partition.test]
    assert "make up a whole class" in card.caveats[0]


@pytest.mark.parametrize("features", [1, 2, 5])
def test_exact_copies_are_kept_together(features):
    frame, subject = subjects(60, 5, noise=0, width=features)
    table, card = prepared(frame.assign(x0=np.random.default_rng(0).random(60)[subject]))
    assert_groups_are(table, subject)
    assert card.findings[0].startswith("Repeated rows: 240 of 300")


def test_copies_are_found_in_coarse_columns_that_go_together_and_with_labels_that_differ():
    rng = np.random.default_rng(0)
    mood = rng.integers(6, size=150)
    people = np.column_stack([*(rng.integers(top, size=150) for top in (2, 31, 8, 6)), mood, 12 - mood, 3 * mood])
    rows = rng.permutation(np.repeat(np.arange(150), rng.geometric(0.27, 150).clip(1, 15)))
    labels = np.where(rng.random(len(rows)) < 0.8, rng.integers(3, size=150)[rows], rng.integers(3, size=len(rows)))
    assert (pd.Series(prepared(frame_of(people[rows], labels))[0].groups).groupby(rows).nunique() == 1).all()


def test_a_few_copies_are_not_counted_out():
    frame = noise(200, 6)
    assert prepared(pd.concat([frame, frame[:3]]))[1].findings[0].startswith("Repeated rows: fewer than 10 of 203")


def test_a_stray_copy_changes_no_split_unless_its_class_is_small():
    frame = noise(1000, 6)
    assert prepared(pd.concat([frame, frame[:1]]))[0].groups is None
    frame["label"] = 1 * (frame.index < 20)
    assert prepared(pd.concat([frame, frame[:1]]))[0].grouped_by == "copies"


def test_copies_of_a_text_are_kept_together():
    rng = np.random.default_rng(0)
    texts = [
        " ".join(rng.choice(["we", "will", "call", "you", "back", "about", "the", "order", "soon"], 12))
        for _ in range(200)
    ]
    rows = np.append(np.arange(200), np.arange(60))
    table, _ = prepared(pd.DataFrame({"message": np.array(texts)[rows], "label": rows % 2}))
    assert table.schema.text.all()
    assert_groups_are(table, rows)


def test_rows_that_are_equal_by_nature_are_split():
    rng = np.random.default_rng(0)
    defaults = noise(1000, 8)
    defaults.iloc[::3, :8] = 0
    sparse = 1 * (rng.random((2000, 40)) < 0.15 * (rng.random((2000, 1)) < 0.55))
    pupils = np.column_stack([rng.integers(9, size=(60, 4))[np.arange(1400) % 60], rng.integers(12, size=1400)])
    counts = rng.lognormal(2, 2, (1000, 1)).round()
    for values in defaults.to_numpy()[:, :8], sparse, pupils, counts:
        assert prepared(frame_of(values, rng.integers(2, size=len(values))))[0].groups is None


def test_blank_rows_do_not_chain_groups():
    frame = noise(400, 8).assign(site=np.arange(400) // 50)
    frame.iloc[::50, :8] = np.nan
    assert_groups_are(prepared(frame, group="site")[0], frame.site)


def test_groups_that_share_a_copied_row_become_one():
    frame = noise(40, 8).assign(subject=np.arange(40) // 4)
    frame.iloc[39, :8] = frame.iloc[0, :8]
    assert_groups_are(prepared(frame, group="subject")[0], frame.subject % 9)


def test_copies_in_all_groups_stop_the_study():
    frame = subjects(noise=0)[0].assign(site=np.arange(400) % 7)
    with pytest.raises(HeldoutError, match="copies of a row in another group"):
        prepared(frame, group="site")


def test_equal_rows_that_all_groups_meet_with_other_labels_do_not_stop_the_study():
    prices = subjects(noise=0)[0].assign(label=noise(400, 1).label, customer_id=np.arange(400) % 37)
    assert_groups_are(prepared(prices)[0], prices.customer_id)


def test_the_users_folds_keep_found_subjects_as_groups_or_else_the_verdict_warns():
    frame, subject = with_id("patient_id", lambda code, _: code)
    table, card = prepared(frame.assign(fold=subject % 5), folds="fold")
    assert_groups_are(table, subject)
    assert not card.caveats
    table, card = prepared(frame.assign(fold=np.arange(400) % 5), folds="fold")
    assert table.groups is None
    assert "patient_id stand in different folds" in card.caveats[0]
