"""The small logistic regressions behind the calibration figures.

scikit-learn's takes no offset and gives no information matrix, and the intercept and the intervals need both.
"""

import numpy as np
import scipy

_MOST_STEPS = 40
_LONGEST_STEP = 5.0  # in log odds, for a typical row
_WORST_CONDITION = 1e12


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """Probabilities from log odds, in double precision."""
    return scipy.special.expit(log_odds.astype(float))


def logistic_regression(
    terms: np.ndarray, offset: np.ndarray | float, rows: np.ndarray, events: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The coefficients and their covariance, by Newton's method; None if the classes separate or a term is constant.

    `terms` is (terms, bins), and `rows` and `events` are each bin's total weight.
    """

    def deviance(log_odds: np.ndarray) -> float:
        return float((rows * np.log1p(np.exp(-np.abs(log_odds))) + (rows * (log_odds > 0) - events) * log_odds).sum())

    coefficients, log_odds = np.zeros(len(terms)), np.zeros(len(rows)) + offset
    reached = deviance(log_odds)
    for _ in range(_MOST_STEPS):
        risks = sigmoid(log_odds)
        # einsum adds in one order on any number of cores, which a matrix product does not promise.
        information = np.einsum("sb,tb->st", terms * (rows * risks * (1 - risks)), terms)
        extremes = np.linalg.eigvalsh(information)[[0, -1]]
        if extremes[0] <= max(extremes[1], 1) / _WORST_CONDITION:
            return None
        covariance = np.linalg.inv(information)
        step = covariance @ np.einsum("tb,b->t", terms, events - rows * risks)
        change = np.einsum("t,tb->b", step, terms)
        if np.abs(change).max() < 1e-5:
            return coefficients + step, covariance
        length = _LONGEST_STEP / max(float(np.abs(change).mean()), _LONGEST_STEP)
        while (tried := deviance(log_odds + length * change)) > reached * (1 + 1e-12) and length > 1e-9:
            length /= 2
        coefficients, log_odds, reached = coefficients + length * step, log_odds + length * change, tried
    return None


def natural_spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The terms of a cubic spline that is straight beyond its outer knots: 1, x, and one for each inner knot."""

    def bend(knot: float) -> np.ndarray:
        return (np.maximum(x - knot, 0) ** 3 - np.maximum(x - knots[-1], 0) ** 3) / (knots[-1] - knot)

    curved = [(bend(knot) - bend(knots[-2])) / (knots[-1] - knots[0]) for knot in knots[:-2]]
    return np.array([np.ones_like(x), x, *curved])
