"""Sizes past which heldout refuses at once, rather than run out of memory or time."""

from typing import NamedTuple

from heldout.core.errors import HeldoutError


class Limit(NamedTuple):
    """A size, with what it counts and what to do about it."""

    most: int
    unit: str
    fix: str

    def check(self, count: int, subject: str) -> None:
        """Refuse `subject` if its `count` is past the limit."""
        if count > self.most:
            raise HeldoutError(f"{subject} is past the limit of {self.most:,} {self.unit}. {self.fix}")


_SAMPLE = "Study a sample of the rows."

FILE_BYTES = Limit(2**30, "bytes", _SAMPLE)
UNPACKED_BYTES = Limit(2**30, "bytes when unpacked", _SAMPLE)
ROWS = Limit(10_000_000, "rows", _SAMPLE)
COLUMNS = Limit(25_000, "columns", "Remove some columns from the file.")
CELLS = Limit(200_000_000, "cells", "Use fewer rows or columns.")
CLASSES = Limit(100, "classes", "Merge classes, or name the event with `positive`.")
LEVELS = Limit(50_000, "category levels", "Merge levels, or list the column under `drop`.")
TRIALS = Limit(10_000, "trials", "Intervals hardly narrow after a few hundred.")
MODELS = Limit(50, "models", "Compare some of them in separate experiments.")
CANDIDATES = Limit(1_000, "tuning candidates", "List fewer values.")
