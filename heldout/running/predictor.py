"""A model fitted on all of a study's rows, together with how its table was read. Each task has a subclass."""

import warnings
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from heldout.core.config import ModelEntry, Params
from heldout.core.errors import HeldoutError, listing, naming
from heldout.core.inputs import Inputs
from heldout.core.schema import Schema
from heldout.core.table import Table
from heldout.data.columns.ranges import find_doubts, measure_ranges
from heldout.data.new_rows import read_new_rows
from heldout.data.readers.frame import read_frame
from heldout.data.readers.names import matches
from heldout.models.catalog import load_libraries
from heldout.models.fitted import FittedModel
from heldout.models.fitter import Fitter
from heldout.running.exporting import save_export
from heldout.running.inputs import table_for
from heldout.running.isolation import first_sentences, isolated
from heldout.running.job import fit_seed

_LOST_BY_PANDAS = {"NA", "None"}  # levels that pandas.read_csv turns into NaN


class Predictor(BaseEstimator, ABC):
    """A fitted scikit-learn estimator that predicts for a DataFrame with the study's columns, as they are in the file.

    Columns are matched by name, zeros are marked and categories coded as in the study, and other columns are
    ignored. A column that is empty, or far off the study's range, is named in a warning, as is a blank row.
    """

    schema: Schema
    fitted: FittedModel
    ranges: np.ndarray | None = None  # of the study's features; an export of format 1 has none

    @classmethod
    def fitted_by(cls, fitter: Fitter, entry: ModelEntry) -> Self:
        self = cls()
        self.schema, self.ranges = fitter.table.schema, measure_ranges(fitter.table.values)
        self.fitted = fitter.fit(entry)
        return self

    @abstractmethod
    def output_columns(self, inputs: Inputs) -> tuple[dict[str, list[str]], list[str]]:
        """The columns that `heldout predict` writes, by their headers, and sentences that explain them."""

    @property
    def export_notes(self) -> list[str]:
        """What to know before handing the saved model to someone."""
        texts = [feature.name for feature in self.schema.features if feature.is_text]
        return [f"The model may hold a vocabulary of words from {listing(texts)}. Share it with care."] if texts else []

    def save(self, path: str | Path) -> list[str]:
        """Write a file for `heldout.predictor.load`, and return the types in it that `load` must be told to trust."""
        return save_export(self, Path(path))

    def _read(self, frame: Any) -> Inputs:
        cells = read_frame(self._with_names(frame) if isinstance(frame, np.ndarray) else frame)
        inputs = read_new_rows(cells, self.schema)
        for feature in self.schema.features:
            lost = _LOST_BY_PANDAS.intersection(feature.levels)
            if (
                lost
                and cells.frame is not None
                and cells.frame.iloc[:, matches(cells.names, feature.name)].isna().any(axis=None)
            ):
                raise HeldoutError(
                    f"{feature.name} has NaN, which is also what pandas makes of its level {min(lost)!r}. "
                    "Read the file with keep_default_na=False, and write a real gap as ''."
                )
        if doubts := find_doubts(inputs.values, self.schema, self.ranges):
            warnings.warn(f"These predictions are in doubt. {' '.join(doubts)}", stacklevel=3)
        return inputs

    def _with_names(self, array: np.ndarray) -> pd.DataFrame:
        """shap hands over arrays. As in scikit-learn, their columns are taken to be the features in order."""
        if array.ndim != 2 or array.shape[1] != self.n_features_in_:
            raise HeldoutError(f"pass a DataFrame with the study's columns: {listing(self._feature_names)}.")
        if self.feature_names_in_ is not None:  # which shap sets to None to avoid this warning
            warnings.warn(f"The array's columns are taken to be {listing(self._feature_names)}.", stacklevel=4)
        return pd.DataFrame(array, columns=self._feature_names).infer_objects()

    @property
    def _feature_names(self) -> list[str]:
        return [feature.frame_name or feature.name for feature in self.schema.features]

    # What scikit-learn asks of a fitted estimator.

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """Refuses, since cross-validating a model that has seen every row would give scores that are too good."""
        raise HeldoutError("a predictor is fitted already. To fit one on other rows, pass them to heldout.compare.")

    @cached_property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(self._feature_names, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema.features)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def fit_predictor(name: str, table: Table, params: Params) -> tuple[Predictor, list[str]]:
    """The study's model `name`, fitted on all rows of the prepared table, and the warnings and notes of that fit."""
    entry, key = params.entry(name), params.entry_key(name)
    if entry.column is not None:
        fitted_models = [other for other, one in params.models.items() if one.column is None]
        advice = f"Name a model that heldout fits: {listing(fitted_models)}." if fitted_models else "Add a `model`."
        raise HeldoutError(f"{key} is a column of predictions made elsewhere, so it cannot predict new rows. {advice}")
    seen = table_for(name, table, params)
    fitter = Fitter(seen.take(np.arange(len(seen.target))), fit_seed(params, None), params.score)
    predictor_class = table.task.predicting.predictor_class()
    with naming(key):
        load_libraries(entry, seen)
        with isolated() as caught:
            predictor = predictor_class.fitted_by(fitter, entry)
    return predictor, [*first_sentences(caught), *predictor.fitted.notes]
