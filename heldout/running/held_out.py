"""The held-out predictions, as rows that can be joined to the user's table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from heldout.core.partition import Partitions
from heldout.core.table import Table
from heldout.running.runs import ModelRun


def held_out_frame(
    table: Table, splits: Partitions, runs: Mapping[str, ModelRun], threshold: float | str
) -> pd.DataFrame:
    """A row per model, trial and test row: the truth, the task's columns of predictions, and the table's id columns."""
    task, ids = table.task, {name: np.array(cells) for name, cells in table.ids.items()}
    truth = task.labelling.as_given(table.schema, table.target)
    positions = np.arange(len(table.target)) if table.positions is None else table.positions
    parts = []
    for name, run in runs.items():
        for trial, (partition, predictions) in enumerate(zip(splits, run.trials, strict=True)):
            rows = partition.test
            columns = {task.model_noun: name, "trial": trial, "row": positions[rows], "truth": truth[rows]}
            columns |= task.predicting.held_out_columns(table.schema, predictions.at_threshold(threshold))
            columns |= {f"input {title}" if title in columns else title: cells[rows] for title, cells in ids.items()}
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
