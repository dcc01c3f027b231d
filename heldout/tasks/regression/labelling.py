"""Read a numeric label, in the same way as a numeric feature."""

import numpy as np

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError
from heldout.core.privacy import FEWEST_ROWS, hidden_counts, roughly
from heldout.core.schema import Feature, Schema
from heldout.core.table import Table
from heldout.data.card import Remarks
from heldout.data.columns.faults import Faults
from heldout.data.columns.numbers import NumberReader
from heldout.data.labelling import Label, Labelling
from heldout.data.readers.names import title


class RegressionLabelling(Labelling):
    def objection(self, reader: NumberReader, column: int, dataset: Dataset) -> str | None:
        with Faults(reader.markers, can_drop=False) as faults, faults.noting():
            numbers = reader.read_even_if_declared(column)
        if numbers is None:
            return "holds text, but regressors predict a number. List `classifiers`, and remove `task` if it is set."
        return None

    def labelled(self, reader: NumberReader, column: int) -> np.ndarray:
        return ~np.isnan(reader.require(column))

    def read(self, reader: NumberReader, column: int, dataset: Dataset, where: str, remarks: Remarks) -> Label:
        if dataset.positive:
            raise HeldoutError(f"{where}.positive names a class, but this study predicts a number. Remove it.")
        return Label(_varying(reader, column, reader.require(column)), unit=reader.units.get(column, ""))

    def read_external(self, reader: NumberReader, column: int, label: Label, dataset: Dataset) -> np.ndarray:
        return _varying(reader, column, reader.require_in_unit(column, label.unit))

    def read_predictions(
        self, reader: NumberReader, column: int, label: Label, like: np.ndarray | None = None
    ) -> np.ndarray:
        numbers = reader.require(column)
        if (unit := reader.units.get(column)) and label.unit and unit != label.unit:
            raise HeldoutError(
                f"{reader.cells.title(column)} is in {unit}, but the label is in {label.unit}. Use one unit for both."
            )
        return numbers

    def as_given(self, schema: Schema, target: np.ndarray) -> np.ndarray:
        return target

    def as_feature(self, schema: Schema) -> Feature:
        return Feature(title(schema.columns, schema.label_column), schema.label_column, unit=schema.label_unit)

    def summary(self, table: Table) -> str:
        kind = f"a number in {table.schema.label_unit}" if table.schema.label_unit else "a number"
        if len(table.target) < FEWEST_ROWS:
            return kind
        quartiles = np.quantile(table.target, [0.25, 0.5, 0.75])
        low, median, high = map(roughly, quartiles)
        if np.ptp(quartiles) == 0:  # as with claims, most of which are 0
            counts = np.bincount(table.target == quartiles[1], minlength=2)
            rows = "most rows" if hidden_counts(counts).any() else f"{counts[1]:,} rows"
            return f"{kind}, which is {median} in {rows}"
        return f"{kind}, with median {median} and quartiles {low} and {high}"

    def outcome_groups(self, table: Table) -> dict[str, np.ndarray]:
        return {"All": np.arange(len(table.target))}


def _varying(reader: NumberReader, column: int, numbers: np.ndarray) -> np.ndarray:
    if numbers.min() == numbers.max():
        raise HeldoutError(
            f"the label {reader.cells.title(column)} is the same in every row of {reader.cells.source}, so there is "
            "nothing to predict. Choose another column, or add rows."
        )
    return numbers
