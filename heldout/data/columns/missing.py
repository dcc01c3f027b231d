"""Numbers that stand for gaps: mark the zeros that the user lists, and spot others that the user should look at."""

import re
from dataclasses import replace

import numpy as np

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError, listing
from heldout.core.inputs import Inputs
from heldout.core.schema import Feature
from heldout.core.table import Table
from heldout.data.readers.names import find_column, title


def mark_missing(table: Table, dataset: Dataset, where: str) -> Table:
    """The table with a gap for each zero in the columns of `zero_is_missing`. Only features are marked."""
    key, schema = f"{where}.zero_is_missing", table.schema
    listed = {find_column(schema.columns, column, key, dataset.source) for column in dataset.zero_is_missing}
    objections = {feature.column: "holds categories, not numbers" for feature in schema.features if feature.levels}
    objections |= {feature.column: "holds text, not numbers" for feature in schema.features if feature.is_text}
    objections |= {schema.label_column: "is the label"}
    if wrong := sorted(listed & objections.keys()):
        name = title(schema.columns, wrong[0])
        raise HeldoutError(f"{key} lists {name}, which {objections[wrong[0]]}. Take it out.")
    features = tuple(_marked(feature) if feature.column in listed else feature for feature in schema.features)
    inputs = zeros_to_gaps(replace(table.inputs, features=features))
    return replace(table, schema=replace(schema, features=features), values=inputs.values, given=inputs.given)


def _marked(feature: Feature) -> Feature:
    cannot_hold_gaps = re.fullmatch(r"u?int\d+", feature.dtype)
    return replace(feature, zero_is_missing=True, dtype="float64" if cannot_hold_gaps else feature.dtype)


def zeros_to_gaps(inputs: Inputs) -> Inputs:
    """The inputs with a gap for each zero of the features that are marked `zero_is_missing`."""
    if not any(feature.zero_is_missing for feature in inputs.features):
        return inputs
    values, given = inputs.values.copy(order="F"), dict(inputs.given)
    for column, feature in zip(values.T, inputs.features, strict=True):
        if feature.zero_is_missing:
            if feature.name in given:
                given[feature.name] = given[feature.name].mask(column == 0)
            column[column == 0] = np.nan
    return replace(inputs, values=values, given=given)


def notes_on_hidden_gaps(table: Table) -> list[str]:
    """Name the numbers that may stand for a missing value. Only the user can know, so none is changed."""
    columns = zip(table.schema.features, table.values.T, strict=True)
    numbers = {feature.name: values for feature, values in columns if feature.is_number and not np.isnan(values).all()}
    notes = []
    zeros = [f"{name} ({(values == 0).sum():,})" for name, values in numbers.items() if zeros_look_like_gaps(values)]
    if zeros:
        notes.append(
            f"Zeros look like gaps in {listing(zeros)}. "
            "Where 0 means not measured, list the column under `zero_is_missing`."
        )
    if codes := [f"{code} in {name}" for name, values in numbers.items() if (code := gap_code(values))]:
        notes.append(
            f"These look like codes for a missing value: {listing(codes)}. "
            "If they are, list them under `missing_markers`."
        )
    return notes


def gap_code(column: np.ndarray) -> int | None:
    """A value such as -999 or 9999 that lies far outside all of a measurement's others."""
    for extreme in (np.nanmin(column), np.nanmax(column)):
        if re.fullmatch(r"-9+|99+", f"{extreme:.15g}"):
            others = column[(column != extreme) & ~np.isnan(column)]
            if len(np.unique(others)) > 2 and np.abs(others - extreme).min() > np.ptp(others):
                return int(extreme)
    return None


def zeros_look_like_gaps(column: np.ndarray) -> bool:
    """Whether a measurement's zeros lie far below its other values, as in a column of blood pressures.

    Far means five times the usual step between the lowest of those values, or more.
    """
    if not (column == 0).any() or (column < 0).any():
        return False
    lowest = np.unique(column[column > 0])[:11]
    return len(lowest) > 10 and bool(lowest[0] >= 5 * np.median(np.diff(lowest)))
