"""A short way to the SVM of a rare class that lies among the others, whose optimum has no weights at all.

All other rows then sit exactly on the margin, which is the slowest case for an interior-point method.
"""

import numpy as np

from heldout.models.interior_point import Solution, dual_objective, signed_rows
from heldout.models.systems import solve_scaled

_RARE = 0.05
_STEPS = 12


def flat_solution(X: np.ndarray, signs: np.ndarray, cost: float, tolerance: float) -> Solution | None:
    """The solution w = 0, if it can be shown to be within `tolerance` of the optimum.

    The proof is a multiplier between 0 and C for each common row, such that together they balance the rare rows at
    C each. Newton's method looks for multipliers of the form C sigmoid(a.x + c).
    """
    common_sign = 1.0 if signs.sum() > 0 else -1.0
    is_rare = signs != common_sign
    rare = np.count_nonzero(is_rare)
    if rare > _RARE * len(signs):
        return None
    Z, objective = signed_rows(X, signs)[0], 2 * cost * rare
    log_odds = np.full(len(signs), np.log(rare / (len(signs) - 2 * rare)))
    for _ in range(_STEPS):
        shares = np.where(is_rare, 1, 0.5 + 0.5 * np.tanh(log_odds / 2))
        bound = dual_objective(Z, cost * shares, signs)
        if objective - bound <= tolerance * objective:
            return Solution(np.zeros(X.shape[1]), common_sign, bound)
        scaled = Z * np.sqrt(shares * (1 - shares) + 1e-12)
        change = solve_scaled(scaled @ scaled.T + 1e-12 * np.eye(len(Z)))(Z @ shares) @ Z
        log_odds -= change * min(1, 4 / max(-change[~is_rare].min(), 1e-300))
    return None
