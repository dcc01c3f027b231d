"""All that a report is made from."""

import itertools
from dataclasses import dataclass

from heldout.core.config import Params
from heldout.core.table import Table
from heldout.data.card import Card
from heldout.inference.results import StudyResults
from heldout.running.runs import TrainingRecord

# Okabe and Ito's palette without its yellow, then some of Paul Tol's. Both suit readers who are colour-blind.
_PALETTE = "#0072B2 #E69F00 #009E73 #D55E00 #CC79A7 #56B4E9 #332288 #999933 #882255 #44AA99 #000000 #117733"
PALETTE = _PALETTE.split()


@dataclass(frozen=True)
class Contents:
    """A finished study. Only `table` holds single rows, and nothing may be shown of it but aggregates."""

    params: Params
    table: Table  # with its zeros marked as missing
    card: Card
    records: dict[str, TrainingRecord]
    results: StudyResults
    versions: dict[str, str]  # of the packages that the results rest on

    @property
    def leader(self) -> str:
        """The model with the best mean score."""
        return self.results.ranking[0]

    @property
    def recommended(self) -> str:
        """The model that the verdict says to use, whose details the page shows."""
        return self.results.recommended.name if self.results.recommended else self.leader

    @property
    def fitting_notes(self) -> list[str]:
        """What the models say of their own fits, as when a large table forced one to take a sample."""
        return list(dict.fromkeys(note for record in self.records.values() for note in record.notes))

    @property
    def colours(self) -> dict[str, str]:
        """Each model keeps one colour in every table and figure."""
        return dict(zip(self.results.results, itertools.cycle(PALETTE)))
