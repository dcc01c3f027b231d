"""Fit a study's entries to training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from heldout.core.config import ModelEntry, Score
from heldout.core.inputs import Inputs
from heldout.core.partition import Partition
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.models import fitting
from heldout.models.ensemble import shared_folds
from heldout.models.fitted import FittedModel, as_predictions
from heldout.models.rows import Rows


class Member(Protocol):
    """All that a stack uses of a member."""

    def predictions(self, inputs: Inputs) -> Predictions:
        """A stack passes on the very `inputs` that it was given."""

    def inner_predictions(self) -> Predictions:
        """For the test rows of `inner_folds`, fold after fold, each from a fit that did not train on them."""


def inner_folds(table: Table, seed: int) -> list[Partition]:
    """The folds on which all models that are fitted to `table` with this seed are stopped, calibrated and blended."""
    return shared_folds(Rows.of(table), seed)


@dataclass
class Fitter:
    """Fits models to one set of training rows. They share its seed, inner folds and preprocessing."""

    table: Table
    seed: int
    score: Score

    def fit(self, entry: ModelEntry, fit_member: Callable[[ModelEntry], Member] | None = None) -> FittedModel:
        """Tune where the entry asks for it, and fit on all rows. A stack gets its members from `fit_member`."""
        fitted, held = fitting.Fitter(self.seed).fit(entry, Rows.of(self.table))
        return FittedModel(fitted, fitted.candidates, fitted.chosen)

    def inner_predictions(self, entry: ModelEntry) -> Predictions:
        """As `Member.inner_predictions`. After `fit(entry)` this is free for the models that train on folds."""
        rows = Rows.of(self.table)
        member, scores = fitting.Fitter(self.seed)._member(entry, rows, inner_folds(self.table, self.seed))
        return as_predictions(member.model, scores.astype(float), scores.argmax(axis=1))
