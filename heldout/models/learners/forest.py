"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.core.table import Table
from heldout.models.base import Training, auto_or_count
from heldout.models.learners.ensemble import Fold, FoldEnsemble, Rows, stop_early
from heldout.models.learners.sampling import ROWS, sample_size

_FOLD_TREES = 20  # in each fold, for the calibration and for a stack
_SEARCH_TREES = 4  # in each fold, while `min_samples_leaf` is being chosen
_LEAF_ROWS = (1, 4, 16)  # the candidates for `min_samples_leaf`
_TREE_ROWS = 200_000  # past which a hundred trees would take minutes
_MEMORY = 600e6  # bytes for all trees. Leaves are made larger where single rows would not fit.


@stored_as("extra_trees")
class ForestModel(FoldEnsemble):
    """`trees` trees on all rows. Small forests on the folds choose the size of the leaves, and fit the calibration."""

    name = "forest"
    title = "extremely randomised trees (scikit-learn's ExtraTrees{Kind}), tuned and calibrated on inner folds"
    settings: ClassVar = {"trees": auto_or_count(2000), "rows": ROWS}
    always_refits = True

    def __init__(self, trees: Any = "auto", rows: Any = "auto"):
        self.trees, self.rows = trees, rows

    def notes(self, table: Table) -> list[str]:
        rows, notes = len(table.target), []
        if (size := sample_size(self.rows, _TREE_ROWS, rows)) < rows:
            notes.append(
                f"Each tree of the forest was grown on a sample of {size:,} rows. `rows: all` gives it every row."
            )
        if (least := self._smallest_leaf(table)) > 1:
            notes.append(
                f"To save memory, the forest's leaves held {least} rows or more. `rows: all` lifts that limit."
            )
        return notes

    def fit_folds(self, folds: list[Fold], training: Training) -> list[Any]:
        forests = stop_early(self._candidates(folds, training))
        for forest, fold in zip(forests, folds, strict=True):
            forest.set_params(n_estimators=_FOLD_TREES, warm_start=True).fit(*fold.train)
        return forests

    def refit(self, rows: Rows, estimators: list[Any], training: Training) -> Any:
        return self._forest(
            rows, training, self._count_trees(training.table), estimators[0].min_samples_leaf, training.seed
        )

    def fold_scores(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        return self.objective.smoothed(super().fold_scores(estimator, X))

    def _count_trees(self, table: Table) -> int:
        """A small table can afford more, and gains more from them."""
        return (200 if len(table.target) <= 6000 else 100) if self.trees == "auto" else self.trees

    def _smallest_leaf(self, table: Table) -> int:
        """The fewest rows in a leaf with which all trees are sure to fit in _MEMORY."""
        if self.rows == "all":
            return 1
        rows = sample_size(self.rows, _TREE_ROWS, len(table.target))
        outputs = table.task.learning.objective(table).as_matrix(table.target[:1]).shape[1]
        # A tree has up to two nodes per leaf, and a node takes 64 bytes and 8 more per output.
        return int(self._count_trees(table) * rows * 2 * (64 + 8 * outputs) // _MEMORY) + 1

    def _candidates(self, folds: list[Fold], training: Training) -> Iterator[tuple[float, list[Any]]]:
        least = self._smallest_leaf(training.table)
        for leaf_rows in [least, *(size for size in _LEAF_ROWS if size >= 2 * least)]:
            forests = [self._forest(fold.train, training, _SEARCH_TREES, leaf_rows, fold.seed) for fold in folds]
            yield sum(map(self._error_of_many_trees, forests, folds)), forests

    def _forest(self, train: Rows, training: Training, trees: int, leaf_rows: int, seed: int) -> Any:
        rows, columns = train.X.shape
        size = sample_size(self.rows, _TREE_ROWS, rows)
        tried = round(max(1.5 * columns**0.5, training.objective.share_of_features * columns))
        forest = training.table.task.learning.estimator_classes().forest(
            trees,
            max_features=min(tried, columns),
            min_samples_leaf=leaf_rows,
            bootstrap=size < rows,
            max_samples=size if size < rows else None,
            random_state=seed,
            n_jobs=1,
        )
        return forest.fit(*train)

    def _error_of_many_trees(self, forest: Any, fold: Fold) -> float:
        """The squared error of infinitely many trees: that of these T trees, less the variance of their mean, s^2 / T.

        Without the correction, a few trees would favour large leaves only because those vary less.
        """
        X, y, weights = fold.validation
        votes = np.array([tree.tree_.predict(X).reshape(len(X), -1) for tree in forest.estimators_])
        truth = self.objective.as_matrix(y)[:, getattr(forest, "classes_", slice(None))]
        variance = votes.var(axis=0) / (len(votes) - 1)
        errors = ((votes.mean(axis=0) - truth) ** 2 - variance).sum(axis=1)
        return float(errors.sum() if weights is None else errors @ weights)
