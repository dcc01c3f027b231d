"""A sign that rows depend on each other, which the table alone cannot confirm."""

from dataclasses import dataclass

import numpy as np

from heldout.data.card import Caveat


@dataclass(frozen=True)
class Suspicion:
    """What was seen, and the cautious splits that would guard against it."""

    seen: str  # a sentence that quotes no cell
    plain_question: str  # the rows that plain splits score a model on; completes "how well a model predicts"
    cautious_question: str  # the same for cautious splits
    grouped_by: str  # as Table.grouped_by
    rows: np.ndarray  # that were examined, with neighbours next to each other
    groups: np.ndarray  # for each of `rows`: cautious splits keep these whole
    feature: int | None = None  # the source column of a feature that cautious splits also do without
    subject: int | None = None  # the source column whose values are the groups
    sort_keys: tuple[int, ...] = ()  # source columns that the probe does without, on both kinds of split
    advice: str = ""  # on a key that would say more exactly how the rows depend on each other
    caveat: Caveat | None = None  # what flatters the score even on cautious splits
    confounded: bool = False  # no split guards against it, so it matters whether or not the probe's score drops

    @property
    def description(self) -> str:
        """What was seen, with the advice."""
        return f"{self.seen} {self.advice}".strip()
