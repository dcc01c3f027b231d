import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import norm
from sklearn.naive_bayes import CategoricalNB

from heldout.estimators import NaiveBayes
from heldout.models.naive_bayes.kernel import tabulate
from tests.helpers import NA
from tests.models.helpers import bayes_probabilities, predict, table_of
from tests.studies import make_table

Y = [0, 0, 0, 1, 1, 1]
A = np.arange(1.0, 7)
both_densities = pytest.mark.parametrize("density", ["normal", "kernel"])
seeds = st.integers(0, 2**32 - 1)


def event_probability(columns, new, **settings):
    return bayes_probabilities(np.column_stack(columns), Y, new, **settings)[:, 1]


def test_a_missing_feature_drops_out_whole():
    found = event_probability([A, [10, NA, 12, 0, 20, 40]], [[3.5, NA], [4, NA], [NA, NA]])
    assert_allclose(found, [0.5, 0.8176, 0.5], atol=5e-5)


def test_a_feature_unobserved_in_one_class_is_left_out():
    assert_allclose(event_probability([A, [NA, NA, NA, 7, 8, 9]], [[2, 8]]), 0.0110, atol=5e-5)


def test_a_tie_goes_to_the_first_class():
    assert NaiveBayes().fit(A[:, None], Y).predict(np.array([[3.5], [NA]])).tolist() == [0, 0]


def test_a_feature_constant_in_one_class_gets_the_pooled_spread_there():
    densities = norm.pdf(0, 0, np.sqrt(0.5)), norm.pdf(0, 1, 1)
    assert_allclose(event_probability([[0, 0, 0, 0, 1, 2]], [[0]]), densities[1] / sum(densities))


@both_densities
def test_columns_that_are_zero_throughout_a_rare_class_do_not_swamp_the_rest(density):
    rng = np.random.default_rng(0)
    y = (np.arange(4000) % 20 == 0).astype(int)
    arrears = (rng.random((4000, 2)) < 0.005) * (y == 0)[:, None] * rng.integers(1, 9, (4000, 2))
    X = np.column_stack([rng.normal(size=4000) + y, arrears])
    assert (NaiveBayes(density).fit(X, y).predict(X) == y).mean() > 0.93


@both_densities
def test_a_feature_constant_in_each_class_tells_them_apart(density):
    at_first, at_second = event_probability([[0, 0, 0, 1, 1, 1]], [[0], [1]], density=density)
    assert at_first < 0.02 < 0.98 < at_second


@both_densities
@pytest.mark.parametrize("value", [7, 0.1, 1e9 + 0.1])
def test_a_constant_table_gives_the_prior(density, value):
    found = bayes_probabilities(np.full((7, 1), value), [*Y, 1], [[value], [9]], density=density)
    assert_allclose(found[:, 1], 4 / 7)


@both_densities
@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_a_small_feature_counts_beside_a_large_one(density, unit):
    columns = [np.array([1, 2, 3, 7, 8, 9]) * 1e-3 * unit, [1e6, 5e6, 9e6] * 2]
    assert event_probability(columns, [[0.008 * unit, 5e6]], density=density) > 0.99


@both_densities
def test_an_offset_changes_nothing(density):
    a, new = np.array([1, 2, 3, 11, 12, 13.0]), np.array([[2.0], [6.9], [12]])
    shifted = event_probability([a + 1.7e9], new + 1.7e9, density=density)
    assert_allclose(shifted, event_probability([a], new, density=density), atol=1e-6)


@both_densities
def test_many_features_do_not_underflow(density):
    assert event_probability([A * 10] * 300, [[50] * 300], density=density) > 0.999999


@both_densities
@pytest.mark.parametrize("far", [500, -1e100])
def test_far_values_give_probabilities(density, far):
    found = bayes_probabilities(A[:, None] * 1e-60, Y, [[far]], density=density)
    assert np.isfinite(found).all()
    assert found.sum() == pytest.approx(1)


def test_outliers_do_not_flatten_kernel_densities():
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    X = rng.normal(size=(2000, 1)) + 4 * y[:, None]
    stretched = np.vstack([X[:1000], [[1e9], [1e9]]]), [*y[:1000], 0, 1]
    accuracies = [
        (NaiveBayes("kernel").fit(*train).predict(X[1000:]) == y[1000:]).mean()
        for train in [(X[:1000], y[:1000]), stretched]
    ]
    assert accuracies[0] > 0.95
    assert accuracies[1] == pytest.approx(accuracies[0], abs=0.01)


def test_a_shortened_table_still_is_the_kernel_density():
    values = np.sort(np.random.default_rng(0).standard_cauchy(3000))
    table = tabulate(values, values.std(ddof=1))
    exact = norm.pdf(values[::30, None], values, table.bandwidth).mean(axis=1)
    assert table.shortening is not None
    assert_allclose(table.heights[table.nearest(values[::30])], exact, rtol=0.1)


def test_a_class_of_one_row_costs_the_others_nothing():
    found = bayes_probabilities([*A[:, None], [99]], [*Y, 2], [[4]])
    assert_allclose(found, [[0.1824, 0.8176, 0]], atol=5e-5)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [{"rows": 40_000, "classes": 3, "gaps": 0.1}, {"rows": 3000, "features": 100}])
def test_normal_densities_agree_with_scipy_over_many_blocks(shape, order):
    X, y = make_table(**shape)
    scores = [
        np.log(np.mean(y == c))
        + np.nansum(norm.logpdf(X, np.nanmean(X[y == c], axis=0), np.nanstd(X[y == c], axis=0, ddof=1)), axis=1)
        for c in range(y.max() + 1)
    ]
    X = np.asarray(X, order=order)
    assert_allclose(bayes_probabilities(X, y, X), softmax(np.array(scores).T, axis=1), atol=1e-10)


def test_categories_agree_with_scikit_learn_and_an_unseen_level_is_missing():
    X, y = make_table(500, features=3, classes=3, levels=4)
    assert_allclose(bayes_probabilities(X, y, X, [True] * 3), CategoricalNB().fit(X, y).predict_proba(X))
    unseen, missing = bayes_probabilities(X, y, [[9, 1, 2], [NA, 1, 2]], [True] * 3)
    assert_allclose(unseen, missing)


def test_in_a_study_categories_keep_their_gaps_and_all_of_their_levels():
    X, y = make_table(300, features=3, levels=60, gaps=0.1)
    found = predict("naive_bayes", table_of(X[:200], y[:200], levels=[60, 60]), X[200:]).probabilities
    assert_allclose(found, bayes_probabilities(X[:200], y[:200], X[200:], [True, True, False])[:, 1:], atol=1e-6)


@both_densities
@given(seed=seeds)
def test_units_offsets_and_column_order_do_not_matter(density, seed):
    rng = np.random.default_rng(seed)
    X, y = make_table(80, features=4, classes=3, gaps=0.1, seed=seed)
    X += rng.normal(0, 1e-3, X.shape)
    unit = 10 ** rng.uniform(-12, 12, 4)
    other = ((X + rng.uniform(-1e3, 1e3, 4)) * unit)[:, rng.permutation(4)]
    expected = bayes_probabilities(X[:60], y[:60], X[60:], density=density)
    assert_allclose(
        bayes_probabilities(other[:60], y[:60], other[60:], density=density),
        expected,
        atol=1e-3 if density == "kernel" else 1e-8,
    )


@both_densities
@given(seed=seeds, rows=st.integers(2, 30))
def test_probabilities_are_finite_and_sum_to_one(density, seed, rows):
    rng = np.random.default_rng(seed)
    pool = rng.choice([0, 1, 1 + 1e-15, NA, 1e-200, 1e-30, 1e9, 1e100, -1e100], 4)
    y = np.append(rng.integers(0, 3, rows - 1), 2)
    found = bayes_probabilities(rng.choice(pool, (rows, 3)), y, rng.choice([*pool, 1e100], (9, 3)), density=density)
    assert np.isfinite(found).all()
    assert_allclose(found.sum(axis=1), 1)
