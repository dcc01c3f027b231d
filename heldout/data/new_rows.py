"""Read other rows in the way that the study's table was read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError, listing
from heldout.core.inputs import Inputs
from heldout.core.schema import Feature, Schema
from heldout.data.columns.dates import read_dates
from heldout.data.columns.faults import Faults
from heldout.data.columns.given import given_column
from heldout.data.columns.identifiers import is_id_name
from heldout.data.columns.levels import BLANK, level_key, match_levels, read_levels
from heldout.data.columns.matching import find_places
from heldout.data.columns.missing import zeros_to_gaps
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.text import text_hashes
from heldout.data.readers.cells import Cells, Hints
from heldout.data.readers.formats import read_cells


class MissingColumns(HeldoutError):
    """New rows lack the features with these `names`."""

    def __init__(self, message: str, names: Sequence[str] = ()):
        super().__init__(message)
        self.names = names


def read_new_file(source: Any, name: str, schema: Schema, dataset: Dataset, label_levels: Sequence[str] = ()) -> Cells:
    """A file's bytes or a DataFrame. It may be saved differently from the study's; it has a header if that had one.

    `label_levels` are the values of the study's label, where the new rows' label will be read too.
    """
    needed = [feature.column for feature in schema.features] or [schema.label_column]
    names = tuple(filter(None, (schema.columns[column] for column in needed)))
    if names:
        header = True
    elif (schema.categorical | schema.text).all():
        header = False  # among words alone, a header cannot be told from data
    else:
        header = None  # the study had no header, but words above numbers may still be one
    # The study's own separator is needed only if it is one that is never guessed.
    separator = None if dataset.separator in ("tab", "space", *"\t ,;|") else dataset.separator
    levels = {schema.columns[feature.column]: feature.levels for feature in schema.features if not feature.is_text}
    levels[schema.columns[schema.label_column]] = tuple(label_levels)
    hints = Hints(
        name,
        header=header,
        separator=separator,
        sheet=dataset.sheet,
        encoding=dataset.encoding,
        names=names,
        sheet_may_lack=True,
        levels=levels,
    )
    return read_cells(source, hints)


def reader_for(cells: Cells, schema: Schema) -> NumberReader:
    """Reads numbers with the study's gaps, and with its decimal mark where the new cells show none."""
    return NumberReader(cells, schema.missing_markers, schema.decimal_mark)


def read_new_rows(cells: Cells, schema: Schema) -> Inputs:
    """The features in both of the forms that models were trained on, whatever the source of the rows.

    A level that the study never saw is missing in `values`, and stands as it is in `given`.
    """
    places = _feature_places(cells, schema)
    if absent := [feature.name for feature in schema.features if feature.column not in places]:
        raise MissingColumns(
            f"{cells.source} has no column {listing(map(repr, absent))}, which the model needs. "
            "Add it under that name; its cells may be empty.",
            absent,
        )
    reader = reader_for(cells, schema)
    values, given = np.empty((len(cells), len(schema.features)), order="F"), {}
    with Faults(schema.missing_markers, can_drop=False) as faults:
        for column, feature in zip(values.T, schema.features, strict=True):
            with faults.noting():
                column[:] = _read_values(reader, places[feature.column], feature)
                if (series := given_column(reader, places[feature.column], feature, column)) is not None:
                    given[feature.name] = series
    return zeros_to_gaps(Inputs(schema.features, values, given))


def _read_values(reader: NumberReader, j: int, feature: Feature) -> np.ndarray:
    column = reader.cells.columns[j]
    if feature.is_text:
        return text_hashes(column, reader.markers)
    if feature.date_order:
        return read_dates(reader.cells, j, reader.markers, feature.date_order)[0]
    if feature.levels:
        codes = match_levels(column, feature.levels)
        if feature.levels[0] == BLANK:  # in a tick box, a gap is the first level
            codes[(codes < 0) & (read_levels(column, reader.markers).codes < 0)] = 0
        return np.where(codes < 0, np.nan, codes)
    return reader.require_in_unit(j, feature.unit)


def unseen_levels(cells: Cells, schema: Schema) -> dict[str, list[str]]:
    """By feature, the levels that the study never saw."""
    places, unseen = _feature_places(cells, schema), {}
    for feature in schema.features:
        if feature.levels:
            known = set(map(level_key, feature.levels))
            found = read_levels(cells.columns[places[feature.column]], schema.missing_markers).names
            unseen[feature.name] = [name for name in found if level_key(name) not in known]
    return {name: levels for name, levels in unseen.items() if levels}


def id_columns(cells: Cells, schema: Schema) -> list[int]:
    """The columns that tell the rows apart, to carry into the output."""
    known = find_places(cells, schema, schema.id_columns).values()
    named = {j for j, name in enumerate(cells.names) if is_id_name(name)}
    return sorted({*known, *(named - {*_feature_places(cells, schema).values()})})


def _feature_places(cells: Cells, schema: Schema) -> dict[int, int]:
    return find_places(cells, schema, [feature.column for feature in schema.features], strict=True)
