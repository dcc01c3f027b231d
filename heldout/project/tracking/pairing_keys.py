"""Tell from git alone whether two versions of a study tested the same rows on the same labels.

A hash of the labels would do that, but it would give them away: with five events among 100 rows, there are few enough
ways to place them to try every one. The splits are drawn from the labels, so the same holds for them. Each key is
therefore a hash of the labels and splits together with something that is too long to guess: the whole source file, or
one feature column. Two versions are paired if they share a key, so features can be added, dropped or transformed as
long as the file, or one such column, stays the same.
"""

import hashlib
import zlib

import numpy as np

from heldout.core.partition import Partitions
from heldout.core.table import Table

_MOST_COLUMNS = 20  # keeps the fingerprint of a wide table short
_SAMPLE_ROWS = 5_000  # more than enough to show that a column is hard to guess
_FEWEST_BYTES = 64  # if a third of them were truly random, that would still be far beyond brute force


def pairing_keys(table: Table, splits: Partitions, source: bytes) -> list[str]:
    """The keys of a study, given its prepared table and the content of its source."""
    tested = hashlib.sha256(table.target.astype(float).tobytes())
    if table.weights is not None:
        tested.update(table.weights.astype(np.float32).tobytes())
    for partition in splits:
        tested.update(partition.test.astype(np.int32).tobytes() + b"end")

    def key(secret: bytes) -> str:
        digest = tested.copy()
        digest.update(secret)
        return digest.hexdigest()[:16]

    columns = [column for column in table.values.T if _is_hard_to_guess(column)][:_MOST_COLUMNS]
    return [key(source), *(key(np.nan_to_num(column, nan=np.inf).tobytes()) for column in columns)]


def _is_hard_to_guess(column: np.ndarray) -> bool:
    """Whether the column's steps in rank resist compression. Those of a counter, a cycle or a rare flag do not."""
    steps = np.diff(np.unique(column[:_SAMPLE_ROWS], return_inverse=True)[1]).astype(np.int16)
    return len(zlib.compress(steps.tobytes())) - len(zlib.compress(bytes(steps.nbytes))) >= _FEWEST_BYTES
