"""The weighted linear SVM problem, solved by the primal-dual interior-point method of Mehrotra (1992).

    minimise |w|^2 / 2 + sum_i cost_i max(0, 1 - y_i (w.x_i + b))

A step solves one system of features + 1 unknowns, so its work is linear in the rows. The number of steps hardly
depends on the costs or on the features' units.
"""

from typing import Any, NamedTuple

import numpy as np

from heldout.models.svm.solvers import weighted_solver

_MOST_STEPS = 200
_PATIENCE = 8  # steps without a narrower gap, once rounding error is all that is left
_STEP_SHARE = 0.995  # of the way to the boundary
_WELL_SPREAD = 1e-4  # the least ratio of eigenvalues at which the rows' Gram matrix is accurate enough


class Solution(NamedTuple):
    weights: np.ndarray
    intercept: float
    lower_bound: float  # a dual objective: no w and b do better

    def margins(self, X: np.ndarray, signs: np.ndarray) -> np.ndarray:
        return signs * (X @ self.weights + self.intercept)

    def objective(self, margins: np.ndarray, cost: float) -> float:
        return float(self.weights @ self.weights / 2 + cost * np.maximum(0, 1 - margins).sum())


def interior_point(X: Any, signs: np.ndarray, costs: np.ndarray, tolerance: float) -> Solution:
    """Solve until the duality gap is within `tolerance` of the objective, or no longer narrows."""
    if isinstance(X, np.ndarray) and X.shape[1] > len(X):
        return _in_span_of_rows(X, signs, costs, tolerance)
    Z, centre = _signed_rows(X, signs) if isinstance(X, np.ndarray) else _sparse_signed_rows(X, signs)
    with np.errstate(all="ignore"):
        coefficients, lower_bound = _iterate(Z, signs, costs, tolerance)
    return Solution(coefficients[:-1], float(coefficients[-1] - coefficients[:-1] @ centre), lower_bound)


def _signed_rows(X: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns y (x - centre, 1), and the centre."""
    centre = np.ones(len(X)) @ X / len(X)
    Z = np.empty((X.shape[1] + 1, len(X)))
    np.multiply((X - centre).T, signs, out=Z[:-1])
    Z[-1] = signs
    return Z, centre


def _sparse_signed_rows(X: Any, signs: np.ndarray) -> tuple[Any, np.ndarray]:
    """The same of a sparse matrix, of which only the columns that are stored whole can be centred."""
    from scipy import sparse

    rows = X.shape[0]
    centre = np.where(X.getnnz(axis=0) == rows, np.ones(rows) @ X / rows, 0)
    centred = sparse.csr_matrix((X.data - centre[X.indices], X.indices, X.indptr), shape=X.shape)
    return sparse.hstack([centred, np.ones((rows, 1))]).multiply(signs[:, None]).T.tocsr(), centre


def _in_span_of_rows(X: np.ndarray, signs: np.ndarray, costs: np.ndarray, tolerance: float) -> Solution:
    """The optimum of a wide table lies in the span of its rows, so solve in a basis of that."""
    centre = X.mean(axis=0)
    centred = X - centre
    squares, directions = np.linalg.eigh(centred @ centred.T)
    # Centring leaves one direction empty. If no other is nearly so, the rows' products lose nothing to rounding.
    if squares[1] > _WELL_SPREAD * squares[-1]:
        lengths, directions = np.sqrt(squares[1:]), directions[:, 1:]
        reduced = interior_point(directions * lengths, signs, costs, tolerance)
        weights = directions @ (reduced.weights / lengths) @ centred
    else:
        reflectors, factors = np.linalg.qr(centred.T, mode="raw")
        reduced = interior_point(np.tril(reflectors[:, : len(X)]), signs, costs, tolerance)
        weights = _from_basis(reduced.weights, reflectors, factors)
    return Solution(weights, float(reduced.intercept - weights @ centre), reduced.lower_bound)


def _from_basis(coordinates: np.ndarray, reflectors: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Q @ coordinates from QR's Householder reflectors, since forming Q would take as long as the QR itself."""
    vector = np.pad(coordinates, (0, reflectors.shape[1] - len(coordinates)))
    for i in reversed(range(len(factors))):
        normal = np.append(1, reflectors[i, i + 1 :])
        vector[i:] -= factors[i] * (normal @ vector[i:]) * normal
    return vector


def _iterate(Z: Any, signs: np.ndarray, costs: np.ndarray, tolerance: float) -> tuple[np.ndarray, float]:
    """Z's columns are y (x, 1), so that the margins are (w, b) @ Z. Return (w, b) and the dual objective."""
    size, n = Z.shape
    penalised = np.append(np.ones(size - 1), 0)
    coefficients = np.zeros(size)
    # Complementary pairs: the multiplier with the margin's surplus, and cost - multiplier with the hinge loss.
    duals = np.array([costs, costs]) / 2
    slacks = np.array([np.ones(n), np.full(n, 2.0)])
    best, upper, lower, stalled = coefficients, np.inf, 0.0, 0
    solver_for = weighted_solver(Z, penalised)

    for _ in range(_MOST_STEPS):
        margins = coefficients @ Z
        primal = coefficients[:-1] @ coefficients[:-1] / 2 + costs @ np.maximum(0, 1 - margins)
        dual = _dual_objective(Z, np.minimum(duals[0], costs), signs)
        products = duals * slacks
        complementarity = products.sum()
        stalled = 0 if primal < upper or dual > lower or complementarity > tolerance * upper else stalled + 1
        if primal < upper:
            best, upper = coefficients, primal
        lower = max(lower, dual)
        if upper - lower <= tolerance * upper or stalled > _PATIENCE or not complementarity > 1e-20 * upper:
            break

        ratios = slacks / duals
        curvature = 1 / (ratios[0] + ratios[1])
        solve = solver_for(curvature)
        gradient = Z @ duals[0] - penalised * coefficients
        shortfall = 1 - margins + slacks[0] - slacks[1]

        # The predictor step aims the products at 0. How far it gets sets the target of the corrector step.
        target = -slacks
        for is_predictor in (True, False):
            direction = curvature * (shortfall + target[0] - target[1])
            step = solve(gradient + Z @ direction)
            dual_step = np.empty_like(duals)
            np.subtract(direction, curvature * (step @ Z), out=dual_step[0])
            np.negative(dual_step[0], out=dual_step[1])
            slack_step = target - ratios * dual_step
            length = 1 / max(1, -min((dual_step / duals).min(), (slack_step / slacks).min()) / _STEP_SHARE)
            if is_predictor:
                second_order = dual_step * slack_step
                reached = 1 - length + length**2 * second_order.sum() / complementarity
                target = (reached**3 * complementarity / (2 * n) - length * second_order - products) / duals
        coefficients = coefficients + length * step
        duals += length * dual_step
        slacks += length * slack_step
    return best, float(lower)


def _dual_objective(Z: Any, multipliers: np.ndarray, signs: np.ndarray) -> float:
    """The dual objective, once the heavier class's multipliers are shrunk to balance the other's."""
    total, excess = multipliers.sum(), multipliers @ signs
    heavier = signs > 0 if excess > 0 else signs < 0
    feasible = multipliers - multipliers * heavier * (2 * abs(excess) / (total + abs(excess)))
    weights = (Z @ feasible)[:-1]
    return feasible.sum() - weights @ weights / 2
