"""Encode the columns of level codes."""

from dataclasses import replace
from typing import Any

import numpy as np

from heldout.core.stored import stored_as
from heldout.core.table import Table
from heldout.models.folds import FOLDS, folds_of

MANY_LEVELS = 32  # past which a category's rare levels are pooled, or it is target encoded
RARE_ROWS = 5  # a level with fewer training rows is rare
_SMOOTHING_ROWS = 5.0  # each level's mean is shrunk as if it had this many more rows at the overall mean


def count_levels(codes: np.ndarray) -> tuple[int, int]:
    """How many levels one column holds, and how many of those are not rare."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    return int((counts > 0).sum()), int((counts >= RARE_ROWS).sum())


def level_encoder(onehot: bool, pooled: bool, most_levels: int | None) -> Any:
    """An indicator for each level, or else the levels numbered from 0, with -1 for a gap or an unseen level.

    With `pooled`, the rare levels and those past `most_levels` count as one.
    """
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

    pooling = {"min_frequency": RARE_ROWS, "max_categories": most_levels and most_levels + 1} if pooled else {}
    if onehot:
        return OneHotEncoder(handle_unknown="infrequent_if_exist", **pooling)
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1, **pooling)


@stored_as("level_means")
class LevelMeans:
    """Target encoding (Micci-Barreca 2001): each level becomes the smoothed mean of the target among its rows.

    A mean that included a row's label would leak it, so each row is encoded from the other folds. scikit-learn's
    TargetEncoder does that too, but with folds that ignore groups.
    """

    def fit_transform(self, X: np.ndarray, targets: np.ndarray, table: Table, seed: int) -> np.ndarray:
        """`targets` has the shape (rows, outputs), and the result has a column for each output and column of X."""
        spread = targets.std(axis=0)
        targets = (targets - targets.mean(axis=0)) / np.where(spread > 0, spread, 1)
        encoded = np.empty((len(X), X.shape[1] * targets.shape[1]))
        for fold in folds_of(replace(table, times=None), FOLDS, seed):
            train = fold.train
            self._fit(X[train], targets[train])
            encoded[fold.test] = self.transform(X[fold.test])
        self._fit(X, targets)
        return encoded

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([encoder.transform(X) for encoder in self.encoders])

    def _fit(self, X: np.ndarray, targets: np.ndarray) -> None:
        from sklearn.preprocessing import TargetEncoder

        self.encoders = [TargetEncoder(target_type="continuous", smooth=_SMOOTHING_ROWS).fit(X, y) for y in targets.T]
