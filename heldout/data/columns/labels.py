"""The classes as a DataFrame would hold them."""

from collections.abc import Sequence

import numpy as np

from heldout.data.columns.levels import as_number, level_key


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
