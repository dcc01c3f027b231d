"""What `heldout diff` needs to know of a study, besides its tables, to pair its trials with another's."""

import hashlib
from dataclasses import dataclass

from heldout.evaluation.results import Results
from heldout.resampling.splitters import Partitions
from heldout.table.typed import Table


@dataclass(frozen=True)
class Pairing:
    """This goes into git, so nothing here may give a cell of the table away."""

    rows: int
    labels: str
    splits: str
    test_to_train: float


def pairing_of(table: Table, splits: Partitions, results: Results) -> Pairing:
    drawn = hashlib.sha256()
    for partition in splits:
        drawn.update(partition.test.astype("int32").tobytes() + b"end")
    labels = hashlib.sha256(table.labels.data).hexdigest()[:16]
    return Pairing(len(table.labels), labels, drawn.hexdigest()[:16], round(results.test_to_train, 9))
