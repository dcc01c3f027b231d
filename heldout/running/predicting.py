"""What running the trials, and predicting for new rows, need from a task."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from heldout.core.predictions import Predictions
from heldout.core.schema import Schema
from heldout.core.table import Table

if TYPE_CHECKING:
    from heldout.running.predictor import Predictor


class Predicting(ABC):
    """Implemented by each task in `heldout/tasks/`."""

    @abstractmethod
    def from_column(self, name: str, table: Table) -> list[Predictions]:
        """The predictions that the table holds for the entry `name`: for its own rows, then for any external ones."""

    @abstractmethod
    def held_out_columns(self, schema: Schema, predictions: Predictions) -> dict[str, np.ndarray]:
        """Predictions as columns for a user, starting with `predicted`."""

    @abstractmethod
    def response(self, table: Table, predictions: Predictions) -> tuple[str, np.ndarray]:
        """What a partial dependence plot shows: a title, and one number for each prediction."""

    @abstractmethod
    def predictor_class(self) -> "type[Predictor]":
        """What predicts for new rows. It is imported on first use, since it needs scikit-learn."""
