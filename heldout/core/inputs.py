"""The feature columns of some rows: all that a model may see when it predicts."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from heldout.core.schema import Feature

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Inputs:
    """The same cells in two forms: coded as numbers for the built-in models, and as given for a user's estimator.

    `values` has the shape (rows, features), with NaN for a missing cell. It holds numbers, level codes, dates as days
    since 1970 and, for free text, a hash that tells only whether two cells are equal.

    `given` holds, by feature name, each column that the user gave in another form than numbers: text, categories,
    dates and booleans. Each Series counts its rows from 0. Numbers are not stored twice, but cast from `values`.
    """

    features: tuple[Feature, ...]
    values: np.ndarray
    given: Mapping[str, "pd.Series"] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> Self:
        """The rows with these numbers, which may repeat."""
        given = {name: column.take(rows).reset_index(drop=True) for name, column in self.given.items()}
        return replace(self, values=take_rows(self.values, rows), given=given)

    def select(self, positions: list[int]) -> Self:
        """The features at these positions."""
        features = tuple(self.features[j] for j in positions)
        given = {feature.name: self.given[feature.name] for feature in features if feature.name in self.given}
        return replace(self, features=features, values=self.values.T[positions].T, given=given)

    def frame(self) -> "pd.DataFrame":
        """The columns as the user gave them, under their names. It is a copy, so an estimator may change it."""
        import pandas as pd

        columns = {}
        for feature, numbers in zip(self.features, self.values.T, strict=True):
            column = self.given[feature.name] if feature.name in self.given else _in_dtype(numbers, feature.dtype)
            columns[feature.frame_name or feature.name] = column
        return pd.DataFrame(columns, copy=True)


def _in_dtype(numbers: np.ndarray, dtype: str) -> "pd.Series":
    """Numbers in the dtype that the study's DataFrame had. They stay floats where integers could not hold them."""
    import pandas as pd

    floats = pd.Series(numbers)
    with suppress(TypeError, ValueError):
        cast = floats.astype(dtype or float)
        if cast.dtype.kind == "f" or np.array_equal(cast.astype(float), numbers, equal_nan=True):
            return cast
    return floats


def take_rows(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`X[rows]` as a copy in X's own memory order."""
    if X.flags.f_contiguous:
        return X.T.take(rows, axis=1).T
    return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]
