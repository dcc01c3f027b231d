"""The trials' partitions, as Parquet with a part per trial."""

from collections.abc import Iterable, Iterator

import numpy as np

from heldout.project import paths
from heldout.project.storage.parquet import count_parts, read_parts, write_parts
from heldout.splitting import Partition


def save_splits(partitions: Iterable[Partition]) -> None:
    # An unused row is stored as -1 - row.
    rows = (np.concatenate([partition.test, -1 - partition.unused]) for partition in partitions)
    write_parts(paths.SPLITS, ({"row": part.astype(np.int32)} for part in rows))


class StoredSplits:
    """Reads one partition at a time, as often as it is iterated."""

    def __init__(self, rows: int):
        self._rows = rows

    def __len__(self) -> int:
        return count_parts(paths.SPLITS)

    def __iter__(self) -> Iterator[Partition]:
        for part in read_parts(paths.SPLITS):
            rows = part["row"]
            yield Partition(self._rows, rows[rows >= 0], -1 - rows[rows < 0])
