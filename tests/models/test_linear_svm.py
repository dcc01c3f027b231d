import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.sparse import csr_matrix
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from heldout.core.errors import HeldoutError
from heldout.models.svm import LinearSVMModel, interior_point
from tests.models.helpers import fitted
from tests.studies import make_table


def objective(X, y, C, w, b):
    return w @ w / 2 + C * np.maximum(0, 1 - (2 * y - 1) * (X @ w + b)).sum()


def lower_bound(X, y, C, w, b):
    """A dual objective from scipy alone, which no w and b can beat.

    Rows clearly off the margin have multipliers 0 or C. A linear program finds the others, so that they
    reproduce w as nearly as can be.
    """
    signs = 2.0 * y - 1
    Z = ((X - X.mean(axis=0)) * signs[:, None]).T
    margins, width = signs * (X @ w + b), len(w)
    best = 0
    for slack in (1e-7, 1e-5, 1e-3, 1e-1):
        scale = min(C, w @ w) if margins.min() > 1 - slack else C
        bounds = [(C / scale * (m < 1 - slack), C / scale * (m <= 1 + slack)) for m in margins]
        equalities = np.block([[Z, np.eye(width), -np.eye(width)], [signs, np.zeros(2 * width)]])
        costs = np.append(np.zeros(len(y)), np.ones(2 * width))
        found = linprog(costs, A_eq=equalities, b_eq=np.append(w / scale, 0), bounds=bounds + [(0, None)] * 2 * width)
        if found.success:
            multipliers = (found.x[: len(y)] * scale).clip(0, C)
            totals = np.array([multipliers[y == label].sum() for label in (0, 1)])
            multipliers *= (totals.min() / totals)[y] if totals.all() else 0
            best = max(best, multipliers.sum() - np.sum((Z @ multipliers) ** 2) / 2)
    return best


def tables():
    X, y = make_table(300, seed=1)
    yield "overlapping", X, y
    yield "separable", X + 200 * y[:, None], y
    yield "repeated and constant columns", np.column_stack([X, X[:, :3], np.ones(300)]), y
    yield "tied rows with both labels", X[:6].repeat(50, axis=0), np.arange(300) % 3 // 2
    yield "no signal", X, (np.arange(300) % 10 == 0).astype(int)
    yield "wider than tall", *make_table(30, features=80, seed=2)
    yield "tall enough to merge rows", *make_table(2500, features=3, seed=3)
    X, y = make_table(2100, features=3, seed=4)
    yield "a rare class among the others", X, y * (np.arange(2100) % 20 == 0)


@pytest.mark.parametrize("C", [1e-6, 1e-4, 1e-2, 1, 100])
@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize(("X", "y"), [pytest.param(X, y, id=name) for name, X, y in tables()])
def test_the_objective_is_within_a_millionth_of_the_optimum(X, y, scaled, C):
    if scaled:
        X = (X - X.mean(axis=0)) / X.std(axis=0).clip(1e-9)
    model = fitted(LinearSVMModel(C), X, y)
    solution = X, y, C, model.weights[0], model.intercepts[0]
    assert objective(*solution) == pytest.approx(lower_bound(*solution), rel=1e-6, abs=0)


def test_the_bound_exposes_a_solution_that_is_slightly_off():
    X, y = make_table(300, seed=1)
    model = fitted(LinearSVMModel(1), X, y)
    solution = X, y, 1, model.weights[0] * 1.001, model.intercepts[0]
    assert lower_bound(*solution) < objective(*solution) * (1 - 1e-6)


def test_features_a_million_times_apart():
    i = np.arange(24)
    X, y = np.column_stack([7 * i % 24 * 1e6, i % 2 + 0.3 * (i % 5)]), i % 2
    model = fitted(LinearSVMModel(1), X, y)
    solution = X, y, 1, model.weights[0], model.intercepts[0]
    assert objective(*solution) == pytest.approx(lower_bound(*solution), rel=1e-6, abs=0)


@pytest.mark.parametrize("codes", [1, 3])
def test_a_sparse_matrix_gives_the_dense_optimum(codes):
    X, y = make_table(4000, features=2)
    levels = np.random.default_rng(0).integers(60, size=(codes, 4000)) + 5 * y
    X = np.hstack([X, *(np.eye(65)[own] for own in levels)])
    dense, ours = fitted(LinearSVMModel(0.1), X, y), LinearSVMModel(0.1)
    ours.fit_arrays(csr_matrix(X), y, 2)
    assert_allclose(ours.scores(csr_matrix(X)), dense.scores(X), atol=2e-3)


def test_more_classes_get_a_machine_each():
    X, y = make_table(300, classes=4)
    model = fitted(LinearSVMModel(), X + 20 * np.eye(8)[y], y)
    oracle = OneVsRestClassifier(SVC(kernel="linear", C=model.cost, tol=1e-9)).fit(X + 20 * np.eye(8)[y], y)
    assert_allclose(model.weights, [machine.coef_[0] for machine in oracle.estimators_], atol=1e-5)


def test_an_unfinished_fit_is_refused(monkeypatch):
    monkeypatch.setattr(interior_point, "_MOST_STEPS", 3)
    with pytest.raises(HeldoutError, match="cannot certify"):
        fitted(LinearSVMModel(1), *make_table(300))
