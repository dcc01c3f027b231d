"""The columns that are no features, but may still tell whose a row is, or when it was recorded."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa


@dataclass(frozen=True)
class UnusedColumn:
    """A column that the reader left out, or that the dataset's `drop` lists."""

    position: int  # in the source, from 0
    name: str
    kind: Literal["id", "counter", "dates", "dropped"]
    cells: pa.Array  # as read, one for each row of the table
    numbers: np.ndarray | None  # its numbers, or its dates as days, with NaN for a gap; None for other text
