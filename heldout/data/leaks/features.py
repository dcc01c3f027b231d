"""Views of a table's features that several checks share."""

import numpy as np
import pandas as pd

from heldout.core.table import Table

_MOST_COLUMNS = 100  # enough to tell which rows are alike; a wider table is sampled


def evenly_spaced(count: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced positions among `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)


def sampled_features(table: Table) -> np.ndarray:
    """The positions of the features by which rows are compared."""
    return evenly_spaced(table.values.shape[1], _MOST_COLUMNS)


def unordered_features(table: Table) -> np.ndarray:
    """Flags of the features whose values tell only whether two cells are equal: categories and free text."""
    return table.schema.categorical | table.schema.text


def ranked(block: np.ndarray) -> np.ndarray:
    """Each column's ranks between 0 and 1, so that neither units nor outliers count. A gap is put in the middle."""
    return pd.DataFrame(block).rank(pct=True).fillna(0.5).to_numpy()
