"""Which classes the report may name and draw."""

import numpy as np

from heldout.core.privacy import FEWEST_ROWS
from heldout.inference.results import StudyResults


def class_rows(results: StudyResults) -> np.ndarray:
    """How many rows of each class were tested."""
    return np.array(next(iter(results.results.values())).diagnostics.class_rows)


def has_rare_class(results: StudyResults) -> bool:
    """Whether some class is so small that its share of the rows, or its scores, would tell of single rows."""
    return bool(class_rows(results).min() < FEWEST_ROWS)


def largest_classes(results: StudyResults, most: int) -> list[int]:
    """The codes of up to `most` classes that have enough rows to be shown, in their usual order."""
    rows = class_rows(results)
    return sorted(int(code) for code in np.argsort(-rows, kind="stable")[:most] if rows[code] >= FEWEST_ROWS)


def class_name(results: StudyResults, code: int) -> str:
    """The name of a rare class may itself be private. Those of a study of two classes say only what it is about."""
    is_rare = len(results.classes) > 2 and class_rows(results)[code] < FEWEST_ROWS
    return "a rare class" if is_rare else results.classes[code]
