"""One division of the rows, for a trial or an inner fold."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

# How a study's trials depend on each other, which decides how its intervals are worked out.
#   random: the rows, or many groups, take turns at being tested. The user's own folds are one such round.
#   groups: each of a few groups is tested once.
#   periods: each later period is tested once.
#   fixed: one set of predictions is scored on one set of rows, as for external rows and supplied predictions.
Design = Literal["random", "groups", "periods", "fixed"]


@dataclass(frozen=True)
class Partition:
    """Row numbers in rising order. Every row that is neither tested nor unused trains."""

    rows: int
    test: np.ndarray
    unused: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.intp))

    @property
    def train(self) -> np.ndarray:
        trains = np.ones(self.rows, dtype=bool)
        trains[self.test] = trains[self.unused] = False
        return trains.nonzero()[0]


class Partitions(Protocol):
    """All trials' partitions, in a list or on disk."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Partition]: ...
