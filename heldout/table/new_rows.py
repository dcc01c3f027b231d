"""Read rows to predict for in the way that the study's table was read."""

import numpy as np

from heldout.base.errors import HeldoutError, listing
from heldout.config import Dataset
from heldout.readers.cells import Cells, Hints
from heldout.readers.formats import read_grid
from heldout.readers.names import matches, title
from heldout.table.features import is_id_name
from heldout.table.levels import level_key, match_levels, read_levels
from heldout.table.missing import zeros_to_gaps
from heldout.table.numbers import NumberReader
from heldout.table.typed import Schema


def read_new_file(data: bytes, name: str, schema: Schema, dataset: Dataset) -> Cells:
    """The file may be saved differently from the study's; it has a header if that had one."""
    names = tuple(filter(None, (schema.columns[feature.column] for feature in schema.features)))
    # The study's own separator is needed only if it is one that is never guessed.
    separator = None if dataset.separator in ("tab", "space", *"\t ,;|") else dataset.separator
    has_numbers = not schema.categorical.all()
    header = True if names else None if has_numbers else False
    return read_grid(data, Hints(name, header, separator, dataset.sheet, names=names, sheet_may_lack=True))


def read_new_rows(grid: Cells, schema: Schema) -> np.ndarray:
    """(rows, features), as the model was trained on. A level that the study never saw is missing."""
    places = _places(grid, schema)
    if absent := [feature.name for feature in schema.features if feature.column not in places]:
        raise HeldoutError(
            f"{grid.source} has no column {listing(map(repr, absent))}, which the model needs. "
            "Add it under that name; its cells may be empty."
        )
    reader = NumberReader(grid, schema.missing_markers, schema.decimal_mark)
    values = np.empty((len(grid), len(schema.features)), order="F")
    for column, feature in zip(values.T, schema.features, strict=True):
        if feature.levels:
            codes = match_levels(grid.columns[places[feature.column]], feature.levels)
            column[:] = np.where(codes < 0, np.nan, codes)
        else:
            column[:] = reader.read(places[feature.column], must_be_numbers=True)
            unit = reader.units.get(places[feature.column], "")
            # A bare number is taken to be in the study's unit, except that 30% may be 30 or 0.3.
            if unit != feature.unit and (unit or feature.unit == "%") and not np.isnan(column).all():
                theirs, ours = (f"in {text}" if text else "as bare numbers" for text in (unit, feature.unit))
                raise HeldoutError(
                    f"{grid.source} gives {feature.name} {theirs}, but the study's table gives it {ours}. "
                    "Write it the same way."
                )
    return zeros_to_gaps(values, schema.features)


def unseen_levels(grid: Cells, schema: Schema) -> dict[str, list[str]]:
    """By feature, the grid's levels that the study never saw."""
    places, unseen = _places(grid, schema), {}
    for feature in schema.features:
        if feature.levels:
            known = set(map(level_key, feature.levels))
            found = read_levels(grid.columns[places[feature.column]], schema.missing_markers).names
            unseen[feature.name] = [name for name in found if level_key(name) not in known]
    return {name: levels for name, levels in unseen.items() if levels}


def id_columns(grid: Cells, schema: Schema) -> list[int]:
    """The grid's columns that tell its rows apart, to carry into the output."""
    places = _places(grid, schema)
    known = {places[column] for column in schema.id_columns if column in places}
    return sorted(known | {j for j, name in enumerate(grid.names) if is_id_name(name)})


def _places(grid: Cells, schema: Schema) -> dict[int, int]:
    """Where the study's columns are in the grid."""
    width = len(schema.columns)
    if not any(schema.columns):
        return _by_position(grid, schema)
    features = {feature.column for feature in schema.features}
    places = {}
    for column in sorted({*features, *schema.id_columns}):
        name = schema.columns[column]
        twins = [j for j in range(width) if schema.columns[j] == name] if schema.columns.count(name) > 1 else [column]
        found = matches(grid.names, name) if name else [j for j, other in enumerate(grid.names) if not other]
        if len(found) == len(twins):
            places[column] = found[twins.index(column)]
        elif found and column in features:
            raise HeldoutError(
                f"{grid.source} has {title(schema.columns, column)!r} in column{'s' * (len(found) > 1)} "
                f"{listing(j + 1 for j in found)}, but the study has {len(twins)} of that name. Rename or remove some."
            )
    return places


def _by_position(grid: Cells, schema: Schema) -> dict[int, int]:
    """Without names, the file has all of the study's columns, all but the label, or the features alone."""
    everything = list(range(len(schema.columns)))
    unlabelled = [column for column in everything if column != schema.label_column]
    for columns in (everything, unlabelled, [feature.column for feature in schema.features]):
        if len(columns) == len(grid.columns):
            return {column: place for place, column in enumerate(columns)}
    raise HeldoutError(
        f"{grid.source} has {len(grid.columns)} columns. The study's table has no header, so give the same "
        f"{len(everything)} columns in the same order, with or without the label."
    )
