"""What a measure is given."""

from collections.abc import Callable
from dataclasses import dataclass

from heldout.core.config import Score, Split
from heldout.models.fitting import Fitted
from heldout.models.rows import Rows


@dataclass(frozen=True)
class Trial:
    number: int
    train: Rows
    test: Rows
    fitted: Fitted
    refit: Callable[[Rows], Fitted]  # the same classifier on other training rows
    split: Split
    score: Score
