"""Turn the zeros that stand for gaps into missing values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError
from heldout.core.schema import Feature
from heldout.core.table import Table
from heldout.data.readers.names import find_column, title


def mark_missing(table: Table, dataset: Dataset, where: str) -> Table:
    """A listed column that is no feature, such as a dropped one, has nothing to mark."""
    key, schema = f"{where}.zero_is_missing", table.schema
    listed = {find_column(schema.columns, column, key, dataset.source) for column in dataset.zero_is_missing}
    for column in sorted(listed & {schema.label_column, *(f.column for f in schema.features if f.levels)}):
        role = "is the label" if column == schema.label_column else "holds categories, not numbers"
        raise HeldoutError(f"{key} lists {title(schema.columns, column)}, which {role}. Take it out.")
    features = tuple(replace(feature, zero_is_missing=feature.column in listed) for feature in schema.features)
    return replace(table, schema=replace(schema, features=features), values=zeros_to_gaps(table.values, features))


def zeros_to_gaps(values: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    marked = values.copy(order="F")
    for column, feature in zip(marked.T, features, strict=True):
        if feature.zero_is_missing:
            column[column == 0] = np.nan
    return marked
