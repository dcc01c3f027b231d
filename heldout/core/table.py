"""The typed table that everything after `prepare` works on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from heldout.core.inputs import Inputs
from heldout.core.schema import Schema
from heldout.core.task import Task

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


@dataclass(frozen=True)
class Subgroups:
    """A column that divides the rows into levels."""

    levels: tuple[str, ...]
    codes: np.ndarray  # per row: a position in levels


@dataclass(frozen=True)
class Table:
    """A study's labelled rows. Every array has one entry per row."""

    task: Task
    schema: Schema

    # What a fit may use.
    values: np.ndarray  # as in Inputs
    target: np.ndarray  # the label, as the task codes it
    groups: np.ndarray | None = None  # rows with the same number stay on one side of every split
    times: np.ndarray | None = None  # numbers that grow with the time, given the dataset's `time`
    weights: np.ndarray | None = None  # the dataset's `weight`: above 0, and scaled to a mean of 1
    given: Mapping[str, "pd.Series"] = field(default_factory=dict)  # as in Inputs

    # What only splitting, scoring and the report use.
    external: "Table | None" = None  # rows that are never trained or tuned on, with the same schema
    folds: np.ndarray | None = None  # given split.column: the number, from 0, of the trial that tests the row
    supplied: dict[str, np.ndarray] = field(default_factory=dict)  # predictions that the table holds, by model name
    subgroups: dict[str, Subgroups] = field(default_factory=dict)  # by the names in score.subgroups
    dated: bool = False  # whether `times` are days since 1970-01-01, rather than the column's own numbers
    grouped_by: str = ""  # what `groups` are: "group" (the dataset's key), "subject", "order" or "copies"
    sites: Subgroups | None = None  # the levels of the dataset's `group`, where they are few
    positions: np.ndarray | None = None  # of each row among the source's rows of data, from 0
    ids: "dict[str, pa.Array]" = field(default_factory=dict)  # text that tells the rows apart, by column name

    @cached_property
    def strata(self) -> np.ndarray:
        """The classes, or bins of a numeric label. Splits, samples and the leak checks need no more of the target."""
        return self.task.strata(self.target)

    @property
    def inputs(self) -> Inputs:
        """The feature columns without the target."""
        return Inputs(self.schema.features, self.values, self.given)

    def with_external(self) -> list["Table"]:
        """This table, followed by the external one if there is any."""
        return [self] if self.external is None else [self, self.external]

    def take(self, rows: np.ndarray) -> "Table":
        """The rows with these numbers, and of them only what a fit may use."""
        inputs = self.inputs.take(rows)
        groups, times, weights = (None if x is None else x[rows] for x in (self.groups, self.times, self.weights))
        return Table(self.task, self.schema, inputs.values, self.target[rows], groups, times, weights, inputs.given)

    def without(self, columns: Collection[int]) -> "Table":
        """The same rows, without the features that come from those columns of the source."""
        kept = [j for j, feature in enumerate(self.schema.features) if feature.column not in columns]
        if len(kept) == len(self.schema.features):
            return self
        inputs = self.inputs.select(kept)
        schema = replace(self.schema, features=inputs.features)
        return replace(self, schema=schema, values=inputs.values, given=inputs.given)
