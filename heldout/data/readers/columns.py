"""Arrow columns as numpy flags and numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core.columnar import to_arrow, to_flags, to_numpy


def matching(words: pa.Array, pattern: str) -> np.ndarray:
    """Flag the cells in which a regular expression is found."""
    return to_flags(pc.match_substring_regex(words, pattern))


def to_floats(column: pa.Array) -> np.ndarray:
    """A column of numbers, with NaN for a null."""
    return to_numpy(pc.coalesce(column.cast(pa.float64(), safe=False), to_arrow(np.array([np.nan]))[0]))
