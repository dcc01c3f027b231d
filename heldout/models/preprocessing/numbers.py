"""Impute, scale and expand the columns of numbers."""

from typing import Any

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import medians
from heldout.models.preprocessing.recipe import Recipe
from heldout.models.sklearn_config import built_in_config


@stored_as("number_transformer")
class NumberTransformer:
    """Imputing needs no scikit-learn, so that the R study's SVM can run without importing it."""

    medians: np.ndarray | None = None
    scaler: Any = None

    def fit_transform(self, X: np.ndarray, recipe: Recipe) -> np.ndarray:
        if recipe.steps & {"impute", "splines"}:
            self.medians = medians(X)
        X = self.imputed(X)
        if not (recipe.steps & {"scale", "splines"} and X.size):
            return X
        # A column that is constant in training has no scale, so it must say nothing about new rows either.
        self.is_constant = ~(np.fmax.reduce(X) > np.fmin.reduce(X))
        X = self._without_constants(X)
        self.scaler = _splines(X) if "splines" in recipe.steps else _scaler(recipe.robust)
        with built_in_config():
            return self.scaler.fit_transform(X)

    def imputed(self, X: np.ndarray) -> np.ndarray:
        if self.medians is None or not (missing := np.isnan(X)).any():
            return X
        return np.where(missing, self.medians, X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        X = self.imputed(X)
        if self.scaler is None:
            return X
        with built_in_config():
            return self.scaler.transform(self._without_constants(X))

    def _without_constants(self, X: np.ndarray) -> np.ndarray:
        return np.where(self.is_constant, 0, X) if self.is_constant.any() else X


def _scaler(robust: bool) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, RobustScaler, StandardScaler

    if not robust:
        return StandardScaler()
    # arcsinh is linear near the median and logarithmic in the tails. The first step gives a unit to a column whose
    # quantiles are equal, which RobustScaler leaves as it is.
    squash = RobustScaler(quantile_range=(2, 98), copy=False), FunctionTransformer(np.arcsinh)
    return make_pipeline(StandardScaler(), *squash, StandardScaler(copy=False))


def _splines(X: np.ndarray) -> Any:
    """Quadratic B-splines with knots at the least value, the median and the greatest. They make scaling needless."""
    from sklearn.preprocessing import SplineTransformer

    low, middle, high = np.quantile(X, [0, 0.5, 1], axis=0)
    span = np.where(high > low, high - low, 1).clip(1e-9 * np.abs(low) + 1e-150)
    share = (middle - low) / span
    share[(share < 1e-6) | (share > 1 - 1e-6)] = 0.5  # knots must differ
    return SplineTransformer(degree=2, knots=np.array([low, low + share * span, low + span]))
