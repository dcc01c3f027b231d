"""Fit a study's entries to training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from heldout.core.config import ModelEntry, Score
from heldout.core.table import Table
from heldout.models import fitting
from heldout.models.catalog import with_members
from heldout.models.fitted import FittedModel
from heldout.models.rows import Rows
from heldout.models.sharing import MemoryMemo, identity


class Memo(Protocol):
    """Where members leave their scores for a stack. A dict will do, or a folder with these two methods."""

    def get(self, key: str, /) -> np.ndarray | None: ...

    def __setitem__(self, key: str, scores: np.ndarray, /) -> None: ...


@dataclass
class Fitter:
    """Fits the models of one trial, which share their seed, inner folds and preprocessing.

    With a `memo`, each fitted model leaves there the scores of all that it predicts, and a stack that is fitted
    later takes its members' scores from there. The results are the same without one. A model that was fitted with a
    memo cannot be exported.
    """

    seed: int
    score: Score
    memo: Memo | None = None
    on_fit: Callable[[], object] = lambda: None  # called up to `count_fits` times for each entry

    def fit(self, entry: ModelEntry, table: Table) -> FittedModel:
        """Tune on inner folds of `table` where the entry asks for it, and fit on all of its rows."""
        memo = None if self.memo is None else MemoryMemo(entries=self.memo)
        shared = [identity(part) for part in with_members(entry)] if memo else ()
        fitted = fitting.Fitter(self.seed, self.on_fit, memo, shared).fit_and_share(entry, Rows.of(table))
        return FittedModel(fitted, fitted.candidates, fitted.chosen)
