"""What the leak checks need to know of the label. Each task supplies it, as `Task.leak_checks`."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

SETTLES_THE_LABEL = 0.9  # an agreement at which one row of a pair all but tells the other's label
_RANDOM_PAIRS = 20_000  # their mean distance is then known to about 1%, or 5% where one row in a hundred is an event


class LeakChecks(ABC):
    """How to compare two rows' labels, and how to fit and score the probe's two quick models."""

    score_title: ClassVar[str]
    chance: ClassVar[float]  # the score of a model that knows nothing; a perfect model scores 1

    @abstractmethod
    def labels(self, target: np.ndarray) -> np.ndarray:
        """The target in the form that the methods below take, which does not depend on its units."""

    @abstractmethod
    def classes(self, target: np.ndarray) -> np.ndarray:
        """A code from 0 for each row, such that every code must be on both sides of a split. All 0 if none must."""

    @abstractmethod
    def distance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """How far apart the labels of each pair of rows are."""

    @abstractmethod
    def quick_predictions(self, X: np.ndarray, labels: np.ndarray, fold_of_row: np.ndarray) -> list[np.ndarray]:
        """The cross-validated predictions of a linear model, and those of a few trees."""

    @abstractmethod
    def row_scores(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """The score plus each row's influence on it, so that their mean and standard error are the score's."""


class Labels:
    """A table's labels, with the one question that every check asks: do these pairs of rows agree beyond chance?"""

    def __init__(self, checks: LeakChecks, target: np.ndarray):
        self.checks, self.values, self.classes = checks, checks.labels(target), checks.classes(target)
        by_chance = checks.distance(*np.random.default_rng(0).choice(self.values, (2, _RANDOM_PAIRS)))
        self._chance_mean, self._chance_spread = by_chance.mean(), by_chance.std()

    def agreement(self, first: np.ndarray, second: np.ndarray) -> float:
        """1 - (mean distance between these rows' labels) / (that of random pairs); 0 if chance could explain it.

        For classes this is Cohen's kappa. The bar is four standard errors, since a table is asked many such questions.
        """
        if not len(first) or not self._chance_mean:
            return 0.0
        closer_by = self._chance_mean - self.checks.distance(self.values[first], self.values[second]).mean()
        is_clear = closer_by > 4 * self._chance_spread / np.sqrt(len(first))
        return float(closer_by / self._chance_mean) if is_clear else 0.0
