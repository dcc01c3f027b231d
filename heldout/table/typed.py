"""The typed table that everything after `prepare` works on."""

from dataclasses import dataclass, field

import numpy as np

from heldout.base.stored import stored_as


@stored_as("feature")
@dataclass(frozen=True)
class Feature:
    name: str
    column: int  # in the file, counted from 0
    levels: tuple[str, ...] = ()  # empty for numbers
    zero_is_missing: bool = False
    unit: str = ""  # that the cells were written with, such as kg or %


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
        return np.array([bool(feature.levels) for feature in self.features])


@dataclass(frozen=True)
class Subgroups:
    """A column that the results are broken down by."""

    levels: tuple[str, ...]
    codes: np.ndarray  # per row: a position in levels


@dataclass(frozen=True)
class Table:
    schema: Schema
    values: np.ndarray  # (rows, features), column by column in memory: numbers or level codes, NaN if missing
    labels: np.ndarray  # positions in schema.classes
    groups: np.ndarray | None = None  # rows with one number stay on one side of every split
    times: np.ndarray | None = None  # numbers that grow with the time, given the dataset's `time`
    external: "Table | None" = None  # rows that are never trained or tuned on, with the same schema
    subgroups: dict[str, Subgroups] = field(default_factory=dict)  # by the names in score.subgroups
