import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout.base.errors import HeldoutError
from heldout.resampling.splitters.random import draw_folds, draw_splits

class_sizes = st.lists(st.integers(1, 60), min_size=2, max_size=4).map(lambda sizes: [20 + sizes[0], *sizes[1:]])
seeds = st.integers(0, 2**32 - 1)


def shuffled_labels(sizes, seed):
    return np.random.default_rng(seed).permutation(np.repeat(range(len(sizes)), sizes))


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
    folds = draw_folds(labels, groups, 5, rng)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) == set(range(5))


def test_a_few_copies_leave_the_sizes_exact():
    labels = np.repeat([0, 1], [500, 268])
    groups = np.minimum(np.arange(768), 760)
    assert {tuple(np.bincount(labels[test])) for test in draw_splits(labels, groups, 50, 0.2, True, 0)} == {(100, 53)}


@given(sizes=class_sizes, seed=seeds)
def test_folds_are_stratified(sizes, seed):
    labels = shuffled_labels(sizes, seed)
    folds = draw_folds(labels, None, 10, np.random.default_rng(seed))
    assert all(np.ptp(np.bincount(folds[labels == label], minlength=10)) <= 1 for label in range(len(sizes)))


def test_trials_differ_and_do_not_depend_on_their_number():
    few, many = ([*map(tuple, draw_splits(np.arange(100) % 2, None, n, 0.2, True, 0))] for n in (2, 20))
    assert few == many[:2]
    assert len(set(many)) == 20


def test_an_empty_test_set_is_an_error():
    with pytest.raises(HeldoutError, match="leaves no test rows"):
        next(draw_splits(np.arange(8) % 2, None, 1, 0.2, True, 0))
