"""The held-out predictions as rows that can be joined to the user's table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.data.columns.labels import class_values
from heldout.running.runs import ModelRun
from heldout.splitting import Partitions

_OWN_COLUMNS = ("classifier", "trial", "row", "truth", "predicted", "probability")


def held_out_frame(
    table: Table, splits: Partitions, runs: Mapping[str, ModelRun], threshold: float | str
) -> pd.DataFrame:
    """A row per classifier, trial and test row, followed by the table's id columns.

    `probability` is that of the positive class or, with more than two classes, of the predicted one.
    """
    classes = class_values(table.schema.classes)
    positions = np.arange(len(table.target)) if table.positions is None else table.positions
    ids = {f"input {name}" if name in _OWN_COLUMNS else name: np.array(cells) for name, cells in table.ids.items()}
    parts = []
    for name, run in runs.items():
        for trial, (partition, own) in enumerate(zip(splits, run.trials, strict=True)):
            rows, predictions = partition.test, own.at_threshold(threshold)
            truth, predicted = classes[table.target[rows]], classes[predictions.predicted]
            values = (name, trial, positions[rows], truth, predicted, _probability(predictions))
            columns = dict(zip(_OWN_COLUMNS, values, strict=True))
            parts.append(pd.DataFrame(columns | {title: cells[rows] for title, cells in ids.items()}))
    return pd.concat(parts, ignore_index=True)


def _probability(predictions: Predictions) -> np.ndarray:
    rows = np.arange(len(predictions.predicted))
    if not predictions.are_log_odds:
        return np.full(len(rows), np.nan)
    return predictions.probabilities[rows, 0 if predictions.n_classes == 2 else predictions.predicted]
