"""Turn a model's scores into honest probabilities, from its scores for rows that it did not train on."""

from dataclasses import dataclass

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import class_shares
from heldout.models.base import log_probabilities

_WIDEST = 50.0  # between a row's scores; what lies further below its best is as good as impossible
_LEAST_SHARPNESS = 0.05  # scores that show no signal are flattened, but never reversed
_SHARPNESS_PULL = 1.0  # towards 1
_OFFSET_PULL = 2.0  # towards 0
_STEPS = 20


@stored_as("calibration")
@dataclass
class Calibration:
    """Log probabilities are sharpness * (scores - log shares) + log shares + offsets, up to a constant per row."""

    log_shares: np.ndarray
    sharpness: float
    offsets: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray) -> "Calibration":
        """Minimise the log loss by Newton's method. Weak pulls keep a few rows from deciding too much."""
        n_classes = scores.shape[1]
        log_shares = np.log(class_shares(y, n_classes))
        evidence = _bounded(scores) - log_shares
        own, counts = evidence[np.arange(len(y)), y].sum(), np.bincount(y, minlength=n_classes)
        start = np.append(1.0, np.zeros(n_classes))
        pull = np.append(_SHARPNESS_PULL, np.full(n_classes, _OFFSET_PULL))

        def assess(point: np.ndarray) -> tuple[float, np.ndarray]:
            log_p = log_probabilities(point[0] * evidence + log_shares + point[1:])
            return pull @ (point - start) ** 2 / 2 - log_p[np.arange(len(y)), y].sum(), np.exp(log_p)

        point = start
        loss, p = assess(point)
        for _ in range(_STEPS):
            expected = (p * evidence).sum(axis=1, keepdims=True)
            gradient = np.append(expected.sum() - own, p.sum(axis=0) - counts) + pull * (point - start)
            step = np.linalg.solve(_hessian(p, evidence - expected) + np.diag(pull), gradient)
            if step @ gradient < 1e-3:
                break
            for length in 0.5 ** np.arange(12):
                moved = point - length * step
                moved[0] = max(moved[0], _LEAST_SHARPNESS)
                reached, new_p = assess(moved)
                if reached < loss:
                    point, loss, p = moved, reached, new_p
                    break
            else:
                break
        return cls(log_shares, float(point[0]), point[1:])

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """Log probabilities of shape (rows, classes)."""
        evidence = _bounded(scores) - self.log_shares
        return log_probabilities(self.sharpness * evidence + self.log_shares + self.offsets)


def log_loss(scores: np.ndarray, y: np.ndarray) -> float:
    """The sum over the rows, given log probabilities up to a constant per row."""
    return -float(log_probabilities(scores)[np.arange(len(y)), y].sum())


def _bounded(scores: np.ndarray) -> np.ndarray:
    finite = scores.astype(float).clip(-1e30, 1e30)
    return np.maximum(finite - finite.max(axis=1, keepdims=True), -_WIDEST)


def _hessian(p: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """Of the log loss, by the sharpness and then the offsets."""
    weighted = p * centred
    hessian = np.empty((p.shape[1] + 1,) * 2)
    hessian[0, 0] = (weighted * centred).sum()
    hessian[0, 1:] = hessian[1:, 0] = weighted.sum(axis=0)
    hessian[1:, 1:] = np.diag(p.sum(axis=0)) - p.T @ p
    return hessian
