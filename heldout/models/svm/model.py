"""SVMlight's linear SVM, in time linear in the rows, with every fit certified by its duality gap."""

from typing import Any, ClassVar

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.inputs import take_rows
from heldout.core.stored import stored_as
from heldout.models.base import AUTO_OR_POSITIVE, Learned, Model, Training
from heldout.models.preprocessing import Recipe
from heldout.models.svm.interior_point import Solution, interior_point
from heldout.models.svm.solvers import solve_scaled

# Duality gaps, as shares of the objective.
_CERTIFIED_GAP = 1e-6  # a fit with a wider gap is refused
_TARGET_GAP = 1e-8
_ROUGH_GAP = 1e-2  # for the first solution, on a sample

_DIRECT_ROWS = 2000  # up to which merging rows saves no time
_BAND_PER_FEATURE = 25  # rows near the margin that are kept apart at first
_MOST_LEVELS = 1000  # of a category, since each step solves a system with an unknown per level
_NEWTON_STEPS = 30


@stored_as("linear_svm")
class LinearSVMModel(Model):
    """Minimise |w|^2 / 2 + C sum max(0, 1 - y (w.x + b)), with b unpenalised.

    `C="auto"` is SVMlight's default, 1 / (mean |x|)^2. More than two classes get a machine each, against the
    rest. `gap` is the largest duality gap among the machines, relative to the objective.
    """

    name = "linear_svm"
    title = "a linear support vector machine"
    settings: ClassVar = {"C": AUTO_OR_POSITIVE}
    takes_weights = False
    gives_probabilities = False
    is_linear = True

    def __init__(self, C: float | str = "auto"):
        self.C = C

    def recipe(self, asked: tuple[str, ...] | None) -> Recipe:
        return Recipe(frozenset({"impute", "onehot", *(asked or ())}), takes_sparse=True, most_levels=_MOST_LEVELS)

    def fit(self, X: Any, training: Training) -> None:
        self.fit_arrays(X, training.table.target, len(training.table.schema.classes))

    def fit_arrays(self, X: Any, y: np.ndarray, n_classes: int) -> None:
        """X is an array or a CSR matrix, without gaps. y counts from 0."""
        if self.C == "auto":
            squares = np.einsum("ij,ij->i", X, X) if isinstance(X, np.ndarray) else X.power(2) @ np.ones(X.shape[1])
            mean_norm = np.sqrt(squares).mean()
            self.cost = float(mean_norm**-2) if mean_norm > 1e-100 else 1.0
        else:
            self.cost = float(self.C)
        events = [1] if n_classes == 2 else range(n_classes)
        machines = [_solve(X, np.where(y == event, 1.0, -1.0), self.cost) for event in events]
        self.gap = max(gap for _, gap in machines)
        if not self.gap <= _CERTIFIED_GAP:
            raise HeldoutError(
                f"the SVM cannot certify its optimum at C = {self.cost:g} on features of this size. "
                "Scale them (`preprocess: [scale]`), or lower C."
            )
        self.weights = np.array([solution.weights for solution, _ in machines])
        self.intercepts = np.array([solution.intercept for solution, _ in machines])

    def scores(self, X: Any) -> np.ndarray:
        margins = self.weights @ X.T + self.intercepts[:, None]
        return (np.concatenate([-margins, margins]) if len(margins) == 1 else margins).T

    def learned(self, features: list[str] | None, classes: list[str]) -> Learned:
        return {"C": {"": self.cost}}


def _solve(X: Any, signs: np.ndarray, cost: float) -> tuple[Solution, float]:
    """One machine and its relative duality gap.

    Only rows near the margin shape the optimum. A rough solution finds them, and all others are merged into
    their means, by class and side of the margin. Merging can only lower the objective, so the merged problem's
    dual bounds the full one, and the two meet once no merged row changes sides.
    """
    n, width = X.shape
    if signs.min() == signs.max():
        # With one class any intercept past its margin is optimal; infinity loses to every other machine.
        return Solution(np.zeros(width), signs[0] * np.inf, 0.0), 0.0

    def assess(solution: Solution) -> tuple[np.ndarray, float]:
        margins = solution.margins(X, signs)
        return margins, solution.objective(margins, cost)

    band = max(_BAND_PER_FEATURE * (width + 1), int(4 * np.sqrt(n)))
    if isinstance(X, np.ndarray) and n > max(_DIRECT_ROWS, 3 * band):
        margins, upper = assess(_rough_solution(X, signs, cost, band))
        near = np.zeros(n, dtype=bool)
        while near.sum() + band < 0.75 * n:
            near[np.argpartition(np.abs(margins - 1), band)[:band]] = True
            solution = interior_point(*_merge(X, signs, cost, near, margins < 1), _TARGET_GAP / 2)
            new_margins, objective = assess(solution)
            if objective - solution.lower_bound <= _TARGET_GAP * objective:
                return solution, 1 - solution.lower_bound / objective
            crossed = (new_margins < 1) != (margins < 1)
            if crossed.sum() <= band:
                near |= crossed
            if objective < upper:
                margins, upper = new_margins, objective
            band *= 2

    solution = interior_point(X, signs, np.full(n, cost), _TARGET_GAP)
    return solution, 1 - solution.lower_bound / assess(solution)[1]


def _rough_solution(X: np.ndarray, signs: np.ndarray, cost: float, band: int) -> Solution:
    """Solve on a sample, then take Newton steps on all rows, on a hinge loss that is smoothed less and less.

    Nothing rests on its quality but speed.
    """
    n, width = X.shape
    by_class = [(signs == sign).nonzero()[0] for sign in (-1, 1)]
    sample = np.concatenate([rows[:: n // band] for rows in by_class])
    rows = take_rows(X, sample)
    solution = interior_point(rows, signs[sample], np.full(len(sample), cost * n / len(sample)), _ROUGH_GAP)
    centre = rows.mean(axis=0)
    margins = solution.margins(X, signs)
    objective = solution.objective(margins, cost)
    rounded = n // 3
    for _ in range(_NEWTON_STEPS):
        distance = np.abs(margins - 1)
        reach = max(np.quantile(distance[:: max(1, rounded // 500)], rounded / n), 1e-9)
        corner = (distance <= reach).nonzero()[0]
        some = corner[:: max(1, len(corner) // band)]
        Z = np.column_stack([take_rows(X, some) - centre, np.ones(len(some))])
        hessian = Z.T @ Z * (cost * len(corner) / len(some) / (2 * reach)) + np.diag([1.0] * width + [0])
        multipliers = cost * signs * np.clip(0.5 - (margins - 1) / (2 * reach), 0, 1)
        total = multipliers.sum()
        step = solve_scaled(hessian)(np.append(multipliers @ X - total * centre - solution.weights, total))
        change = Solution(step[:-1], step[-1] - step[:-1] @ centre, 0.0)
        shift = change.margins(X, signs)
        for length in 0.5 ** np.arange(6):
            trial = Solution(
                solution.weights + length * change.weights, solution.intercept + length * change.intercept, 0.0
            )
            moved = margins + length * shift
            if (reached := trial.objective(moved, cost)) < objective:
                solution, margins, objective = trial, moved, reached
                break
        else:
            length = 0
        if length * np.abs(shift[some]).mean() < reach / 4:
            if rounded <= band:
                break
            rounded = max(band, rounded // 5)
    return solution


def _merge(
    X: np.ndarray, signs: np.ndarray, cost: float, near: np.ndarray, inside: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, signs and costs of the problem in which rows that are not `near` are merged."""
    members = np.array([~near & side & (signs == sign) for side in (inside, ~inside) for sign in (-1, 1)])
    counts = np.count_nonzero(members, axis=1)
    filled = counts > 0
    means = members[filled].astype(float) @ X / counts[filled, None]
    rows = near.nonzero()[0]
    return (
        np.concatenate([take_rows(X, rows), means]),
        np.concatenate([signs[rows], np.array([-1.0, 1, -1, 1])[filled]]),
        cost * np.concatenate([np.ones(len(rows)), counts[filled]]),
    )
