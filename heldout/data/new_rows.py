"""Read other rows in the way that the study's table was read."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError, listing
from heldout.core.schema import Feature, Schema
from heldout.data.columns.dates import read_dates
from heldout.data.columns.faults import Faults
from heldout.data.columns.identifiers import is_id_name
from heldout.data.columns.levels import BLANK, level_key, match_levels, read_levels
from heldout.data.columns.missing import zeros_to_gaps
from heldout.data.columns.numbers import NumberReader
from heldout.data.readers.cells import Cells, Hints
from heldout.data.readers.formats import read_cells
from heldout.data.readers.names import matches, title


def read_new_file(source: Any, name: str, schema: Schema, dataset: Dataset) -> Cells:
    """A file's bytes or a DataFrame. It may be saved differently from the study's; it has a header if that had one."""
    names = tuple(filter(None, (schema.columns[feature.column] for feature in schema.features)))
    # The study's own separator is needed only if it is one that is never guessed.
    separator = None if dataset.separator in ("tab", "space", *"\t ,;|") else dataset.separator
    has_numbers = not schema.categorical.all()
    header = True if names else None if has_numbers else False
    hints = Hints(name, header, separator, dataset.sheet, encoding=dataset.encoding, names=names, sheet_may_lack=True)
    return read_cells(source, hints)


def reader_for(cells: Cells, schema: Schema) -> NumberReader:
    """Reads numbers with the study's gaps, and with its decimal mark where the new cells show none."""
    return NumberReader(cells, schema.missing_markers, schema.decimal_mark)


def read_new_rows(cells: Cells, schema: Schema) -> np.ndarray:
    """(rows, features), as the model was trained on. A level that the study never saw is missing."""
    places = _feature_places(cells, schema)
    if absent := [feature.name for feature in schema.features if feature.column not in places]:
        raise HeldoutError(
            f"{cells.source} has no column {listing(map(repr, absent))}, which the model needs. "
            "Add it under that name; its cells may be empty."
        )
    reader, faults = reader_for(cells, schema), Faults(schema.missing_markers, can_drop=False)
    values = np.empty((len(cells), len(schema.features)), order="F")
    for column, feature in zip(values.T, schema.features, strict=True):
        with faults.noting():
            column[:] = _read_feature(reader, places[feature.column], feature)
    faults.stop_if_any()
    return zeros_to_gaps(values, schema.features)


def _read_feature(reader: NumberReader, j: int, feature: Feature) -> np.ndarray:
    if feature.levels:
        codes = match_levels(reader.cells.columns[j], feature.levels)
        if feature.levels[0] == BLANK:
            codes[(codes < 0) & (read_levels(reader.cells.columns[j], reader.markers).codes < 0)] = 0
        return np.where(codes < 0, np.nan, codes)
    if feature.date_order:
        return read_dates(reader.cells, j, reader.markers, feature.date_order)[0]
    numbers, unit = reader.require(j), reader.units.get(j, "")
    # A bare number is taken to be in the study's unit, except that 30% may be 30 or 0.3.
    if unit != feature.unit and (unit or feature.unit == "%") and not np.isnan(numbers).all():
        theirs, ours = (f"in {text}" if text else "as bare numbers" for text in (unit, feature.unit))
        raise HeldoutError(
            f"{reader.cells.source} gives {feature.name} {theirs}, but the study's table gives it {ours}. "
            "Write it the same way."
        )
    return numbers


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


def find_places(cells: Cells, schema: Schema, columns: Iterable[int], *, strict: bool = False) -> dict[int, int]:
    """Where those of the study's `columns` are that `cells` have. With `strict`, a name in doubt is an error."""
    if not any(schema.columns):
        by_position = _by_position(cells, schema)
        return {column: by_position[column] for column in columns if column in by_position}
    ours, theirs = _by_name(schema.columns), _by_name(cells.names)
    places = {}
    for column in columns:
        name = schema.columns[column]
        found = theirs.get(name) or (matches(cells.names, name) if name else [])
        if len(found) == len(ours[name]):
            places[column] = found[ours[name].index(column)]
        elif found and strict:
            raise HeldoutError(
                f"{cells.source} has {title(schema.columns, column)!r} in column{'s' * (len(found) > 1)} "
                f"{listing(j + 1 for j in found)}, but the study has {len(ours[name])} of that name. "
                "Rename or remove some."
            )
    return places


def _by_name(names: Iterable[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        places.setdefault(name, []).append(j)
    return places


def _by_position(cells: Cells, schema: Schema) -> dict[int, int]:
    """Without names, the file has all of the study's columns, all but the label, or the features alone."""
    everything = list(range(len(schema.columns)))
    unlabelled = [column for column in everything if column != schema.label_column]
    for columns in (everything, unlabelled, [feature.column for feature in schema.features]):
        if len(columns) == len(cells.columns):
            return {column: place for place, column in enumerate(columns)}
    raise HeldoutError(
        f"{cells.source} has {len(cells.columns)} columns. The study's table has no header, so give the same "
        f"{len(everything)} columns in the same order, with or without the label."
    )
