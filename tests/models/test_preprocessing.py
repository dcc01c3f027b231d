import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

from heldout.core.inputs import Inputs
from heldout.models.preprocessing import Preprocessor, Recipe
from tests.helpers import NA
from tests.models.helpers import table_of
from tests.studies import make_table


def transformed(X, new, steps, levels=(), **options):
    table, preprocessor = table_of(np.array(X, dtype=float), np.arange(len(X)) % 2, levels), Preprocessor()
    preprocessor.fit_transform(table, Recipe(frozenset(steps), **options), table.task.learning.objective(table), 0)
    return preprocessor.transform(Inputs(table.schema.features, np.array(new, dtype=float)))


@pytest.mark.parametrize(
    ("step", "oracle"),
    [("scale", StandardScaler()), ("splines", SplineTransformer(n_knots=3, degree=2, knots="quantile"))],
)
def test_steps_agree_with_a_pipeline(step, oracle):
    X, _ = make_table(400, gaps=0.1)
    theirs = make_pipeline(SimpleImputer(strategy="median"), oracle).fit(X[:100])
    assert_allclose(transformed(X[:100], X, {"impute", step}), theirs.transform(X), atol=1e-10)


def test_only_levels_seen_in_training_get_a_column():
    found = transformed([[0, 5], [2, 7]], [[2, NA], [1, 1], [NA, 2]], {"impute", "onehot"}, levels=[3])
    assert found.tolist() == [[6, 0, 1], [1, 0, 0], [2, 0, 0]]


@pytest.mark.parametrize(("step", "robust"), [("scale", False), ("scale", True), ("splines", False)])
def test_a_feature_constant_or_empty_in_training_stays_silent(step, robust):
    first, second = transformed([[0.1, NA]] * 7, [[0.1, NA], [1e9, 5]], {"impute", step}, robust=robust)
    assert_allclose(first, second, equal_nan=False)


def test_one_far_outlier_does_not_flatten_a_column_for_the_fold_models():
    X = np.append(np.linspace(0, 1, 999), 1e9)[:, None]
    assert transformed(X, X[:999], {"impute", "scale"}, robust=True).std() > 0.3


@pytest.mark.parametrize("takes_sparse", [False, True])
def test_rare_and_unseen_levels_of_a_large_category_share_one_column(takes_sparse):
    codes = np.append(np.arange(6000) % 100, [100, 101, 101])
    X, new = np.column_stack([codes, codes / 2]), [[7, 1], [101, 2], [500, 3]]
    coded = transformed(X, new, {"impute", "onehot"}, levels=[501], takes_sparse=takes_sparse)
    expected = np.zeros((3, 102))
    expected[:, 0], expected[[0, 1, 2], [8, 101, 101]] = [1, 2, 3], 1
    assert_allclose(coded.toarray() if takes_sparse else coded, expected)
