"""Labelled rows, as arrays."""

from dataclasses import dataclass, replace

import numpy as np

from heldout.models.arrays import take_rows
from heldout.table.typed import Schema, Table


@dataclass(frozen=True)
class Rows:
    """All that a fit may see. The fields are those of a Table."""

    schema: Schema
    values: np.ndarray
    labels: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None

    @classmethod
    def of(cls, table: Table) -> "Rows":
        return cls(table.schema, table.values, table.labels, table.groups, table.times)

    @property
    def n_classes(self) -> int:
        return len(self.schema.classes)

    @property
    def categorical(self) -> np.ndarray:
        return self.schema.categorical

    def take(self, rows: np.ndarray) -> "Rows":
        groups, times = (None if column is None else column[rows] for column in (self.groups, self.times))
        return replace(self, values=take_rows(self.values, rows), labels=self.labels[rows], groups=groups, times=times)
