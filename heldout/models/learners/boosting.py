"""Gradient-boosted trees."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from msgspec import Meta

from heldout.core.stored import stored_as
from heldout.models.base import Training, auto_or_count
from heldout.models.learners.ensemble import Fold, FoldEnsemble, Rows

_MOST_TREES = 1000
_PATIENCE = 8  # trees without a lower loss on the validation rows


@stored_as("histogram_boosting")
class BoostingModel(FoldEnsemble):
    """Each fold adds up to `trees` trees, and stops when the loss on its validation rows no longer falls."""

    name = "boosting"
    title = "gradient boosting (scikit-learn's HistGradientBoosting{Kind}), stopped early and calibrated on inner folds"
    settings: ClassVar = {
        "trees": auto_or_count(10_000),
        "depth": auto_or_count(8),
        "learning_rate": Annotated[
            Literal["auto"] | Annotated[float, Meta(gt=0, le=1)], Meta(description="auto, or a number above 0, up to 1")
        ],
    }

    def __init__(self, trees: Any = "auto", depth: Any = "auto", learning_rate: Any = "auto"):
        self.trees, self.depth, self.learning_rate = trees, depth, learning_rate

    def fit_folds(self, folds: list[Fold], training: Training) -> list[Any]:
        estimators = []
        for fold in folds:
            # A class that the fold's training rows lack cannot be scored.
            is_scorable = training.objective.is_learnable(fold.validation.y, fold.train.y)
            X, y, weights = fold.validation.take(is_scorable) if is_scorable.any() else fold.train
            estimator = self._estimator(fold.train, training, fold.seed)
            estimators.append(estimator.fit(*fold.train, X_val=X, y_val=y, sample_weight_val=weights))
        return estimators

    def refit(self, rows: Rows, estimators: list[Any], training: Training) -> Any:
        trees = round(np.mean([estimator.n_iter_ for estimator in estimators]))
        return (
            self._estimator(rows, training, training.seed).set_params(max_iter=trees, early_stopping=False).fit(*rows)
        )

    def _estimator(self, train: Rows, training: Training, seed: int) -> Any:
        rows, columns = train.X.shape
        # More rows support larger trees and finer bins: 8 leaves up to 1,600 rows, and 63 from 12,600.
        leaves = int(np.clip(rows // 200, 8, 63))
        return training.table.task.learning.estimator_classes().boosting(
            learning_rate=0.15 if self.learning_rate == "auto" else self.learning_rate,
            max_iter=_MOST_TREES if self.trees == "auto" else self.trees,
            max_depth=None if self.depth == "auto" else self.depth,
            max_leaf_nodes=leaves if self.depth == "auto" else None,
            max_bins=63 if rows < 2000 else 255,
            max_features=0.4 if columns > 8 else 0.7,
            min_samples_leaf=int(np.clip(rows // 10, 1, 10)),
            l2_regularization=1.0,
            early_stopping=True,
            n_iter_no_change=_PATIENCE,
            random_state=seed,
        )
