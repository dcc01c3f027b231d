"""The trials' partitions, as Parquet with a row group per trial."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from heldout.core.partition import Partition
from heldout.project import paths
from heldout.project.storage.parquet import count_parts, read_parts, write_parts
from heldout.project.storage.salt import salt


def save_splits(partitions: Iterable[Partition], root: Path = Path()) -> None:
    """Write each trial's test rows, and then its unused rows as -1 - row. All other rows train."""
    rows = (np.concatenate([partition.test, -1 - partition.unused]) for partition in partitions)
    write_parts(root / paths.SPLITS, ({"row": part.astype(np.int32)} for part in rows), salt(root).encode())


class StoredSplits:
    """Reads one partition at a time, as often as it is iterated."""

    def __init__(self, rows: int, root: Path = Path()):
        self._rows, self._path = rows, root / paths.SPLITS

    def __len__(self) -> int:
        return count_parts(self._path)

    def __iter__(self) -> Iterator[Partition]:
        for part in read_parts(self._path):
            rows = part["row"]
            yield Partition(self._rows, rows[rows >= 0], -1 - rows[rows < 0])
