"""Plain logistic regression, on dense or sparse features, by Newton's method with conjugate gradients."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import class_shares, softmax
from heldout.models.base import AUTO_OR_POSITIVE, NO_CONTEXT, Context, Learned, Model, linear_weights

PLAIN_C = 100.0  # too weak a penalty to show, yet it keeps the weights finite where a level has only one class
_PLAIN_ROWS_PER_WEIGHT = 3  # in the rarest class
_PLAIN_WIDTH = 100
_INTERCEPT_PENALTY = 1e-6  # for a class that the training rows lack
_NEWTON_STEPS = 50
_INNER_STEPS = 100
_TOLERANCE = 1e-7  # on the gain that a Newton step promises, as a share of the loss


@stored_as("logistic")
class LogisticModel(Model):
    """Minimise |w|^2 / (2 C) + the sum of the log losses, as scikit-learn's LogisticRegression does.

    `C="auto"` is all but unpenalised where the rows can bear that, and 1 otherwise.
    """

    name = "logistic"
    title = "logistic regression"
    settings: ClassVar = {"C": AUTO_OR_POSITIVE}
    default_preprocess = ("impute", "scale", "onehot")
    takes_sparse = True
    gives_probabilities = True
    is_logistic = True

    def __init__(self, C: float | str = "auto"):
        self.C = C

    def fit(
        self, X: Any, y: np.ndarray, n_classes: int, categorical: np.ndarray, context: Context = NO_CONTEXT
    ) -> None:
        rarest, width = np.bincount(y, minlength=n_classes).min(), X.shape[1]
        is_plain = width <= _PLAIN_WIDTH and rarest >= _PLAIN_ROWS_PER_WEIGHT * width
        self.cost = (PLAIN_C if is_plain else 1.0) if self.C == "auto" else float(self.C)
        solution = _minimise(X, y, n_classes, self.cost)
        self.weights, self.intercepts = solution[:, :-1], solution[:, -1]

    def scores(self, X: Any) -> np.ndarray:
        return _with_first_class(self.weights @ X.T + self.intercepts[:, None]).T

    def learned(self, features: list[str], classes: list[str]) -> Learned:
        return {"C": {"": self.cost}} | linear_weights(self.weights, self.intercepts, features, classes)

    def log_odds_weights(self) -> np.ndarray:
        return against_first_class(self.weights)


def against_first_class(weights: np.ndarray) -> np.ndarray:
    """From a row of weights per class, or a single row that already stands for the second of two."""
    return weights if len(weights) == 1 else weights[1:] - weights[0]


def _with_first_class(scores: np.ndarray) -> np.ndarray:
    return np.vstack([np.zeros_like(scores), scores]) if len(scores) == 1 else scores


def _minimise(X: Any, y: np.ndarray, n_classes: int, cost: float) -> np.ndarray:
    """(outputs, features + 1), with the intercepts last. Two classes need one output, and more one each."""
    outputs = 1 if n_classes == 2 else n_classes
    is_dense, rows = isinstance(X, np.ndarray), np.arange(len(y))
    # Columns far from 0, as unscaled ones may be, are centred in the arithmetic, which leaves a sparse X sparse.
    centre = np.ones(len(y)) @ X / len(y)
    squares = (X - centre) ** 2 if is_dense else X.power(2)
    penalty = np.append(np.full(X.shape[1], 1 / cost), _INTERCEPT_PENALTY)
    truth = y == np.arange(n_classes)[-outputs:, None]

    def forward(weights: np.ndarray) -> np.ndarray:
        return weights[:, :-1] @ X.T + (weights[:, -1] - weights[:, :-1] @ centre)[:, None]

    def backward(by_row: np.ndarray) -> np.ndarray:
        totals = by_row.sum(axis=1, keepdims=True)
        return np.hstack([by_row @ X - totals * centre, totals])

    def assess(weights: np.ndarray) -> tuple[float, np.ndarray]:
        p = softmax(_with_first_class(forward(weights)), axis=0)
        return (penalty * weights**2).sum() / 2 - np.log(p[y, rows].clip(1e-300)).sum(), p[-outputs:]

    def times_hessian(direction: np.ndarray) -> np.ndarray:
        change = forward(direction)
        change *= p
        change -= p * change.sum(axis=0)
        return backward(change) + penalty * direction

    weights = np.zeros((outputs, len(penalty)))
    log_shares = np.log(class_shares(y, n_classes))
    weights[:, -1] = np.diff(log_shares) if outputs == 1 else log_shares - log_shares.mean()
    loss, p = assess(weights)
    for _ in range(_NEWTON_STEPS):
        gradient, spread = backward(p - truth) + penalty * weights, p * (1 - p)
        diagonal = np.hstack([spread @ squares, spread.sum(axis=1, keepdims=True)]) + penalty
        step = _conjugate_gradients(times_hessian, gradient, diagonal)
        promised = (step * gradient).sum()
        for length in 0.5 ** np.arange(30):
            reached, new_p = assess(weights - length * step)
            if reached <= loss - 1e-4 * length * promised:
                weights, loss, p = weights - length * step, reached, new_p
                break
        if promised <= _TOLERANCE * loss:
            break
    weights[:, -1] -= weights[:, :-1] @ centre
    return weights


def _conjugate_gradients(times: Callable[[np.ndarray], np.ndarray], target: np.ndarray, diagonal: Any) -> np.ndarray:
    """Roughly solve times(x) = target, where `times` is positive definite and has this diagonal."""
    solution, residual = np.zeros_like(target), target.copy()
    direction = residual / diagonal
    size = first_size = np.vdot(residual, direction)
    for _ in range(_INNER_STEPS):
        if size <= 3e-3 * first_size:
            break
        image = times(direction)
        length = size / np.vdot(direction, image)
        solution += length * direction
        residual -= length * image
        scaled = residual / diagonal
        size, previous = np.vdot(residual, scaled), size
        direction = scaled + size / previous * direction
    return solution
