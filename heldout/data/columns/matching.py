"""Find the study's columns in another table, by their names or else by their positions."""

from collections.abc import Iterable

from heldout.core.errors import HeldoutError, listing
from heldout.core.schema import Schema
from heldout.data.readers.cells import Cells
from heldout.data.readers.names import matches, title


def find_places(cells: Cells, schema: Schema, columns: Iterable[int], *, strict: bool = False) -> dict[int, int]:
    """The position in `cells` of each of the study's `columns` that they have.

    Columns that share a name are matched in their order. With `strict`, a different number of them is an error.
    """
    if not any(schema.columns):
        by_position = _by_position(cells, schema)
        return {column: by_position[column] for column in columns if column in by_position}
    in_study, in_cells = _by_name(schema.columns), _by_name(cells.names)
    places = {}
    for column in columns:
        name = schema.columns[column]
        found = in_cells.get(name) or (matches(cells.names, name) if name else [])
        if len(found) == len(in_study[name]):
            places[column] = found[in_study[name].index(column)]
        elif found and strict:
            raise HeldoutError(
                f"{cells.source} has {title(schema.columns, column)!r} in column{'s' * (len(found) > 1)} "
                f"{listing(j + 1 for j in found)}, but the study has {len(in_study[name])} of that name. "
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
