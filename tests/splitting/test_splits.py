from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import PredefinedSplit

from heldout.core.config import Split
from heldout.core.errors import HeldoutError
from heldout.splitting import design_of, draw_folds, draw_trials
from heldout.splitting.random import draw_splits
from heldout.tasks import TASKS
from tests.helpers import table_of

class_sizes = st.lists(st.integers(1, 60), min_size=2, max_size=4).map(lambda sizes: [20 + sizes[0], *sizes[1:]])
seeds = st.integers(0, 2**32 - 1)


def shuffled_labels(sizes, seed):
    return np.random.default_rng(seed).permutation(np.repeat(range(len(sizes)), sizes))


def table(labels, groups=None, times=None):
    return replace(table_of(np.zeros((len(labels), 1)), np.asarray(labels), groups), times=times)


def turns_of(rows, tests):
    return np.bincount(np.concatenate(list(tests)), minlength=rows)


def test_the_studys_sizes():
    [test] = draw_splits(np.repeat([0, 1], [500, 268]), None, 1, 0.2, True, 0)
    assert len(test) == 153


@given(sizes=class_sizes, percent=st.integers(5, 95), stratify=st.booleans(), seed=seeds)
def test_each_class_trains_the_ceiling_of_its_share(sizes, percent, stratify, seed):
    labels = shuffled_labels(sizes, seed)
    for test in draw_splits(labels, None, 3, percent / 100, stratify, seed):
        assert (np.diff(test) > 0).all()
        train = np.bincount(np.delete(labels, test) * stratify)
        assert train.tolist() == [-(-m * (100 - percent) // 100) for m in (sizes if stratify else [sum(sizes)])]


@given(sizes=class_sizes, groups=st.integers(8, 40), stratify=st.booleans(), seed=seeds)
def test_groups_stay_whole_in_splits_and_folds(sizes, groups, stratify, seed):
    rng = np.random.default_rng(seed)
    labels = shuffled_labels(sizes, seed)
    groups = 3 * rng.permutation(np.arange(len(labels)) % groups)
    for test in draw_splits(labels, groups, 3, 0.2, stratify, seed):
        assert not set(groups[test]) & set(np.delete(groups, test))
        assert 0 < len(test) < 0.6 * len(labels)
        assert not stratify or set(np.delete(labels, test)) == set(labels)
    folds = draw_folds(table(labels, groups), 5, rng)
    assert len(folds) == 5
    assert all(not set(groups[fold.test]) & set(groups[fold.train]) for fold in folds)
    assert (turns_of(len(labels), (fold.test for fold in folds)) == 1).all()


def test_a_few_copies_leave_the_sizes_exact():
    labels = np.repeat([0, 1], [500, 268])
    groups = np.minimum(np.arange(768), 760)
    assert {tuple(np.bincount(labels[test])) for test in draw_splits(labels, groups, 50, 0.2, True, 0)} == {(100, 53)}


@given(sizes=class_sizes, seed=seeds)
def test_folds_are_stratified(sizes, seed):
    labels = shuffled_labels(sizes, seed)
    folds = draw_folds(table(labels), 10, np.random.default_rng(seed))
    assert np.ptp([np.bincount(labels[fold.test], minlength=len(sizes)) for fold in folds], axis=0).max() <= 1


def test_trials_differ_and_do_not_depend_on_their_number():
    few, many = ([*map(tuple, draw_splits(np.arange(100) % 2, None, n, 0.2, True, 0))] for n in (2, 20))
    assert few == many[:2]
    assert len(set(many)) == 20


def test_an_empty_test_set_is_an_error():
    with pytest.raises(HeldoutError, match="leaves no test rows"):
        next(draw_splits(np.arange(8) % 2, None, 1, 0.2, True, 0))


@given(sizes=class_sizes, percent=st.integers(5, 95), trials=st.integers(1, 25), seed=seeds)
def test_a_classs_rows_are_tested_equally_often(sizes, percent, trials, seed):
    labels = shuffled_labels(sizes, seed)
    turns = turns_of(len(labels), draw_splits(labels, None, trials, percent / 100, True, seed))
    assert all(np.ptp(turns[labels == label]) <= 1 for label in range(len(sizes)))


@pytest.mark.parametrize("small", [1, 10])
@pytest.mark.parametrize("large_has_events", [True, False])
def test_a_large_group_is_tested_as_often_as_the_others(small, large_has_events):
    labels = shuffled_labels([650, 350], 0) * ((np.arange(1000) >= 450) | large_has_events)
    turns = turns_of(1000, draw_splits(labels, np.maximum(np.arange(1000) // small, 449 // small), 20, 0.2, True, 0))
    assert turns[0] >= 4
    assert abs(turns[0] - turns[450:].mean()) <= 1


@given(groups=st.integers(13, 60), seed=seeds)
def test_groups_of_any_sizes_are_all_tested_about_equally_often(groups, seed):
    rng = np.random.default_rng(seed)
    group = np.repeat(range(groups), rng.geometric(0.1, groups))
    turns = turns_of(len(group), draw_splits(rng.integers(0, 2, len(group)), group, 20, 0.2, True, seed))
    assert turns.min() >= 3
    assert np.ptp(turns) <= 2


@pytest.mark.parametrize("sites", [2, 5, 12])
def test_a_few_groups_are_held_out_once_each(sites):
    groups = np.arange(600) % sites
    splits = list(draw_trials(table(shuffled_labels([400, 200], 0), groups), Split()))
    assert [set(groups[partition.test]) for partition in splits] == [{site} for site in range(sites)]


def test_a_few_groups_of_one_class_each_are_paired_so_that_trials_test_both():
    groups = np.arange(90) // 10
    splits = list(draw_trials(table(groups % 2, groups), Split()))
    assert [set(groups[partition.test] % 2) for partition in splits] == [{0, 1}] * 4
    assert (turns_of(90, (partition.test for partition in splits)) == 1).all()


def test_a_class_that_is_one_group_is_an_error():
    with pytest.raises(HeldoutError, match="one group holds all the rows of a class"):
        draw_trials(table(np.arange(40) // 20, np.arange(40) // 20), Split())


@given(distinct=st.sampled_from([2, 3, 20, 10**6]), groups=st.sampled_from([None, 3, 30, 300]), seed=seeds)
def test_along_time_training_rows_are_earlier_and_groups_stay_apart(distinct, groups, seed):
    rng = np.random.default_rng(seed)
    rows = table(
        shuffled_labels([250, 150], seed), groups and rng.integers(0, groups, 400), rng.integers(0, distinct, 400)
    )
    for splits in list(draw_trials(rows, Split(seed=seed))), draw_folds(rows, 5, rng):
        assert turns_of(400, (partition.test for partition in splits)).max() == 1
        for partition in splits:
            assert rows.times[partition.train].max() < rows.times[partition.test].min()
            assert not groups or not set(rows.groups[partition.train]) & set(rows.groups[partition.test])
            assert groups or np.isin(rows.times, rows.times[partition.test]).sum() == len(partition.test)


def test_three_years_give_two_periods():
    years = np.repeat([1995, 1996, 1997], [200, 570, 230])
    splits = draw_trials(table(np.arange(1000) % 2, times=years), Split())
    assert [set(years[partition.test]) for partition in splits] == [{1996}, {1997}]


def test_a_single_time_is_an_error():
    with pytest.raises(HeldoutError, match="`time` leaves no period"):
        draw_trials(table(np.arange(40) % 2, times=np.zeros(40)), Split())


@pytest.mark.parametrize(
    ("rows", "test_fraction", "trials"),
    [
        (100, 0.2, 10),
        (2999, 0.2, 10),
        (3000, 0.2, 5),
        (100000, 0.2, 5),
        (200000, 0.2, 3),
        (10**6, 0.2, 2),
        (100, 0.1, 20),
        (100, 0.3, 7),
        (5000, 0.5, 2),
    ],
)
def test_automatic_trials_follow_the_tables_size(rows, test_fraction, trials):
    assert len(list(draw_trials(table(np.arange(rows) % 2), Split(test_fraction=test_fraction)))) == trials


def test_a_large_table_of_few_events_or_groups_gets_the_trials_of_a_small_one():
    rows = np.arange(20_000)
    assert len(list(draw_trials(table(1 * (rows < 100)), Split()))) == 10
    assert len(list(draw_trials(table(rows % 2, rows // 100), Split()))) == 10


def test_each_of_the_users_folds_is_held_out_once():
    folds = np.random.default_rng(0).integers(4, size=100)
    rows = replace(table(np.arange(100) % 2), folds=folds)
    ours = [(partition.train.tolist(), partition.test.tolist()) for partition in draw_trials(rows, Split(trials=20))]
    assert ours == [(train.tolist(), test.tolist()) for train, test in PredefinedSplit(folds).split()]
    assert design_of(rows) == "random"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (table(np.arange(40) // 20, groups=np.arange(40) // 2), "20 of the 20 groups into several folds"),
        (table(np.arange(40) // 20, times=np.arange(40.0)), "`time` forbids"),
        (table(np.arange(40) % 2), "the label hardly varies"),
    ],
)
def test_folds_that_would_leak_or_leave_nothing_to_learn_are_refused(rows, message):
    with pytest.raises(HeldoutError, match=message):
        draw_trials(replace(rows, folds=np.arange(40) % 2), Split())


def test_a_study_that_fits_nothing_tests_every_row_once():
    rows = replace(table(np.arange(40) % 2, times=np.arange(40.0)), folds=np.zeros(40, dtype=int))
    [partition] = draw_trials(rows, Split())
    assert (len(partition.test), len(partition.train), design_of(rows)) == (40, 0, "fixed")


@pytest.mark.parametrize("design", ["random", "groups", "periods"])
def test_a_numeric_label_is_split_in_every_design(design):
    rng = np.random.default_rng(0)
    groups, times = (
        (np.arange(400) % 5 if design == "groups" else None),
        np.arange(400.0) if design == "periods" else None,
    )
    rows = replace(table(np.arange(400) % 2, groups, times), task=TASKS["regression"], target=rng.lognormal(size=400))
    partitions = list(draw_trials(rows, Split()))
    assert (design_of(rows), len(partitions)) == (design, 10 if design == "random" else 5)
    if design == "random":
        highest_tenth = rows.target > np.quantile(rows.target, 0.9)
        assert {highest_tenth[partition.test].sum() for partition in partitions} == {8}


@given(sizes=st.lists(st.integers(5, 2000), min_size=2, max_size=4), seed=seeds)
def test_automatic_trials_test_every_row_exactly_as_often(sizes, seed):
    labels = shuffled_labels(sizes, seed)
    tests = [partition.test for partition in draw_trials(table(labels), Split(seed=seed))]
    assert (turns_of(len(labels), tests) == len(tests) // 5).all()
