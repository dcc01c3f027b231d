"""What reading a table needs from a task: how the label column is read, matched and described."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError
from heldout.core.schema import Feature, Schema
from heldout.core.table import Table
from heldout.core.task import Task
from heldout.data.card import Remarks
from heldout.data.columns.numbers import NumberReader


@dataclass(frozen=True)
class Label:
    """The study's label column, once it is read. `classes`, `unit` and `is_text` go into the Schema."""

    target: np.ndarray
    classes: tuple[str, ...] = ()
    unit: str = ""
    is_text: bool = False
    codes: dict[str, int] = field(default_factory=dict)  # the class of each value in the source; several may share one


class Labelling(ABC):
    """Implemented by each task in `heldout/tasks/`.

    `reader` holds a source's cells, `column` is a position in them, and `where` is the dataset's key, for errors.
    """

    @abstractmethod
    def objection(self, reader: NumberReader, column: int, dataset: Dataset) -> str | None:
        """Why the column is no label for this task, and the fix, in words that follow the column's name."""

    @abstractmethod
    def labelled(self, reader: NumberReader, column: int) -> np.ndarray:
        """Flags of the rows that have a label. The methods below get only those rows."""

    @abstractmethod
    def read(self, reader: NumberReader, column: int, dataset: Dataset, where: str, remarks: Remarks) -> Label:
        """The study's label. The choices made in reading it are added to `remarks`."""

    @abstractmethod
    def read_external(self, reader: NumberReader, column: int, label: Label, dataset: Dataset) -> np.ndarray:
        """The external table's target, coded as the study's `label` is."""

    @abstractmethod
    def read_predictions(
        self, reader: NumberReader, column: int, label: Label, like: np.ndarray | None = None
    ) -> np.ndarray:
        """Predictions that were made elsewhere, for `Table.supplied`, with NaN for a missing number.

        For the external table, `like` is what the same column gave in the study's.
        """

    @abstractmethod
    def as_given(self, schema: Schema, target: np.ndarray) -> np.ndarray:
        """A target, or predictions of it, as the user's table writes its labels."""

    @abstractmethod
    def as_feature(self, schema: Schema) -> Feature:
        """The label's name, with its levels or its unit, so that the target can be described as a feature is."""

    @abstractmethod
    def summary(self, table: Table) -> str:
        """A phrase on the label's values that keeps to the privacy rule."""

    @abstractmethod
    def outcome_groups(self, table: Table) -> dict[str, np.ndarray]:
        """The numbers of the rows in each column of the table of participants, by the column's heading."""


def choose_task(tasks: Sequence[Task], reader: NumberReader, column: int, dataset: Dataset, where: str) -> Task:
    """The first of `tasks` that accepts the label column."""
    for task in tasks:
        if (objection := task.labelling.objection(reader, column, dataset)) is None:
            return task
    raise HeldoutError(f"{where}.label is {reader.cells.title(column)}, which {objection}")
