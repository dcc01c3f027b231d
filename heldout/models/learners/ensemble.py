"""The wrapper that fits an estimator on each inner fold, stops it there, and calibrates it."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from heldout.models.base import Model, Training
from heldout.models.preprocessing import STANDARD_STEPS, Recipe
from heldout.models.sklearn_config import built_in_config

T = TypeVar("T")

_BLOCK_ROWS = 20_000  # predicting this many rows at a time bounds the memory


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.X[rows], self.y[rows], None if self.weights is None else self.weights[rows])


@dataclass(frozen=True)
class Fold:
    train: Rows
    validation: Rows
    seed: int


class FoldEnsemble(Model):
    """The mean of one estimator per inner fold, as in AutoGluon's bagging.

    The rows that a fold holds out decide when to stop or how much to smooth, and then fit the calibration. Folds in
    time order never train on the latest rows, so there one estimator is fitted again on all rows instead.
    """

    libraries: ClassVar[tuple[str, ...]] = ("sklearn.ensemble", "sklearn.neural_network", "scipy.optimize")
    is_calibrated = True
    always_refits = False  # whether it is refitted on all rows even where the folds are not in time order

    @abstractmethod
    def fit_folds(self, folds: list[Fold], training: Training) -> list[Any]:
        """A fitted scikit-learn estimator for each fold."""

    @abstractmethod
    def refit(self, rows: Rows, estimators: list[Any], training: Training) -> Any:
        """One estimator for all rows, with the settings that the folds' `estimators` arrived at."""

    def fit_features(self, X: np.ndarray, training: Training) -> None:
        """Learn what `features` needs."""

    def features(self, X: np.ndarray) -> np.ndarray:
        """What the estimators see of the preprocessed rows."""
        return X

    def fold_scores(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        blocks = (X[start : start + _BLOCK_ROWS] for start in range(0, len(X), _BLOCK_ROWS))
        return np.vstack([self.objective.estimator_scores(estimator, block) for block in blocks])

    def recipe(self, asked: tuple[str, ...] | None) -> Recipe:
        return Recipe(frozenset({*STANDARD_STEPS, *(asked or ())}), robust=True)

    def fit(self, X: np.ndarray, training: Training) -> np.ndarray:
        self.objective, table = training.objective, training.table
        with built_in_config():
            self.fit_features(X, training)
            rows = Rows(self.features(X), self.objective.encode(table.target), table.weights)
            folds = [
                Fold(rows.take(fold.train), rows.take(fold.test), (training.seed + number) % 2**31)
                for number, fold in enumerate(training.folds)
            ]
            # With a single value of the label there is nothing to learn, and scikit-learn refuses to try.
            usable = [fold for fold in folds if np.ptp(fold.train.y) > 0]
            fitted = self.fit_folds(usable, training) if usable else []
            dummy, remaining = table.task.learning.estimator_classes().dummy, iter(fitted)
            self.estimators = [
                next(remaining) if np.ptp(fold.train.y) > 0 else dummy().fit(*fold.train) for fold in folds
            ]
            scores = self._validation_scores(self.estimators, folds)
            if fitted and (self.always_refits or table.times is not None):
                self.estimators = [self.refit(rows, fitted, training)]
        self.calibration = self.objective.calibrate(scores, *training.validation)
        return self.calibration.apply(scores)

    def scores(self, X: np.ndarray) -> np.ndarray:
        with built_in_config():
            X = self.features(X)
            by_fold = [self.fold_scores(estimator, X) for estimator in self.estimators]
        return self.calibration.apply(np.mean(by_fold, axis=0))

    def validation_loss(self, estimators: list[Any], folds: list[Fold]) -> float:
        """The loss on all folds' validation rows together, which is less noisy than one fold's."""
        y = np.concatenate([fold.validation.y for fold in folds])
        weights = [fold.validation.weights for fold in folds if fold.validation.weights is not None]
        scores = self._validation_scores(estimators, folds)
        return self.objective.stopping_loss(scores, y, np.concatenate(weights) if weights else None)

    def _validation_scores(self, estimators: list[Any], folds: list[Fold]) -> np.ndarray:
        pairs = zip(estimators, folds, strict=True)
        return np.vstack([self.fold_scores(estimator, fold.validation.X) for estimator, fold in pairs])


def stop_early(stages: Iterable[tuple[float, T]], patience: int = 1) -> T:
    """The best of a lazy series of (loss, fit). It stops once `patience` fits in a row fail to lower the loss."""
    best: tuple[float, T, int] | None = None
    for number, (loss, stage) in enumerate(stages):
        if best is None or loss < best[0]:
            best = loss, stage, number
        elif number - best[2] >= patience:
            break
    assert best is not None
    return best[1]
