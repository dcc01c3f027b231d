"""A classifier fitted on all of a study's rows, together with how its table was read."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from heldout.core.config import Params
from heldout.core.errors import HeldoutError, naming
from heldout.core.predictions import Predictions
from heldout.core.schema import Schema
from heldout.core.stored import stored_as
from heldout.core.table import Table
from heldout.data.columns.labels import class_values
from heldout.data.columns.ranges import find_doubts, measure_ranges
from heldout.data.new_rows import read_new_rows
from heldout.data.readers.frame import read_frame
from heldout.data.readers.names import matches
from heldout.models.fitting import Fitted
from heldout.project.exports import load_export
from heldout.running.exporting import save_export
from heldout.running.job import Job

_LOST_BY_PANDAS = {"NA", "None"}


@stored_as("predictor")
@dataclass
class Predictor:
    """Predicts for a pandas DataFrame with the study's columns, as they stand in the file.

    Columns are matched by name, zeros are marked and categories coded as in the study, and other columns are
    ignored. A column that is empty, or far off the study's range, is named in a warning, as is a blank row.
    """

    schema: Schema
    fitted: Fitted
    threshold: float | str
    ranges: np.ndarray | None = None  # of the study's features

    @property
    def classes_(self) -> np.ndarray:
        """The labels, as numbers if all are. Of two, the second is the positive class."""
        return class_values(self.schema.classes)

    def predict(self, frame: Any) -> np.ndarray:
        """Each row's label, one of `classes_`."""
        return self.classes_[self._answers_for(frame).predicted]

    def predict_proba(self, frame: Any) -> np.ndarray:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        if not self._answers_for(frame).are_log_odds:
            raise HeldoutError("this model gives margins, not probabilities. Use decision_function.")
        p = self._answers_for(frame).probabilities
        return np.column_stack([1 - p, p]) if p.shape[1] == 1 else p / p.sum(axis=1, keepdims=True)

    def decision_function(self, frame: Any) -> np.ndarray:
        """Log odds or margins: of the positive class, shape (rows,), or else of each class."""
        scores = self._answers_for(frame).scores
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predictions(self, values: np.ndarray) -> Predictions:
        """Predict for rows that are already coded as the study's table."""
        return self.fitted.predictions(values).at_threshold(self.threshold)

    def _answers_for(self, frame: Any) -> Predictions:
        values = read_new_rows(read_frame(frame), self.schema)
        for feature in self.schema.features:
            lost = _LOST_BY_PANDAS.intersection(feature.levels)
            if lost and frame.iloc[:, matches([*map(str, frame)], feature.name)].isna().any(axis=None):
                raise HeldoutError(
                    f"{feature.name} has NaN, which is also what pandas makes of its level {min(lost)!r}. "
                    "Read the file with keep_default_na=False, and write a real gap as ''."
                )
        if broken := find_doubts(values, self.schema, self.ranges):
            warnings.warn(f"These predictions are in doubt. {' '.join(broken)}", stacklevel=3)
        return self.predictions(values)

    def save(self, path: str | Path) -> list[str]:
        """Write a file for `load`, and return the types in it that `load` will need to be told to trust."""
        return save_export(self, Path(path))


def fit_predictor(name: str, table: Table, params: Params) -> tuple[Predictor, list[str]]:
    """A classifier of the study fitted on all of the prepared table's rows, and the warnings that it gave."""
    job = Job.of(name, table, params)
    with naming(f"classifiers.{name}"):
        fitted, warned = job.fit_on_all_rows()
    return Predictor(job.rows.schema, fitted, params.score.threshold, measure_ranges(job.rows.values)), warned


def load(path: str | Path, trusted: Sequence[str] = ()) -> Predictor:
    """Open a file from `heldout export`, of this release or an earlier one.

    Besides heldout's own types, only those that skops trusts and those in `trusted` are built.
    """
    return load_export(Path(path), trusted)
