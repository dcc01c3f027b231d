"""Labelled rows, as arrays."""

from dataclasses import dataclass, replace

import numpy as np

from heldout.core.inputs import take_rows
from heldout.core.schema import Schema
from heldout.core.table import Table


@dataclass(frozen=True)
class Rows:
    """All that a fit may see. The fields are those of a Table."""

    schema: Schema
    values: np.ndarray
    target: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None

    @classmethod
    def of(cls, table: Table) -> "Rows":
        return cls(table.schema, table.values, table.target, table.groups, table.times)

    @property
    def strata(self) -> np.ndarray:
        return self.target

    @property
    def n_classes(self) -> int:
        return len(self.schema.classes)

    @property
    def categorical(self) -> np.ndarray:
        return self.schema.categorical

    def take(self, rows: np.ndarray) -> "Rows":
        groups, times = (None if column is None else column[rows] for column in (self.groups, self.times))
        return replace(self, values=take_rows(self.values, rows), target=self.target[rows], groups=groups, times=times)
