"""The typed table that everything after `prepare` works on."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from heldout.base.stored import stored_as

if TYPE_CHECKING:
    import pyarrow as pa


@stored_as("feature")
@dataclass(frozen=True)
class Feature:
    """A column that models learn from."""

    name: str
    column: int  # in the file, counted from 0
    levels: tuple[str, ...] = ()  # empty for numbers
    zero_is_missing: bool = False
    unit: str = ""  # that the cells were written with, such as kg or %
    date_order: str = ""  # ymd, dmy or mdy for dates, which become days since 1970


@stored_as("schema")
@dataclass(frozen=True)
class Schema:
    """How a file became a table, which is also how new rows must be read."""

    columns: tuple[str, ...]  # the file's own names; empty where it gives none
    label_column: int
    id_columns: tuple[int, ...]
    features: tuple[Feature, ...]
    classes: tuple[str, ...]  # of two, the second is the event
    missing_markers: tuple[str, ...]
    decimal_mark: str | None

    @property
    def categorical(self) -> np.ndarray:
        """Flag the features that hold level codes."""
        return np.array([bool(feature.levels) for feature in self.features])


@dataclass(frozen=True)
class Subgroups:
    """A column that the results are broken down by."""

    levels: tuple[str, ...]
    codes: np.ndarray  # per row: a position in levels


@dataclass(frozen=True)
class Table:
    """A study's labelled rows."""

    schema: Schema
    values: np.ndarray  # (rows, features), column by column in memory: numbers or level codes, NaN if missing
    labels: np.ndarray  # positions in schema.classes
    groups: np.ndarray | None = None  # rows with one number stay on one side of every split
    times: np.ndarray | None = None  # numbers that grow with the time, given the dataset's `time`
    external: "Table | None" = None  # rows that are never trained or tuned on, with the same schema
    subgroups: dict[str, Subgroups] = field(default_factory=dict)  # by the names in score.subgroups
    dated: bool = False  # whether `times` are days since 1970-01-01, rather than the column's own numbers
    grouped_by: str = ""  # what `groups` are: "group" (the dataset's key), "subject", "order" or "copies"
    sites: Subgroups | None = None  # the levels of the dataset's `group`, where they are few
    positions: np.ndarray | None = None  # of each row among the source's rows of data, from 0
    ids: "dict[str, pa.Array]" = field(default_factory=dict)  # text that tells the rows apart, by column name

    def without(self, columns: Collection[int]) -> "Table":
        """The same rows, without the features that come from those columns of the source."""
        kept = [j for j, feature in enumerate(self.schema.features) if feature.column not in columns]
        if len(kept) == len(self.schema.features):
            return self
        schema = replace(self.schema, features=tuple(self.schema.features[j] for j in kept))
        return replace(self, schema=schema, values=self.values.T[kept].T)
