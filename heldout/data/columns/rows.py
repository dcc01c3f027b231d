"""What a table knows of each row besides its features: its label, group, time and ids."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from heldout.core.errors import HeldoutError
from heldout.data.columns.dates import holds_dates, read_dates
from heldout.data.columns.levels import Levels, read_levels
from heldout.data.columns.numbers import NumberReader
from heldout.data.readers.cells import Cells
from heldout.data.readers.trimming import empty_rows
from heldout.data.readers.typed import as_text


def labelled_rows(cells: Cells, column: int, markers: tuple[str, ...]) -> tuple[np.ndarray, Levels, list[str]]:
    """The positions of the rows that have a label, their labels, and a note on the others."""
    levels = read_levels(cells.columns[column], markers)
    labelled = levels.codes >= 0
    dropped = 0 if labelled.all() else int((~labelled & ~empty_rows(cells)).sum())
    notes = [f"Dropped {dropped:,} row{'s' * (dropped > 1)} without a label."] if dropped else []
    return np.flatnonzero(labelled), Levels(levels.names, levels.codes[labelled]), notes


def read_groups(reader: NumberReader, column: int, key: str) -> np.ndarray:
    """A number for each value of the dataset's `group`. `key` is its place in params.yaml."""
    codes = read_levels(reader.cells.columns[column], reader.markers).codes
    _refuse_gaps(reader.cells, column, codes < 0, key, "its subject could stand on both sides of a split")
    return codes


def read_times(reader: NumberReader, column: int, key: str) -> tuple[np.ndarray, bool]:
    """The dataset's `time` as numbers, and whether those are days since 1970."""
    cells = reader.cells
    dated = holds_dates(cells.columns[column])
    times = read_dates(cells, column, reader.markers)[0] if dated else reader.read(column)
    if times is None and pa.types.is_dictionary(cells.columns[column].type):
        times = reader.require(column)
    if times is None:
        raise HeldoutError(
            f"{key} is {cells.title(column)}, which holds text. Name a column of dates, such as 2024-01-31, "
            "or of numbers that grow with the time."
        )
    _refuse_gaps(cells, column, np.isnan(times), key, "it is neither earlier nor later than the others")
    if times.min() == times.max():
        raise HeldoutError(f"{key} is {cells.title(column)}, which is the same in every row. Name another column.")
    return times, dated


def _refuse_gaps(cells: Cells, column: int, gaps: np.ndarray, key: str, harm: str) -> None:
    if gaps.any():
        raise HeldoutError(
            f"{key} is {cells.title(column)}, but {cells.locate(int(gaps.argmax()))} of {cells.source} has no "
            f"value there, so {harm}. Fill it in, or remove the row."
        )


def read_ids(cells: Cells, columns: Iterable[int]) -> dict[str, pa.Array]:
    """Columns as the source wrote them, to join predictions to it by."""
    return {cells.title(j): as_text(cells.columns[j]) for j in columns}
