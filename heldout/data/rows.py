"""Which rows a study uses, and what it knows of each besides the features: weight, group, time, fold and ids."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from heldout.core import limits
from heldout.core.errors import HeldoutError, naming
from heldout.core.privacy import FEWEST_ROWS, count_text
from heldout.core.task import Task
from heldout.data.card import Caveat, Remarks
from heldout.data.columns.dates import century_notes, holds_dates, read_dates
from heldout.data.columns.levels import read_levels
from heldout.data.columns.numbers import NumberReader
from heldout.data.labelling import Label, Labelling
from heldout.data.readers.cells import Cells
from heldout.data.readers.trimming import empty_rows
from heldout.data.readers.typed import as_text


@dataclass(frozen=True)
class UsableRows:
    """The rows of a source that have a label, and a weight above 0."""

    reader: NumberReader  # of these rows alone
    positions: np.ndarray  # among the source's rows
    weights: np.ndarray | None


def usable_rows(
    reader: NumberReader,
    label_column: int,
    weight_column: int | None,
    labelling: Labelling,
    where: str,
    remarks: Remarks,
    noun: str = "row",
) -> UsableRows:
    """Drop the other rows, with a caveat in which each is called a `noun`."""
    cells, labelled = reader.cells, labelling.labelled(reader, label_column)
    if not labelled.any():
        raise HeldoutError(
            f"the label {cells.title(label_column)} has no values in {cells.source}. Choose another column."
        )
    positions, total = np.flatnonzero(labelled), len(cells)
    if not labelled.all():
        total -= int(np.count_nonzero(empty_rows(cells)))
        _remark_on_dropped(total - len(positions), total, noun, "without a label", remarks)
        reader = reader.take(positions)
    if weight_column is None:
        return UsableRows(reader, positions, None)

    weights = _read_weights(reader, weight_column, f"{where}.weight")
    counted = np.flatnonzero(weights)
    _remark_on_dropped(len(weights) - len(counted), total, noun, "with a weight of 0", remarks)
    return UsableRows(reader.take(counted), positions[counted], _scaled_to_mean_one(weights[counted]))


def _remark_on_dropped(dropped: int, total: int, noun: str, reason: str, remarks: Remarks) -> None:
    if not dropped:
        return
    remarks.private_notes.append(f"Dropped {dropped:,} {noun}{'s' * (dropped > 1)} {reason}.")
    count = count_text(dropped).capitalize()
    share = f" ({100 * dropped / total:.2g}%)" if FEWEST_ROWS <= dropped <= 0.99 * total else ""
    fact = f"{count} {noun}s {reason}{share} were dropped, so the scores do not cover such rows."
    remarks.caveats.append(Caveat(fact))


def _read_weights(reader: NumberReader, column: int, key: str) -> np.ndarray:
    cells = reader.cells
    with naming(key):
        weights = reader.require(column)
    _refuse_gaps(cells, column, np.isnan(weights), key, "it is not known how much the row counts")
    if (weights < 0).any():
        raise HeldoutError(f"{key}: {cells.point_at(column, weights < 0)} is negative. A weight must be 0 or more.")
    if not weights.any():
        raise HeldoutError(f"{key} is {cells.title(column)}, which is 0 in every row. Name another column.")
    return weights


def _scaled_to_mean_one(weights: np.ndarray) -> np.ndarray:
    """Weights in any unit give the same numbers.

    They are rounded to single precision, because the last bits of a division depend on the unit, and are enough to
    break a tie between two splits of a tree.
    """
    mantissas, exponents = np.frexp(weights / weights.mean())
    return np.ldexp(mantissas.astype(np.float32).astype(np.float64), exponents)


def read_groups(reader: NumberReader, column: int, key: str) -> np.ndarray:
    """A number for each value of the dataset's `group`. `key` is its place in params.yaml."""
    codes = read_levels(reader.cells.columns[column], reader.markers).codes
    _refuse_gaps(reader.cells, column, codes < 0, key, "its subject could stand on both sides of a split")
    return codes


def read_times(reader: NumberReader, column: int, key: str, remarks: Remarks) -> tuple[np.ndarray, bool]:
    """The dataset's `time` as numbers, and whether those are days since 1970."""
    cells = reader.cells
    times: np.ndarray | None
    if dated := holds_dates(cells.columns[column]):
        times = read_dates(cells, column, reader.markers)[0]
        remarks.notes += century_notes(cells, column)
    else:
        times = reader.read_even_if_declared(column)
    if times is None:
        raise HeldoutError(
            f"{key} is {cells.title(column)}, which holds text. Name a column of dates, such as 2024-01-31, "
            "or of numbers that grow with the time."
        )
    _refuse_gaps(cells, column, np.isnan(times), key, "it is neither earlier nor later than the others")
    if times.min() == times.max():
        raise HeldoutError(f"{key} is {cells.title(column)}, which is the same in every row. Name another column.")
    return times, dated


def read_folds(reader: NumberReader, column: int) -> np.ndarray:
    """A number from 0 for each value of `split.column`, in the order of the values."""
    cells, key = reader.cells, "split.column"
    folds = read_levels(cells.columns[column], reader.markers)
    _refuse_gaps(cells, column, folds.codes < 0, key, "it is in no fold")
    if len(folds.names) < 2:
        raise HeldoutError(
            f"{key} is {cells.title(column)}, which is the same in every row. Name a column with two folds or more."
        )
    limits.TRIALS.check(len(folds.names), f"{key}, with {len(folds.names):,} values,")
    return folds.codes


def read_supplied(
    reader: NumberReader, column: int, model: str, task: Task, label: Label, like: np.ndarray | None = None
) -> np.ndarray:
    """The predictions of the entry named `model`. For the external table, `like` are those in the study's."""
    key, harm = f"{task.models_key}.{model}.column", "the models could not be compared on the same rows"
    if reader.plain(column) is None:
        with naming(key):
            filled = task.labelling.labelled(reader, column)
        _refuse_gaps(reader.cells, column, ~filled, key, harm)
    with naming(key):
        predictions = task.labelling.read_predictions(reader, column, label, like)
    _refuse_gaps(reader.cells, column, np.isnan(predictions), key, harm)
    return predictions


def _refuse_gaps(cells: Cells, column: int, gaps: np.ndarray, key: str, harm: str) -> None:
    if gaps.any():
        raise HeldoutError(
            f"{key} is {cells.title(column)}, but {cells.locate(int(gaps.argmax()))} of {cells.source} has no "
            f"value there, so {harm}. Fill it in, or remove the row."
        )


def read_ids(cells: Cells, columns: Iterable[int]) -> dict[str, pa.Array]:
    """Columns as the source wrote them, to join predictions to it by."""
    return {cells.title(j): as_text(cells.columns[j]) for j in columns}
