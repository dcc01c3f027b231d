"""Turn a classifier's scores into calibrated probabilities, with a fit to its out-of-fold scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import log_probabilities

_WIDEST = 50.0  # a score further than this below the row's highest is clipped; its probability is nil anyway
_LEAST_SLOPE = 0.05  # scores that show no signal are flattened, but never reversed
# Normal priors regularise the fit where there are few rows. These are their precisions.
_SLOPE_PENALTY = 1.0  # of the prior centred on 1
_OFFSET_PENALTY = 2.0  # of the prior centred on 0


@stored_as("temperature_scaling")
@dataclass
class TemperatureScaling:
    """Temperature scaling with an offset per class (Guo et al. 2017), which for two classes is Platt scaling.

    log p = slope * (scores - log_shares) + log_shares + offsets, up to a constant per row.
    """

    log_shares: np.ndarray  # of the classes
    slope: float
    offsets: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None, log_shares: np.ndarray) -> Self:
        """Minimise the penalised log loss."""
        from scipy.optimize import minimize

        n_classes, rows = scores.shape[1], np.arange(len(y))
        weights = np.ones(len(y)) if weights is None else weights
        evidence = _bounded(scores) - log_shares
        start = np.append(1.0, np.zeros(n_classes))
        penalty = np.append(_SLOPE_PENALTY, np.full(n_classes, _OFFSET_PENALTY))

        def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
            log_p = log_probabilities(point[0] * evidence + log_shares + point[1:])
            residuals = np.exp(log_p)
            residuals[rows, y] -= 1
            gradient = np.append((weights @ (residuals * evidence)).sum(), weights @ residuals)
            return penalty @ (point - start) ** 2 / 2 - weights @ log_p[rows, y], gradient + penalty * (point - start)

        bounds = [(_LEAST_SLOPE, None)] + [(None, None)] * n_classes
        point = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
        return cls(log_shares, float(point[0]), point[1:])

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """Log probabilities of shape (rows, classes)."""
        evidence = _bounded(scores) - self.log_shares
        return log_probabilities(self.slope * evidence + self.log_shares + self.offsets)


def _bounded(scores: np.ndarray) -> np.ndarray:
    finite = np.asfortranarray(scores, dtype=float).clip(-1e30, 1e30)  # sums across a few classes are faster so
    return np.maximum(finite - finite.max(axis=1, keepdims=True), -_WIDEST)
