"""Make the cross-validation within a user's estimator, such as GridSearchCV's, respect the table's groups and time."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np

from heldout.core.stored import stored_as
from heldout.core.table import Table
from heldout.models.folds import FOLDS, folds_of
from heldout.models.scikit.libraries import library_of, parts_of, settings_of


@contextmanager
def dependent_folds(estimator: Any, table: Table, seed: int) -> Iterator[bool]:
    """Replace each `cv` within the estimator for a fit on `table`, unless its rows are independent.

    It yields whether there was any.
    """
    splitters = []
    is_dependent = table.groups is not None or table.times is not None
    for part in list(parts_of(estimator)) if is_dependent else []:
        if _takes_a_splitter(part):
            given = settings_of(part)
            # These predict every row once, which folds in time order cannot do.
            tests_every_row = "target_type" in given or "final_estimator" in given or given.get("ensemble") is False
            splitters.append(TableSplitter(replace(table, times=None) if tests_every_row else table, given["cv"], seed))
            part.set_params(cv=splitters[-1])
    yield bool(splitters)
    for splitter in splitters:
        del splitter.table  # the fitted estimator may be exported


def _takes_a_splitter(part: Any) -> bool:
    """Whether its `cv` is a splitter, or is a number or None that stands for one."""
    given = settings_of(part)
    if "cv" not in given or hasattr(given["cv"], "get_n_splits"):
        return "cv" in given
    # TargetEncoder takes only a number before scikit-learn 1.9, and so may a class of the user's.
    is_known = library_of(part) == "sklearn" and "target_type" not in given
    return (is_known or hasattr(given.get("estimator"), "fit")) and isinstance(given["cv"], int | float | None)


@stored_as("table_splitter")
class TableSplitter:
    """A scikit-learn splitter that stands in for `cv`, with as many folds. A splitter by group is given the groups."""

    def __init__(self, table: Table, cv: Any, seed: int):
        self.table, self.cv, self.seed = table, cv, seed

    def __deepcopy__(self, memo: Any) -> Self:
        """`clone` would copy the table into each fitted estimator."""
        return self

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        table = self._rows_of(X, y)
        if table.groups is not None and table.times is None and "Group" in type(self.cv).__name__:
            return self.cv.split(table.values, table.strata, table.groups)
        if isinstance(self.cv, float):  # the share of rows in a single validation set
            folds = folds_of(table, max(2, round(1 / self.cv)), self.seed)[-1:]
        else:
            count = self.cv.get_n_splits(table.values, None, table.groups) if hasattr(self.cv, "split") else self.cv
            folds = folds_of(table, max(2, count or FOLDS), self.seed)[-(count or FOLDS) :]
        return ((fold.train, fold.test) for fold in folds)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(list(self.split(X, y)))

    def _rows_of(self, X: Any, y: Any) -> Table:
        """A wrapper within a wrapper sees only some rows, which it tells by their pandas index."""
        if X is None or np.shape(X)[0] == len(self.table.target):
            return self.table
        for data in (y, X):
            if hasattr(data, "iloc") and len(data) < len(self.table.target):
                return self.table.take(data.index.to_numpy())
        warnings.warn("A nested `cv` could not be told the rows' groups or times. Use `tune` instead.", stacklevel=2)
        rows = np.shape(X)[0]
        return Table(self.table.task, self.table.schema, np.zeros((rows, 0)), np.unique(y, return_inverse=True)[1])
