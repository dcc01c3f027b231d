"""Read a label as classes. Of two classes, the positive one comes last."""

from collections.abc import Sequence

import numpy as np

from heldout.core import limits
from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError, listing, suggest
from heldout.core.privacy import FEWEST_ROWS, hidden_counts
from heldout.core.schema import Feature, Schema
from heldout.core.table import Table
from heldout.data.card import Remarks
from heldout.data.columns.levels import OTHER, Levels, as_number, count_distinct, level_key, match_levels, read_levels
from heldout.data.columns.numbers import NumberReader
from heldout.data.labelling import Label, Labelling
from heldout.data.readers.names import title

# A label with more different numbers than this is a quantity. Classes are often numbered, but seldom by fractions.
_MOST_WHOLE_NUMBERS = 30
_MOST_FRACTIONS = 10
_FEW_NUMBERS = 5  # as on a five-point scale; so few are always classes
_MOST_COLUMNS = 8  # that fit across a page in the table of participants

_EVENTS = {"yes", "true", "t", "positive", "pos", "+", "+ve", "tested_positive", "present", "case", "malignant"}
_NON_EVENTS = {
    *("0", "-1", "no", "false", "negative", "neg", "-", "-ve", "tested_negative"),
    *("absent", "control", "benign", "none", "normal", "healthy"),
}


class ClassificationLabelling(Labelling):
    def objection(self, reader: NumberReader, column: int, dataset: Dataset) -> str | None:
        if dataset.task is not None or dataset.positive or not _is_continuous(reader, column):
            return None
        return (
            f"holds {count_distinct(reader.cells.columns[column])[0]:,} different numbers and so looks continuous. "
            "To predict the number, list `regressors` in place of `classifiers`. If the numbers are classes, set "
            "`task: classification`."
        )

    def labelled(self, reader: NumberReader, column: int) -> np.ndarray:
        return read_levels(reader.cells.columns[column], reader.markers).codes >= 0

    def read(self, reader: NumberReader, column: int, dataset: Dataset, where: str, remarks: Remarks) -> Label:
        cells = reader.cells
        levels = read_levels(cells.columns[column], reader.markers)
        classes, class_of_level = _choose_classes(levels, [*map(str, dataset.positive)], where)
        target = class_of_level[levels.codes]

        if dataset.task is None and len(classes) > _FEW_NUMBERS and None not in _as_numbers(classes):
            remarks.notes.append(
                f"The label's {len(classes)} different numbers are treated as classes, in no order. If they are a "
                "quantity, set `task: regression`, and list any models under `regressors`."
            )
        remarks.private_notes += [
            f"The class on {cells.locate(row)} has one row. If that is a typing error or no data, correct it."
            for row in np.flatnonzero(np.bincount(target)[target] == 1)[:3].tolist()
        ]
        is_text = cells.frame is not None and isinstance(cells.frame.iloc[0, column], str)
        codes = dict(zip(levels.names, class_of_level.tolist(), strict=True))
        return Label(target, tuple(classes), is_text=is_text, codes=codes)

    def read_external(self, reader: NumberReader, column: int, label: Label, dataset: Dataset) -> np.ndarray:
        cells, target = reader.cells, _match_classes(reader, column, label)
        # Where one event stands against several other labels, a new label is one more way not to be the event.
        if dataset.positive and len(label.codes) > 2:
            target = target.clip(min=0)
        if (target < 0).any():
            raise HeldoutError(
                f"{cells.point_at(column, target < 0)} is none of the study's labels, {listing(label.codes, 5)}. "
                "Write the labels alike in both tables."
            )
        if len(np.unique(target)) < 2:
            raise HeldoutError(f"{cells.source} has fewer than two classes, so no model can be scored on it. Add rows.")
        return target

    def read_predictions(
        self, reader: NumberReader, column: int, label: Label, like: np.ndarray | None = None
    ) -> np.ndarray:
        """Class codes if the column holds labels. Otherwise floats: probabilities or scores of the positive class."""
        if like is not None and like.dtype.kind == "f":
            return _scores(reader, column)
        has_two_classes = len(label.classes) == 2
        if like is None and has_two_classes and _is_continuous(reader, column):
            return _scores(reader, column)

        predicted = _match_classes(reader, column, label)
        if (predicted >= 0).all():
            return predicted
        if has_two_classes:
            decisions = match_levels(reader.cells.columns[column], ["0", "1", "false", "true", "no", "yes"])
            if (decisions >= 0).all():
                return (decisions % 2).astype(np.int16)
            if like is None and reader.read(column) is not None:
                return _scores(reader, column)
        other_kinds = ", or else probabilities or scores in both tables" if has_two_classes else ""
        raise HeldoutError(
            f"{reader.cells.point_at(column, predicted < 0)} is none of the labels, {listing(label.codes, 5)}. "
            f"The column must hold predicted labels{other_kinds}."
        )

    def as_given(self, schema: Schema, target: np.ndarray) -> np.ndarray:
        """Booleans for true and false, numbers where that loses nothing (01 is not 1), and otherwise text."""
        keys, numbers = [level_key(name) for name in schema.classes], _as_numbers(schema.classes)
        has_leading_zeros = any(name[0] == "0" and name[1:2].isdecimal() for name in schema.classes)
        if sorted(keys) == ["false", "true"] and not schema.label_is_text:
            return (np.array(keys) == "true")[target]
        if None in numbers or has_leading_zeros or schema.label_is_text:
            return np.array(schema.classes, dtype=object)[target]
        values = np.array(numbers)
        return (values.astype(int) if (values == values.round()).all() else values)[target]

    def as_feature(self, schema: Schema) -> Feature:
        return Feature(title(schema.columns, schema.label_column), schema.label_column, schema.classes)

    def summary(self, table: Table) -> str:
        classes = table.schema.classes
        counts = np.bincount(table.target, minlength=len(classes))
        hidden = hidden_counts(counts)
        # The name of a rare class is a cell of a few rows. Of two classes, both must be named for a figure to be read.
        named = (counts >= FEWEST_ROWS) | (len(classes) == 2)
        parts = [classes[k] if hidden[k] else f"{classes[k]} ({counts[k]:,})" for k in np.flatnonzero(named)]
        if rare := np.count_nonzero(~named):
            parts.append(f"{rare} {'class' if rare == 1 else 'classes'} of fewer than {FEWEST_ROWS} rows")
        positive = f"; the positive class is {classes[1]}" if len(classes) == 2 else ""
        return listing(parts, limits.CLASSES.most) + positive

    def outcome_groups(self, table: Table) -> dict[str, np.ndarray]:
        """A column for each class. The classes whose counts may not be shown share one."""
        classes = table.schema.classes
        hidden = hidden_counts(np.bincount(table.target, minlength=len(classes)))
        groups = {classes[k]: np.flatnonzero(table.target == k) for k in np.flatnonzero(~hidden)}
        if hidden.any():
            groups[OTHER] = np.flatnonzero(hidden[table.target])
        return groups if 1 < len(groups) <= _MOST_COLUMNS else {"All": np.arange(len(table.target))}


def _is_continuous(reader: NumberReader, column: int) -> bool:
    """Whether a column holds so many different numbers that they must be a quantity."""
    try:
        numbers = reader.read(column)
    except HeldoutError:  # numbers with a few stray words
        return count_distinct(reader.cells.columns[column])[0] > _MOST_WHOLE_NUMBERS
    if numbers is None:
        return False
    numbers = numbers[~np.isnan(numbers)]
    distinct = np.unique(numbers)
    most = _MOST_WHOLE_NUMBERS if (distinct == distinct.round()).all() else _MOST_FRACTIONS
    # In a small table, classes would still have about four rows each.
    return len(distinct) > min(most, max(_FEW_NUMBERS, len(numbers) / 4))


def _choose_classes(levels: Levels, positive: Sequence[str], where: str) -> tuple[list[str], np.ndarray]:
    """The names of the classes, and the class of each level."""
    names, keys = levels.names, [level_key(name) for name in levels.names]
    if len(names) < 2:
        raise HeldoutError(
            f"{where}.label names a column with only the class {names[0]!r}. Choose one with two classes or more."
        )
    if positive:
        if unknown := [value for value in positive if level_key(value) not in keys]:
            raise HeldoutError(
                f"{where}.positive is {unknown[0]!r}, but no row has that label. {suggest(unknown[0], names)}"
            )
        is_event = np.isin(keys, [level_key(value) for value in positive])
        if is_event.all():
            raise HeldoutError(f"{where}.positive lists every class. Leave at least one out.")
    elif len(names) == 2:
        is_event = np.arange(2) == _likely_event([key.lower() for key in keys], np.bincount(levels.codes))
    else:
        limits.CLASSES.check(len(names), f"{where}.label, with {len(names):,} values,")
        return names, np.arange(len(names), dtype=np.int16)

    event = " or ".join(names[k] for k in np.flatnonzero(is_event))
    others = [names[k] for k in np.flatnonzero(~is_event)]
    has_rare_level = len(others) > 1 and np.bincount(levels.codes)[~is_event].min() < FEWEST_ROWS
    rest = f"not {event}" if len(others) > 3 or has_rare_level else " or ".join(others)
    return [rest, event], is_event.astype(np.int16)


def _likely_event(keys: list[str], counts: np.ndarray) -> int:
    """Which of two levels is the positive class: the obvious event, or else the rarer one."""
    first, second = ((key in _EVENTS) - (key in _NON_EVENTS) for key in keys)
    return int(second > first if first != second else counts[1] <= counts[0])


def _match_classes(reader: NumberReader, column: int, label: Label) -> np.ndarray:
    """The class of each cell, or -1 for a value that the study's label does not have."""
    class_of_level = np.array([*label.codes.values(), -1], dtype=np.int16)
    return class_of_level[match_levels(reader.cells.columns[column], list(label.codes))]


def _scores(reader: NumberReader, column: int) -> np.ndarray:
    numbers = reader.require(column)
    return numbers / 100 if reader.units.get(column) == "%" else numbers


def _as_numbers(classes: Sequence[str]) -> list[float | None]:
    return [as_number(level_key(name)) for name in classes]
