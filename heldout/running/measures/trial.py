"""What a measure is given."""

from dataclasses import dataclass, replace

import numpy as np

from heldout.core.config import Params
from heldout.core.inputs import Inputs, take_rows
from heldout.core.partition import Partition
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.models.base import Predicts

# One trial's figures of one measure, such as each column's importance. None stands for undefined.
Measured = dict[str, float | None]

_BATCH_CELLS = 4_000_000  # that a model is asked about at once, to bound the memory


@dataclass(frozen=True)
class Trial:
    """One model, fitted on the training rows of one trial."""

    number: int
    count: int  # of the study's trials
    table: Table  # all of the study's rows
    partition: Partition
    params: Params
    model: Predicts
    predictions: Predictions  # for the test rows

    def random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.params.split.seed, self.number, stream])

    def predict_altered(self, rows: np.ndarray, changes: list[tuple[int, np.ndarray]]) -> Predictions:
        """Predict for one copy of `rows` per change, copy after copy.

        The change (j, donors) gives feature j the cells that it has in the rows `donors`.
        """
        step = max(1, _BATCH_CELLS // (len(rows) * len(self.table.schema.features)))
        batches = (changes[start : start + step] for start in range(0, len(changes), step))
        parts = [self.model.predictions(_altered_copies(self.table.inputs, rows, batch)) for batch in batches]
        return Predictions.joined(parts)


def _altered_copies(inputs: Inputs, rows: np.ndarray, changes: list[tuple[int, np.ndarray]]) -> Inputs:
    values, given = take_rows(inputs.values, np.tile(rows, len(changes))), {}
    for copy, (j, donors) in enumerate(changes):
        values[copy * len(rows) : (copy + 1) * len(rows), j] = inputs.values[donors, j]
    for position, feature in enumerate(inputs.features):
        if feature.name in inputs.given:
            sources = np.concatenate([donors if j == position else rows for j, donors in changes])
            given[feature.name] = inputs.given[feature.name].take(sources).reset_index(drop=True)
    return replace(inputs, values=values, given=given)
