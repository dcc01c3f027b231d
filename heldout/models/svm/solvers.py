"""Solvers for the positive definite systems of the SVM's Newton steps."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

Solver = Callable[[np.ndarray], np.ndarray]

_RIDGE = 1e-14  # keeps a system solvable where features repeat
_FEW_ENTRIES = 50  # per row of a sparse system, whose factors then stay sparse too


def solve_scaled(system: np.ndarray) -> Solver:
    """A solver that stays accurate with mixed units and repeated features."""
    unit = 1 / np.sqrt(system.diagonal())
    scaled = system * unit * unit[:, None] + _RIDGE * np.eye(len(system))
    return lambda target: unit * np.linalg.solve(scaled, unit * target)


def weighted_solver(Z: Any, penalties: np.ndarray) -> Callable[[np.ndarray], Solver]:
    """From weights on Z's columns to a solver for Z diag(weights) Z' + diag(penalties). Z may be a CSR matrix."""
    if not isinstance(Z, np.ndarray):
        return _sparse_weighted_solver(Z, penalties)
    scaled = np.empty_like(Z)

    def solver_for(weights: np.ndarray) -> Solver:
        np.multiply(Z, np.sqrt(weights), out=scaled)
        return solve_scaled(scaled @ scaled.T + np.diag(penalties))

    return solver_for


def _sparse_weighted_solver(Z: Any, penalties: np.ndarray) -> Callable[[np.ndarray], Solver]:
    """Z's full rows, the numbers, are multiplied as arrays, which leaves sparse products only the indicators."""
    from scipy import linalg, sparse
    from scipy.sparse.linalg import splu

    is_full = Z.getnnz(axis=1) > Z.shape[1] // 2
    order = np.argsort(is_full, kind="stable")
    full, thin = Z[is_full].toarray(), Z[~is_full].tocsc()
    thin_by_column = thin.T.tocsr()

    def solver_for(weights: np.ndarray) -> Solver:
        weighted = full * weights
        sparse_part = thin_by_column.multiply(weights[:, None]).T @ thin_by_column
        mixed = thin @ weighted.T
        system = sparse.bmat([[sparse_part, mixed], [mixed.T, weighted @ full.T]]) + sparse.diags(penalties[order])
        unit = 1 / np.sqrt(system.diagonal())
        scaled = (sparse.diags(unit) @ system @ sparse.diags(unit) + 100 * _RIDGE * sparse.eye(len(unit))).tocsc()
        if sparse_part.nnz < _FEW_ENTRIES * len(unit):
            solve = splu(scaled, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve
        else:
            factors = linalg.cho_factor(scaled.toarray(order="F"), overwrite_a=True, check_finite=False)
            solve = functools.partial(linalg.cho_solve, factors, check_finite=False)
        return lambda target: (unit * solve(unit * target[order]))[order.argsort()]

    return solver_for
