"""From the label column's levels to classes, with the event last."""

from collections.abc import Sequence

import numpy as np

from heldout.core import limits
from heldout.core.errors import HeldoutError, listing, suggest
from heldout.data.columns.levels import Levels, as_number, level_key

_EVENTS = {"yes", "true", "t", "positive", "pos", "+", "+ve", "tested_positive", "present", "case", "malignant"}
_NON_EVENTS = {
    *("0", "-1", "no", "false", "negative", "neg", "-", "-ve", "tested_negative"),
    *("absent", "control", "benign", "none", "normal", "healthy"),
}


def choose_classes(levels: Levels, positive: Sequence[str], where: str) -> Levels:
    """`levels` has no missing rows. `where` is the dataset's key in params.yaml."""
    keys = [level_key(name) for name in levels.names]
    counts = np.bincount(levels.codes, minlength=len(keys))
    if len(keys) < 2:
        found = f"only the class {levels.names[0]!r}" if keys else "no values"
        raise HeldoutError(f"{where}.label names a column with {found}. Choose one with two classes or more.")
    _refuse_continuous(keys, len(levels.codes), where)

    if positive:
        events = sorted({_find_level(keys, levels.names, value, where) for value in positive})
        if len(events) == len(keys):
            raise HeldoutError(f"{where}.positive lists every class. Leave at least one out.")
    elif len(keys) == 2:
        events = [_likely_event([key.lower() for key in keys], counts)]
    else:
        limits.CLASSES.check(len(keys), f"{where}.label, with {len(keys):,} values,")
        return Levels(levels.names, levels.codes.astype(np.int16))

    event = " or ".join(levels.names[code] for code in events)
    others = [name for code, name in enumerate(levels.names) if code not in events]
    rest = " or ".join(others) if len(others) <= 3 else f"not {event}"
    return Levels([rest, event], np.isin(levels.codes, events).astype(np.int16))


def class_values(classes: Sequence[str]) -> np.ndarray:
    """The classes as a DataFrame would hold them: numbers if all are, booleans for true and false, or else text."""
    keys = [level_key(name) for name in classes]
    if sorted(keys) == ["false", "true"]:
        return np.array(keys) == "true"
    numbers = [as_number(key) for key in keys]
    if None in numbers:
        return np.array(classes, dtype=object)
    values = np.array(numbers)
    return values.astype(int) if (values == values.round()).all() else values


def match_classes(levels: Levels, known: Sequence[str], classes: Sequence[str], positive: Sequence[str]) -> np.ndarray:
    """Another table's labels as the study's classes, or -1. `known` are the levels of the study's label."""
    keys = [level_key(name) for name in levels.names]
    if positive:
        events, others = set(map(level_key, positive)), set(map(level_key, known))
        # Of two known labels, a third is more likely another spelling than another way not to be the event.
        codes = [1 if key in events else 0 if key in others or len(known) > 2 else -1 for key in keys]
    else:
        position = {level_key(name): code for code, name in enumerate(classes)}
        codes = [position.get(key, -1) for key in keys]
    return np.array(codes, dtype=np.int16)[levels.codes]


def _refuse_continuous(keys: list[str], rows: int, where: str) -> None:
    numbers = [number for key in keys if (number := as_number(key)) is not None]
    if len(numbers) < 0.9 * len(keys):
        return
    whole = all(number.is_integer() for number in numbers)
    if len(keys) > min(30 if whole else 10, max(5, rows / 4)):
        raise HeldoutError(
            f"{where}.label names a column that looks continuous: {len(keys):,} different numbers "
            f"({listing(keys, 3)}). heldout compares classifiers, so add a column of classes, such as high and "
            "low. If these are classes, write them as text."
        )


def _find_level(keys: list[str], names: list[str], value: str, where: str) -> int:
    key = level_key(value)
    if key not in keys:
        raise HeldoutError(f"{where}.positive is {value!r}, but no row has that label. {suggest(value, names)}")
    return keys.index(key)


def _likely_event(keys: list[str], counts: np.ndarray) -> int:
    """The obvious event, else the rarer class. Of 1 and 2, neither is obvious."""
    if set(keys) == {"-1", "0"}:
        return int(counts[1] <= counts[0])
    first, second = ((key in _EVENTS) - (key in _NON_EVENTS) for key in keys)
    return int(second > first if first != second else counts[1] <= counts[0])
