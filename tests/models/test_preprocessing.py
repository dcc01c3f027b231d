import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

from heldout.models.preprocessing import Preprocessor
from tests.helpers import NA
from tests.studies import make_table


@pytest.mark.parametrize(
    ("step", "oracle"),
    [("scale", StandardScaler()), ("splines", SplineTransformer(n_knots=3, degree=2, knots="quantile"))],
)
def test_steps_agree_with_scikit_learn(step, oracle):
    X, _ = make_table(400, gaps=0.1)
    ours = Preprocessor.fit(X[:100], np.zeros(8, dtype=bool), {"impute", step})
    theirs = make_pipeline(SimpleImputer(strategy="median"), oracle).fit(X[:100])
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-10)


def test_only_levels_seen_in_training_get_a_column():
    ours = Preprocessor.fit(np.array([[0, 5], [2, 7.0]]), np.array([True, False]), {"impute", "onehot"})
    assert ours.transform(np.array([[2, NA], [1, 1], [NA, 2]])).tolist() == [[6, 0, 1], [1, 0, 0], [2, 0, 0]]


@pytest.mark.parametrize("step", ["scale", "splines"])
def test_a_feature_constant_or_empty_in_training_stays_silent(step):
    ours = Preprocessor.fit(np.array([[0.1, NA]] * 7), np.zeros(2, dtype=bool), {"impute", step})
    first, second = ours.transform(np.array([[0.1, NA], [1e9, 5]]))
    assert_allclose(first, second, equal_nan=False)


@pytest.mark.parametrize("may_be_sparse", [False, True])
def test_rare_and_unseen_levels_of_a_large_category_share_one_column(may_be_sparse):
    codes = np.append(np.arange(6000) % 100, [100, 101, 101])
    X = np.column_stack([codes, codes / 2])
    ours = Preprocessor.fit(X, np.array([True, False]), {"impute", "onehot"}, may_be_sparse=may_be_sparse)
    coded = ours.transform(np.array([[7, 1], [101, 2], [500, 3], [NA, 4]]))
    expected = np.zeros((4, 102))
    expected[:, 0], expected[[0, 1, 2], [8, 101, 101]] = [1, 2, 3, 4], 1
    assert ours.sparse == may_be_sparse
    assert_allclose(coded.toarray() if may_be_sparse else coded, expected)
